"""Amounts written in digits: their sign, scale, unit and precision."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from fullcite.text.lexicon import MONTHS, SCALES, UNITS
from fullcite.text.quantities.numerals import value_of, without_footnotes

Bound = Literal["", "about", "over", "under"]

_SCALES: dict[str, float] = {
    **SCALES,
    **dict.fromkeys(("k", "tsd", "000"), 1e3),
    **dict.fromkeys(("m", "mm", "mn", "mil", "mio", "millionen", "百万"), 1e6),
    **dict.fromkeys(("b", "mrd", "milliarden"), 1e9),
    "tn": 1e12,
    "lakh": 1e5,
    "crore": 1e7,
    "千万": 1e7,
    "万亿": 1e12,
    "cent": 0.01,
}
_CODES = "USD|EUR|GBP|CHF|JPY|CNY|RMB|INR"
_CURRENCY = rf"(?:\b[A-Z]{{1,2}})?\$|[€£¥₹]|\b(?:{_CODES})(?![A-Za-z])"
_BIG = "thousand|million|billion|trillion|lakh|crore"
_HAN_SCALE = "万亿|百万|千万|[千万亿]"
_MONTH = rf"\b(?:{'|'.join(month for month in MONTHS if month.isascii())})\b\.?"
YEAR = r"(?:19|20)\d\d"
_DATE = (
    rf"(?i:{_MONTH} \d\d?(?:st|nd|rd|th)?\b(?![.,]\d{{1,3}}\b|%)|\b\d\d?(?:st|nd|rd|th|\.)? {_MONTH})"
    rf"|\b\d\d?[-/.]\d\d?[-/.](?:{YEAR}|\d\d)\b|\b{YEAR}(?:[-/.]\d\d?[-/.]\d\d?|[-–/]\d\d)(?![\d%])"
    r"|\b\d\d?:\d\d\b|(?<![\d.,])(?:\d\d?-)?\d\d? ?[月日]"
)
_AMOUNT = re.compile(
    rf"(?=[-−–+(.\d$€£¥₹A-Zadfjmnos])(?:{_DATE}|"
    rf"(?P<open>\()?(?P<sign>(?<![A-Za-z\d%)])[-−–+])?(?:(?P<currency>{_CURRENCY}) *+)?"
    r"(?P<inner>\( ?|(?<=[$€£¥₹ ])[-−](?=\d))?(?(currency)|(?<![A-Za-z\d_.]))"
    r"(?P<digits>\d{1,3}(?:['’ \u00a0\u202f\u2009]\d{3}(?!\d))++(?:[.,]\d{1,2}\b)?(?![.,]\d)"
    r"|\d++(?:[.,]\d++)*+|\.\d++)(?P<shut> ?\))?"
    rf"(?:[ -]?(?P<scale>(?i:millionen|milliarden|{_BIG}|bn|mn|mio|mrd|tsd)s?\b|{_HAN_SCALE})"
    r"|(?P<suffix>MM|mm|tn|[kKmMbB])\b)?"
    r"(?: ?(?P<unit>(?i:percentage points?|basis points?|points?|pp|bps|per ?cent|times|x|cents?"
    rf"|dollars?|euros?|yuan|yen|{_CODES})\b|个百分点|[%％€元倍×]|[$£](?! ?[\d(])))?(?P<close>\))?)"
)
_UNITS = UNITS | {"％": "%", "per cent": "%", "x": "times", "×": "times", "倍": "times", "times": "times"}
_BOUND = re.compile(
    r"(?i)(?:(?P<about>\b(?:about|around|approximately|approx\.?|roughly|nearly|almost|some|close to"
    r"|just (?:over|under)|rund|etwa)|[~≈约近]为?)"
    r"|(?P<over>\b(?:over|above|(?:more|greater|higher) than|at least|exceed(?:s|ed|ing)?)|超过|>)"
    r"|(?P<under>\b(?:under|below|(?:less|fewer|lower) than|at most)|不到|<)) ?\Z"
)
_NOTE = re.compile(
    rf"(?i:(?:\bin|\(|^)\s?(?:(?:{_CURRENCY}|US|U\.S\.) ?){{0,2}}"
    rf"(?P<a>{_BIG}|mio|tsd|mrd|cent)s?\b(?! of times))"
    rf"|(?:{_CURRENCY})[ '’‘]{{0,2}}(?P<b>(?i:{_BIG}|mil|mio|mm|mn|bn|[kmb])|000)s?\b(?![.,]\d)"
    rf"|(?<!\w)(?:['’‘(]|in )(?P<c>000)['’]?s?(?![\d,.])"
    rf"|(?:单位[:：]|[(（])(?:人民币)?(?P<d>{_HAN_SCALE})[元股]"
    r"|(?<=[a-z] )(?P<e>cent|thousand|million)s(?=:|$)"
)
_IN_CURRENCY = re.compile(rf"{_CURRENCY}|(?i:\b(?:dollars|euros)\b)|元")
SCALE_NAMES = {1e3: " thousand", 1e6: " million", 1e9: " billion", 1e12: " trillion"}
CURRENCIES = ("$", "€", "£", "¥", "₹", "chf")


class Amount(NamedTuple):
    start: int
    end: int
    digits: str
    """As written, without sign, scale or unit."""
    number: float
    step: float
    """What its last digit counts. Both are before the scale."""
    scale: float = 1
    unit: str = ""
    """A currency's sign, "%", "points" or "times"."""
    bracketed: bool = False
    """In running text, "(350)" may be a negative figure or an aside."""
    bound: Bound = ""

    @property
    def value(self) -> float:
        return self.number * self.scale

    @property
    def is_year(self) -> bool:
        is_bare = self.scale == 1 and not self.unit and self.number > 0
        return is_bare and len(self.digits) == 4 and 1900 <= self.number < 2100

    @property
    def precision(self) -> int:
        """How many digits tell it from other figures."""
        return len(re.sub(r"\D", "", self.digits).strip("0"))

    @property
    def readings(self) -> tuple[float, ...]:
        """ "1.250" is more than a thousand in much of the world."""
        is_open = self.digits[-4:-3] == "." and len(self.digits) < 8 and self.digits[0] not in "0."
        return (self.value, self.value * 1000) if is_open and "," not in self.digits else (self.value,)

    def rounds(self, value: float, slack: float = 0) -> bool:
        """Whether it is a fair way to state a value of that size. Signs are left to the caller."""
        own, value, step = abs(self.value), abs(value), self.step * self.scale
        if self.bound == "over":
            return own <= value + slack
        if self.bound == "under":
            return own >= value - slack
        if self.bound == "about" and self.step == 1:
            zeros = len(whole := str(int(abs(self.number)))) - len(whole.rstrip("0"))
            step = max(step, min(step * 10**zeros, own / 5))
        elif self.scale > 1:
            step = min(step, own / 5)  # $1.4 billion is not "$1 billion".
        return abs(own - value) <= step * 0.5001 + slack

    def cuts(self, value: float) -> bool:
        """Whether it is a value with its last digits cut off, where it should be rounded up."""
        return self.precision > 1 and 0 < abs(value) - abs(self.value) < self.step * self.scale * 0.999

    def fits(self, unit: str) -> bool:
        """Whether the two units may be the same. A bare number goes with any."""
        return (
            self.unit == unit
            or not (self.unit and unit)
            or "$" == min(self.unit, unit) == max(self.unit, unit)[-1]
        )


