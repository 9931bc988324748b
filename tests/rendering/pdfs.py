"""PDFs set in 10-point Courier, where a character's place follows from its line and column."""

from fullcite import Source
from tests.rendering.answers import answer_of, quote

LEFT, TOP, LEADING, WIDTH = 50, 700, 14, 6


def pdf(*pages, page="", catalog="", matrix="1 0 0 1 0 0", font=""):
    """Each page is its text. The options are PDF syntax, added to each page, the catalog and the font."""
    fonts = f"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier{'/ToUnicode 3 0 R' * bool(font)}>>>>>>"
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [f"<</Type/Catalog/Pages 2 0 R{catalog}>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    objects.append(stream(font))
    for text in pages:
        lines = " T* ".join(f"({line}) Tj" for line in text.split("\n"))
        box = f"/MediaBox[0 0 800 800]{page}"
        objects.append(f"<</Type/Page/Parent 2 0 R{box}/Resources{fonts}/Contents {len(objects) + 2} 0 R>>")
        objects.append(stream(f"{matrix} cm BT /F 10 Tf {LEADING} TL {LEFT} {TOP} Td {lines} ET"))
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def stream(content):
    return f"<</Length {len(content)}>>stream\n{content}\nendstream"


def cells(highlights):
    """(page, line, first column, last column + 1) of each rectangle."""
    return [
        (h.page, round((TOP - bottom) / LEADING), round((left - LEFT) / WIDTH), round((right - LEFT) / WIDTH))
        for h in highlights
        for left, bottom, right, _ in h.rects
    ]


RULES = (
    "Staff get 25 days of leave.\nUnused days lapse in March.\n" + "\n" * 20 + "Hotels are capped at 150 EUR."
)
HANDBOOK = pdf("Contents", RULES, "Salaries are secret.")
CHUNK = Source(id="rules", text=RULES, page="iv", url="https://example.org/handbook.pdf")
ANSWER = answer_of(
    "You get 25 days. Hotels may cost 200 EUR.",
    ("You get 25 days.", "supported", [quote(CHUNK, "25 days of leave")]),
    ("Hotels may cost 200 EUR.", "contradicted", [], [quote(CHUNK, "capped at 150 EUR")]),
    sources=[CHUNK],
)
