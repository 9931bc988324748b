"""What a bracket does in its sentence. A marker can be lifted out; a value or a noun leaves a hole."""

import regex

from fullcite.parsing.markers import ahead, behind
from fullcite.parsing.names import SourceNames

# The number of a list item is no sentence.
SENTENCE_END = r"""(?<!(?:\A|\n)[ \t>]*\d+)\p{STerm}[\p{Pe}\p{Pf}"'*_`]* """
_START = r"(?:(?:\A|\n)[ \t>#*+\-•]*(?:\d+[.)] )?|\p{STerm}[\"'”*_)]* |\| )[*_]*"
_CLAUSE = rf"(?:{_START}|[,;:(—] ?|\b(?:and|or|but|while|whereas|then) )"
_SAME_SENTENCE = r"(?:[^\n.!?。]|\.(?=\S))*"

_CODE_NAMES = "arr|args|argv|array|cols|columns|data|items|list|lst|parts|results?|rows?|values|xs"
_CODE_NAME = rf"{_CODE_NAMES}|[A-Za-z]|.*(?:_|[a-z][A-Z\d]|[a-z]\.[a-z]).*"
_BEFORE_DATA = (
    r"(?i)(?:\b(?:interval|range|array|list|vector|matrix|shape|tuple|set|is|are|equals|returns|gives|values)"
    r"|[=∈$\]],?) ?"
)
_IN_SYNTAX = (
    r"(?:[=∈∉∪∩⊂⊆×·≤≥≠→] ?|\s(?:[+/<]|[-=]>) |\\[A-Za-z]+ ?|[{,\n] *[\"'][^\"']*[\"']: ?"
    r"|\{\w+: ?|\$|\[[^\]\d]+\]"  # An operand.
    r"|[A-Za-z_]\((?:[^()\n]*[,=] ?)?|[A-Za-z_]\((?!s\))[^()\n]*\)|[\"']\]|(?<!\S)[\"'“‘])"  # An argument.
)
_FORMULAS = (
    (r"\\\((?:(?!\\\)).)*", r"[^\n\0]{0,200}?\\\)"),
    (r"(?s)\\\[(?:(?!\\\]).)*", r"[^\0]{0,200}?\\\]"),
    (r"<(?:code|kbd|samp|pre|math)>[^<]*", r"[^<\0]{0,200}</"),
    (r"(?<![^\s(])\$\$[^$\n]*", r"[^$\n\0]{0,200}\$\$"),
    # A price has a digit after its sign, and no operator.
    (
        r"(?<![^\s(*])\$(?:[^\s\d$]|\d[^$\n]*[\\^=+<>])[^$\n]*",
        r"(?:(?:[^$\n\0.]|\.[^\s\0]){0,80}[^\s$\0])?\$[^\d\w]",
    ),
)
"""How a formula, or code in HTML, opens before a bracket and closes after it."""