def read_amounts(text: str) -> Iterator[Amount]:
    """In order. Years are among them, but not days, times, or digits inside a word."""
    text = without_footnotes(text)
    for found in _AMOUNT.finditer(text):
        if found["digits"] and (exact := value_of(found["digits"])) is not None:
            step = 10.0 ** int(exact.as_tuple().exponent)
            if amount := _amount(text, found, float(exact), step):
                yield amount


def _amount(text: str, found: re.Match[str], number: float, step: float) -> Amount | None:
    start, end = found.span()
    inner, word = found["inner"] or "", (found["unit"] or "").lower()
    opens = bool(found["open"]) or "(" in inner
    if found["shut"] and not opens:
        end, word = found.end("digits"), ""
    bracketed = opens and bool(found["shut"] or found["close"])
    scale = _scale(found["scale"] or found["suffix"] or "") if end > found.end("digits") else 1
    # Without a currency, "5m" may be metres and "3M" a name.
    is_word = found["suffix"] and not (found["currency"] or word) and found["suffix"] not in "kKMB"
    if is_word or (end == found.end("digits") and re.match(r"[A-Za-z]", text[end : end + 1])):
        return None
    start += bool(found["open"] and not (found["shut"] and "(" not in inner) and not found["close"])
    end -= bool(found["close"] and end == found.end() and not opens)
    unit = _unit(found["currency"] or word)
    if word.startswith(("cent", "basis", "bps")):
        scale, unit = scale / 100, unit if found["currency"] else "" if word[0] == "c" else "points"
    is_loss = bool(bracketed and found["currency"] and "(" in inner)
    if is_loss or (found["sign"] or "+") != "+" or inner in ("-", "−"):
        number = -number
    bound = _BOUND.search(text[max(start - 20, 0) : start])
    kind: Bound = "" if not bound else "about" if bound["about"] else "over" if bound["over"] else "under"
    return Amount(start, end, found["digits"], number, step, scale, unit, bracketed and not is_loss, kind)


def _scale(word: str) -> float:
    return _SCALES.get(word.lower()) or _SCALES.get(word.lower().removesuffix("s"), 1)


def _unit(written: str) -> str:
    word = written.lower()
    if "point" in word or word in ("pp", "个百分点"):
        return "points"
    return word if word.endswith("$") else _UNITS.get(word, "")


class Scale(NamedTuple):
    factor: float
    written: str


def scale_in(text: str) -> Scale | None:
    """What a header, caption or key says of its figures: "(in millions)", "£m", "$'000", "total cents"."""
    found = _NOTE.search(text)
    return found and Scale(_scale(found[found.lastgroup or 0]), found[0].strip("(（ "))


def currency_in(text: str) -> str:
    """The currency that a header or caption names, if it names just one."""
    named = {_unit(found) for found in _IN_CURRENCY.findall(text)}
    named -= {"$"} if any(one[1:].endswith("$") for one in named) else set()
    return named.pop() if len(named) == 1 else ""
