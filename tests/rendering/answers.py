"""Answers built by hand, so that a test of rendering depends on no other stage."""

from datetime import date

from fullcite import Citation, CitedAnswer, Claim, Source
from fullcite.text.scanner import Scanner
from fullcite.types.answer import Fault

LEAVE = Source(
    id="leave",
    title="Annual leave policy",
    section="Allowance",
    url="https://example.org/leave",
    version_of="leave",
    effective_date=date(2024, 3, 1),
    text="Full-time staff get 25 days of paid annual leave per year. Part-time staff get leave in "
    "proportion to their hours.\n\nStaff can carry over up to 5 unused days into the next year.",
)
TRAVEL = Source(
    id="travel",
    title="Travel and expenses",
    url="https://example.org/travel.pdf",
    page=4,
    text="Hotel stays are capped at 150 EUR per night. The meal allowance is 40 EUR per day.",
)
MEMO = Source(id="memo", title="Finance memo", text="From May, hotel stays are capped at 120 EUR per night.")


def quote(source, words, **fields):
    start = source.text.index(words)
    return Citation.of(source, start, start + len(words), "exact", **fields)


def answer_of(text, *claims, sources=(LEAVE, TRAVEL, MEMO), **fields):
    """Each claim is (its words, status, citations, conflicts); the last two may be left out."""
    built, at = [], 0
    for words, status, *quotes in claims:
        start = text.index(words, at)
        at = start + len(words)
        evidence = dict(zip(("citations", "conflicts"), quotes, strict=False))
        score = {"supported": 0.97, "partial": 0.55}.get(status)
        built.append(Claim(text=words, start=start, end=at, status=status, score=score, **evidence))
    return CitedAnswer(text=text, claims=built, sources=list(sources), **fields)


def each_sentence(text, status="unsupported", citations=(), **fields):
    """The text's claims as the pipeline would cut them, all with one verdict."""
    scanner = Scanner()
    claims = [
        Claim(text=s.text, start=s.start, end=s.end, status=status, citations=list(citations))
        if s.factual
        else Claim(text=s.text, start=s.start, end=s.end, status="not_needed")
        for s in scanner.feed(text) + scanner.close()
    ]
    return CitedAnswer(text=text, claims=claims, **{"sources": [LEAVE, TRAVEL, MEMO], **fields})


def every_status():
    claims = [
        ("Here is what applies.", "not_needed"),
        ("You get **25 days** of leave.", "supported", [quote(LEAVE, "25 days of paid annual leave")]),
        ("The leave is paid, and tax-free.", "partial", [quote(LEAVE, "paid annual leave per year")]),
        ("You can carry over 10 days.", "contradicted", [], [quote(LEAVE, "up to 5 unused days")]),
        (
            "Hotels are capped at 150 EUR.",
            "supported",
            [quote(TRAVEL, "Hotel stays are capped at 150 EUR per night.")],
            [quote(MEMO, "capped at 120 EUR per night")],
        ),
        ("Meals get 40 EUR.", "unverified", [quote(TRAVEL, "40 EUR per day")]),
        ("The gym is free.", "unsupported"),
    ]
    text = " ".join(claim[0] for claim in claims).replace(" Hotels", "\n\nHotels")
    return answer_of(text, *claims, question="What do I get as a new employee?", verifier="nli")


