"""Time and size of each rendering, on a small and on a large answer.

python -m benchmarks.rendering
"""

import shutil
import tempfile
import timeit
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.common import print_table
from fullcite import CitedAnswer
from tests.rendering.answers import large

RUNS = 5
ANSWERS = {
    "5 claims, 5 sources of 1 kB": partial(large, sources=5, size=1_000, claims=5),
    "500 claims, 10 sources of 1 MB": partial(large, sources=10, size=1_000_000, claims=500),
}
CALLS = {
    "to_markdown()": CitedAnswer.to_markdown,
    "to_html()": CitedAnswer.to_html,
    "to_html(whole_sources=True)": partial(CitedAnswer.to_html, whole_sources=True),
    "to_json()": CitedAnswer.to_json,
    'to_json(offsets="utf-16")': partial(CitedAnswer.to_json, offsets="utf-16"),
}
CLICK_LAST = """() => {
  const start = performance.now();
  [...document.querySelectorAll(".fc-marker")].at(-1).click();
  document.body.getBoundingClientRect();
  return performance.now() - start;
}"""


def best_ms(call):
    return 1000 * min(timeit.repeat(call, number=1, repeat=RUNS))


def in_chromium(answers):
    """For each answer, the milliseconds to load and lay out its page, and to follow a marker."""
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        path = Path(folder, "answer.html")

        def load():
            page.goto(path.as_uri())
            page.evaluate("document.body.offsetHeight")

        for answer in answers:
            path.write_text(answer.to_html(), encoding="utf-8")
            yield f"{best_ms(load):.0f} ms", f"{page.evaluate(CLICK_LAST):.0f} ms"


def main():
    answers = [build() for build in ANSWERS.values()]
    rows = [
        [
            f"`{name}`",
            *(f"{best_ms(partial(call, a)):.1f} ms, {len(call(a)) / 1000:,.0f} kB" for a in answers),
        ]
        for name, call in CALLS.items()
    ]
    loads, clicks = zip(*in_chromium(answers), strict=True)
    print_table(["", *ANSWERS], [*rows, ["Chromium opens the page", *loads], ["A first click", *clicks]])


if __name__ == "__main__":
    main()
