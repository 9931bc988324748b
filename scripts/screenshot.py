"""Retakes docs/reader.png: `fullcite check` on an answer with two mistakes, opened in Chromium.

python scripts/screenshot.py
"""

import io
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
QUESTION = "How much leave do I get, and how do I take it?"
ANSWER = """\
Full-time staff get **25 days** of paid leave.

- You can carry over up to 10 unused days.
- Your birthday is an extra day off.
- Request your leave at least two weeks in advance.
"""


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        html = Path(folder, "answer.html")
        fullcite = Path(sysconfig.get_path("scripts"), "fullcite")
        command = [fullcite, "check", "-", "examples/handbook", "--question", QUESTION, "--html", html]
        if subprocess.run(command, input=ANSWER, text=True, cwd=ROOT).returncode != 1:
            raise SystemExit("The check should have found the mistakes.")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1080, "height": 480}, device_scale_factor=1.5)
        page.goto(html.as_uri())
        page.locator(".fc-marker").last.click()
        picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture.quantize(256, Image.Quantize.MEDIANCUT).save(ROOT / "docs/reader.png", optimize=True)


if __name__ == "__main__":
    main()
