"""The words by which a claim names a row, a column or a calculation, in one spelling each."""

import re
from functools import lru_cache

from fullcite.text.lexicon import DIRECTIONS, MODALS, MONTHS, NEGATIONS, STOP_WORDS
from fullcite.text.quantities.amounts import YEAR
from fullcite.text.quantities.numerals import without_footnotes
from fullcite.text.words import UNSPACED, fold, is_unspaced, root

RISES = {word for word, end in DIRECTIONS.items() if end == "size+" and word.isascii()}
RISES -= {"above", "over", "high", "large", "gain", "gains", "longer", ">"}
RISES |= {"growth", "growing", "climbed", "jumped", "surged", "expanded", "widened"}
FALLS = {word for word, end in DIRECTIONS.items() if end == "size-" and word.isascii()}
FALLS -= {"below", "under", "low", "small", "shorter", "<"}
FALLS |= {"reduction", "declining", "slipped", "dipped", "contracted", "narrowed"}

_PHRASES = {
    r"\byear[- ](?:over|on)[- ]year\b|\byoy\b|^\W*(?:less|add|plus|deduct):|\(\w\)|\(\d\d\)": "",
    r"(?<=\w)'s\b|\(note \d+\)|\b(?:make|makes|made|making) up\b|\bout of\b|\bsame period\b": "",
    r"\b(?:prior|previous|last|preceding) (?:fiscal )?(?:year|period)\b|\ba year (?:earlier|ago)\b": "prior",
    r"n't\b": " not",
    r"\b(?:above|below|against) +;": "",
    r"\b(?:current|this) (?:fiscal )?(?:year|period)\b": "",
    r"\b(?:due|owing|thanks) to\b": "because",
    r"\b(?:less|fewer) than (?=\d|one|two|three|five)": "within ",
    r"\b(?:more|greater) than (?=\d|one|two|three|five)": "beyond ",
    r"%|\bper cent\b": " percent ",
    r"\beps\b": "earnings per share",
    r"\bcapex\b|\bcapital expenditures?\b": "purchases of property plant equipment",
    r"\br&d\b": "research development",
    r"\bsg&a\b": "selling general administrative",
    r"\bpp&e\b": "property plant equipment",
    r"\bcurrent ratio\b": "current assets ratio current liabilities",
    r"\boperating cash flows?\b|\bcash flows? from operations\b": "cash operating activities",
    r"\bu\.s\.(?:a\.)?|\busa\b": "united states",
    r"\bu\.k\.|\buk\b": "united kingdom",
    r"\bfy ?(?=\d\d\b)": "20",
    rf"\b(?:fy|f|cy)(?={YEAR})": "",
    rf"\b(?=({YEAR})[-–/]\d\d\b(?![-/.]\d))(\d\d)\d\d[-–/](?=[1-9]\d|0\d)": r"\2",
    rf"\b\d\d?[-/.]\d\d?[-/.]({YEAR})\b": r"\1",
    r"\bnon[- ]?(?=[a-z]{4})": "non ",
    "增长|增加|上升|上涨|提高|高于": " rose ",
    "下降|减少|降低|下滑|低于": " fell ",
    "增减|变动": " change ",
    "亏损": " loss ",
    "利润|盈利": " profit ",
    "上年同期|去年同期|上年度末": " prior ",
    "同比|本?报告期末?": "",
}
_PATTERNS = [(re.compile(pattern), words) for pattern, words in _PHRASES.items()]
_ANY_PHRASE = re.compile("|".join(_PHRASES))
_WORD = re.compile(rf"[{UNSPACED}]|\d++(?:[.,]\d++)*+(?![a-z])|[^\W_{UNSPACED}]++")


def _stems(words: str) -> frozenset[str]:
    return frozenset(root(word, 3) for word in words.split())


_SAME = {
    word: root(group.split()[0], 3)
    for group in (
        "revenue revenues sales turnover",
        "profit profits income earnings earning earned gain gains",
        "loss losses lost",
        "expense expenses cost costs expenditure expenditures spending spent",
        "shareholder shareholders stockholder stockholders",
        "total totals subtotal totaled totalled totaling totalling sum combined together overall aggregate",
        "percent percentage percentages proportion fraction pct",
        "ratio times divided multiple",
        "average mean averaged avg",
        f"change changes changed difference differences differ variance movement {' '.join(RISES | FALLS)}",
        f"not {' '.join(NEGATIONS - {'non'})}",
        f"would if unless {' '.join(set(MODALS) - {'may'})}",
    )
    for word in group.split()
    if word.isascii()
} | {month: f"month{number}" for month, number in MONTHS.items() if month.isascii()}
_SILENT = (
    (STOP_WORDS - {"other", "each", "per", "within", "both"})
    | set("为约达了共计年月日元于")
    | {"th", "st", "nd"}
)
_FILLER = _stems("""
    amount value figure number balance level year fiscal financial period end ended ending during between
    company group firm reported recorded stood reached came come amounted equal posted showed shown show
    generated compared comparison versus vs respectively approximately around roughly nearly almost
    much many over under least while whereas represents representing accounted account constitute
    constitution constituted among expressed terms table according here summary results item metric annual
    thousand million billion dollars usd euros eur gbp rmb points basis exactly precisely therefore thus given
    respective absolute slightly following follows key held incurred recognised recognized calculated
    based made makes overview highlights breakdown performance
    resulting brought went giving experienced saw achieved yearly listed
""")
_LIGHT = _FILLER | _stems("total net attributable common shareholder provided used expense rate all per")
UNSETTLED = _stems("""
    forecast budget budgeted proposed proposal proposals rejected draft hypothetical example guidance outlook
    planned projections forma superseded obsolete withdrawn target
""")
"""Words that make the figures under them something else than facts."""
CHANGE = _SAME["change"]
CUES = _stems("change percent ratio average margin")
ASSERTING = (
    CUES | UNSETTLED | _stems("not would because driven caused despite only highest lowest largest smallest")
)
"""Not even a table's title accounts for these."""
DECISIVE = ASSERTING | _stems("""
    non excluding except before after adjusted most biggest maximum minimum expected
    first again every each always
""")
"""A claim with one of these says more than a cell without it."""


@lru_cache(maxsize=4096)
def naming_words(text: str) -> tuple[str, ...]:
    """In order. All the words for a rise or a fall are `CHANGE`."""
    return tuple(
        _SAME.get(word) or root(word, 3) for word in loose_words(text) if word in _SAME or word not in _SILENT
    )


def loose_words(text: str) -> list[str]:
    """Folded, with abbreviations spelled out."""
    text = fold(without_footnotes(text))
    if _ANY_PHRASE.search(text):
        for pattern, words in _PATTERNS:
            text = pattern.sub(words, text)
    return _WORD.findall(text)


def is_year(word: str) -> bool:
    return len(word) == 4 and word.isdigit() and "1900" <= word < "2100"


def is_filler(word: str) -> bool:
    return word in _FILLER


def weight(word: str) -> float:
    """How much a word does to tell one row or column from another."""
    if word in _LIGHT or word.startswith("month"):
        return 0.3
    return 1.5 if is_year(word) else 0.5 if is_unspaced(word) else 0.6 if word.isdigit() else 1