_PREPOSITION = "to|of|in|on|at|by|for|from|with|into|between|as|than|via|under"
_KEYS = (
    "press(?:ing)?|dial(?:l?ing)?|type|enter(?:ing)?|select(?:ing)?|choose|click(?:ing)?|hit|tap|push|pick"
)
_LABELS = (
    "option|step|key|button|item|menu|index|element|position|line|row|column|box|field|slot|pin|port|channel"
    "|level|number|figure|table|equation|footnote|extension|code"
)
_SETS = r"sets?|setting|defaults?|(?:chang|increas|decreas|reduc|rais|evaluat)e[sd]?|limited|equal|switch"
_TAKES_A_VALUE = (
    rf"(?i)(?:(?:{_START}|(?:,|\b(?:please|then|just|simply)) )(?:{_KEYS})(?: on)?"
    rf"|{_START}(?:use|pass|return|print|write|hold)"
    r"|\b(?:to|by|and|or|you|can|should|must) (?:press|dial|tap|hit)(?:l?ing)?"
    rf"|(?:{_START}|\b(?:{_KEYS}|see|use) )(?:{_LABELS})"
    rf"|\b(?:{_SETS})\b(?: [^\s,;]*[^\s,;.!?]){{0,5}} to"
    r"|(?:\b(?:it|this|which|function|method|call|code)|[)`]) (?:returns|prints|outputs|yields|gives)"
    r"|\b(?:the|equals|becomes|e\.g\.,?)) "
)
_MAY_TAKE_A_VALUE = (
    rf"(?i)(?:\b(?:to|by|and|or|you|can|should|must) (?:{_KEYS})"
    rf"|(?:{_CLAUSE}|\b(?:{_PREPOSITION}) )(?:{_LABELS})|\b(?-i:an?|labell?ed)) "
)
"""These may also end a sentence, as in "a badge to enter"."""
_UNIT = r" (?:(?:milli)?second|minute|hour|day|week|month|year|time|byte|item|retrie)s[^a-z]"
_NEEDS_MORE = rf"\b(?:{_PREPOSITION}|is|are|was|were|be|and|or) "
_PARTICLE = (
    r"(?i)(?:\b(?:log|sign|opt|check|clock|turn|switch|built|plug|back|go"
    r"|later|early|fill|hand)\w*(?: \w+)? [io]n |\b(?:so|is|are) on )"
)
_STRANDED = (
    rf"(?i)(?:\b(?:wh(?:at|o|om|ich|ere|en|ile|ether)|how|that|but|if|than|you|they|we|s?he)\b{_SAME_SENTENCE}"
    r"|(?:\w+ed|\b(?:paid|dealt|been|them|up|to \w+|it|there|some|yes,? \w+|not|can|may|will|must))) \w+ "
)
""""What staff are entitled to" and "Yes, it is" end on a word that elsewhere needs another after it."""
_GOES_ON = r"[*_]{0,3} (?!(?:and|but|or|while|because|so|if|unless|although) )[a-z]+[^a-z]"
_HAS_AN_ID = (
    r"(?i)\b(?:user|customer|account|order|ticket|item|product|record|employee|patient|task|job|process"
    r"|node|row|group|device|case|invoice|project|session|(?-i:[A-Z][a-z]+))[*_`\"”]* "
)

_REPORTED = (
    "stated|noted|mentioned|described|shown|explained|reported|outlined|specified|discussed|detailed|indicated"
    "|documented|defined|cited|found|given|listed|set out|confirmed|supported|provided"
)
_REPORTS = (
    r" (?:(?:also|both|only|clearly) )?(?:(?:say|state|note|mention|show|report|describe|explain|indicate"
    r"|suggest|confirm|list|claim|add|give|agree|disagree|contradict)s?|specif(?:y|ies)|said"
    r"|do(?:es)?(?: not|n't))[ ,:]"
)
_SOURCE = "(?:source|document|passage|reference)"
_CALLS_IT_A_SOURCE = rf"(?i)(?:{_START}|\b(?:according to|based on|in|per|see) ){_SOURCE}s? "
_STAND_INS = (
    (
        rf"(?i)(?:\b(?:according to|as per|(?:{_REPORTED}) (?:in|by)"
        r"|(?:information|details)(?: is| are)? (?:in|from))"
        rf"|{_CLAUSE}(?:based on|per|in|from|unlike|(?:please )?(?:see(?: also)?|refer to|consult))) ",
        ("the source", "another source", "the sources"),
    ),
    (rf"(?i){_CLAUSE}both ", ("the source", "another source", "sources")),
    (r"(?i)\b(?:laut|gemäß) ", ("der Quelle", "einer anderen Quelle", "den Quellen")),
    (r"(?i)\b(?:selon|d['’]après) ", ("la source", "une autre source", "les sources")),
    (r"(?i)\b(?:según|de acuerdo con) ", ("la fuente", "otra fuente", "las fuentes")),
    (r"(?i)\bсогласно ", ("источнику", "другому источнику", "источникам")),
    (rf"(?:{_START}|[。，])(?:根据|依据|据|参见) ?", ("资料", "另一份资料", "资料")),
)
"""Words that introduce a source, and what to call it: the first, a different one, and several."""


