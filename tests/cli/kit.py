"""What the command line's tests share."""

import sys
from pathlib import Path

from typer.testing import CliRunner

from fullcite.cli import app

EXAMPLES = Path(__file__).parents[2] / "examples"
HANDBOOK = EXAMPLES / "handbook"
PROGRAM = [sys.executable, "-c", "from fullcite.cli import app; app()"]
LEAVE = "How many days of annual leave do I get?"
TRUE = "Full-time staff get 25 days of paid annual leave per year."
FALSE = "Hotel stays are capped at 200 EUR per night."


def run(*arguments, input=None, **runner):
    return CliRunner(**runner).invoke(app, [*map(str, arguments)], input=input, catch_exceptions=False)


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def pdf(*pages, turn=0):
    """A PDF whose pages each show a line of text; or a picture, for None; or nothing, for ""."""
    picture = "q 99 0 0 99 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q"
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for text in pages:
        drawn = picture if text is None else text and f"BT /F 9 Tf 9 700 Td ({text}) Tj ET"
        page = f"/Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Rotate {turn}/Resources{font}"
        objects.append(f"<<{page}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream")
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()