def with_faults():
    """Both kinds of doubt, then each flag with its fault."""
    paid, meals = quote(TRAVEL, "40 EUR per day"), quote(TRAVEL, "The meal allowance")
    leave = LEAVE.model_copy(update={"version_of": None})
    claims = [
        ("Meals and leave are paid.", "unverified", [quote(LEAVE, "paid annual leave"), paid]),
        ("Taxis are fine.", "unverified"),
        ("😀 Leave is tax-free.", "partial", [quote(LEAVE, "paid annual leave")]),
        ("Hotels cost **200 EUR**.", "contradicted", [], [quote(TRAVEL, "capped at 150 EUR")]),
        ("The bar allowance is 40 EUR.", "unsupported", [], [meals]),
    ]
    text = " ".join(claim[0] for claim in claims)
    answer = answer_of(text, *claims, sources=[leave, TRAVEL], verifier="llm")

    def fault(words, reason):
        start = text.index(words)
        return {"faults": [Fault(start=start, end=start + len(words), reason=reason)]}

    found = [
        {"doubt": "unsure"},
        {"doubt": "unchecked"},
        fault("tax-free", "No source mentions tax."),
        fault("200 EUR", "The source says 150 EUR."),
        fault("bar", "The source has meals."),
    ]
    built = [claim.model_copy(update=more) for claim, more in zip(answer.claims, found, strict=True)]
    return answer.model_copy(update={"claims": built})


def with_formatting():
    days, carry, hotel = quote(LEAVE, "25 days"), quote(LEAVE, "5 unused days"), quote(TRAVEL, "150 EUR")
    text = (
        "## Leave\n\n**You get 25 days. You carry over 5.** See [the policy. It says 25](https://example.org/a).\n\n"
        "1. Ask for *25 days*\n   - Carry over `5`\n2. The gym is free\n\n"
        "| Item | Cap |\n|---|--:|\n| Hotel | 150 EUR |\n| Taxi | `a|b` 30 EUR |\n\n"
        "```python\ndays = rows[1]  # <b>\n```\n\n> Hotels cost\n> up to 150 EUR."
    )
    return answer_of(
        text,
        ("**You get 25 days.", "supported", [days]),
        ("You carry over 5.**", "supported", [carry]),
        ("See [the policy.", "unsupported"),
        ("It says 25](https://example.org/a).", "supported", [days]),
        ("Ask for *25 days*", "supported", [days, hotel]),
        ("Carry over `5`", "partial", [carry]),
        ("The gym is free", "unsupported"),
        ("Hotel | 150 EUR", "supported", [hotel]),
        ("Taxi | `a|b` 30 EUR", "unsupported"),
        ("Hotels cost\n> up to 150 EUR.", "supported", [hotel]),
    )


def right_to_left():
    arabic = Source(
        id="ar",
        title="سياسة الإجازات",
        section="الاستحقاق",
        page=2,
        text="Acme Ltd. (2024)\nيحصل الموظفون على 25 يومًا من الإجازة السنوية. "
        "يمكن ترحيل 5 أيام إلى العام التالي.",
    )
    claims = [
        ("Acme تمنح الموظفين 25 يومًا من الإجازة.", "supported", [quote(arabic, "25 يومًا من الإجازة")]),
        ("يمكن ترحيل 10 أيام.", "contradicted", [], [quote(arabic, "ترحيل 5 أيام")]),
        ("النادي الرياضي مجاني.", "unsupported"),
    ]
    text = " ".join(claim[0] for claim in claims)
    return answer_of(text, *claims, sources=[arabic], question="كم يومًا من الإجازة أحصل عليه؟")


def large(sources=10, size=1_000_000, claims=500):
    """Every claim quotes another sentence, and the quotes are spread evenly over the sources."""
    count = size // 64
    lines = [f"Rule {n:07} says that staff in group {n:07} get paid leave days." for n in range(count)]
    texts = [Source(id=f"doc-{n}", text=f"{n} " + "\n".join(lines)) for n in range(sources)]
    each = -(-claims // sources)
    cited = []
    for n in range(claims):
        source, line = texts[n % sources], n // sources * count // each
        start = len(f"{n % sources} ") + line * (len(lines[0]) + 1)
        citation = Citation.of(source, start, start + len(lines[0]), "exact")
        cited.append(
            (f"Group {line} gets paid leave under **document {n % sources}**.", "supported", [citation])
        )
    text = "".join(claim[0] + ("\n\n" if n % 5 == 4 else " ") for n, claim in enumerate(cited))
    return answer_of(text, *cited, sources=texts, question="Who gets leave?")