def is_syntax(raw: str, end: int, before: str) -> bool:
    """Whether the bracket that ends at `end` is part of a formula or of code."""
    return bool(behind(_IN_SYNTAX, before)) or any(
        behind(opening, before) and ahead(closing, raw, end) for opening, closing in _FORMULAS
    )


def is_data(numbers: list[int], raw: str, end: int, before: str, names: SourceNames) -> bool:
    """Whether bare numbers in square brackets are an interval, a list or an index."""
    if len(numbers) > 1 and (0 in numbers or behind(_BEFORE_DATA, before)):
        return True
    if len(numbers) > 1 and not any(map(names.at, numbers)) and max(numbers) > max(9, 2 * len(names.sources)):
        return True
    if not (glued := behind(r"([A-Za-z0-9_.]*[A-Za-z0-9_])(\[[^\]]*\])*", before)):
        return False
    if glued[2] or regex.fullmatch(_CODE_NAME, glued[1]) or numbers[0] == 0:
        return True
    # "leave[1]." is a citation. In mid-sentence, the word must be one that a source has.
    return not ahead(r"[.,;:!?\[*|<)\r\n\0]", raw, end) and not names.contain(glued[1])


def is_value(bracket: str, raw: str, end: int, before: str, names: SourceNames) -> bool:
    """Whether the sentence needs the bracket, as "Press [2] for sales" does."""
    before = regex.sub(r"(?<!\S)[*_]+\Z", "", before)
    if behind(_TAKES_A_VALUE, before) or (behind(_MAY_TAKE_A_VALUE, before) and ahead(_GOES_ON, raw, end)):
        return True
    if behind(r"[a-z:] ", before) and ahead(_UNIT, raw, end):
        return True
    if behind(rf"\[\d[\d, ]*\](?:{_SAME_SENTENCE}(?:,|\b(?:and|or|to|then)))? ", before):
        return True  # The next of a series whose first was kept.
    if behind(_NEEDS_MORE, before) and not behind(_PARTICLE, before):
        return not behind(_STRANDED, before) or bool(ahead(_GOES_ON, raw, end))
    # A source may use it in the same way: "[2] for sales".
    following = ahead(_GOES_ON, raw, end) if names.contain(bracket) else None
    return following is not None and names.contain(bracket + following[0][:-1])


def is_own_id(raw: str, end: int, before: str) -> bool:
    """Whether `(ID: 2)` belongs to what the sentence speaks of."""
    return bool(behind(_HAS_AN_ID, before) or ahead(_GOES_ON, raw, end))


def ends_sentence(raw: str, end: int, before: str) -> bool:
    return bool(behind(f"{SENTENCE_END}?", before) or ahead(r" ?[.;!?。|(\[\r\n\0]", raw, end))


def may_be_noun(before: str) -> bool:
    patterns = (_CLAUSE, r"\bin ", f"(?i){_SOURCE}s? ", *(lead for lead, _ in _STAND_INS))
    return any(behind(pattern, before) for pattern in patterns)


def stand_in(labels: list[str], raw: str, end: int, before: str, is_other: bool) -> str:
    """What to write for markers that the sentence uses as a noun. `is_other`: it named another before."""
    is_subject = behind(f"(?i){_CLAUSE}{_SOURCE}s? ", before) and ahead(_REPORTS, raw, end)
    if is_subject or (behind(_CALLS_IT_A_SOURCE, before) and before.endswith("s ") == (len(labels) > 1)):
        return " and ".join(filter(None, (", ".join(labels[:-1]), labels[-1])))
    form = 2 if len(labels) > 1 else int(is_other)
    for lead, nouns in _STAND_INS:
        if behind(lead, before):
            return nouns[form]
    if behind(rf"(?:{_CLAUSE}|\bin )", before) and ahead(_REPORTS, raw, end):
        noun = _STAND_INS[0][1][form]
        return noun.capitalize() if behind(_START, before) else noun
    return ""
