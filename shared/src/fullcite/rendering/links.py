"""Which addresses may become links, and how one opens a document at a passage."""

import re
from urllib.parse import quote

import regex

from fullcite.rendering.captions import printable
from fullcite.types.answer import Citation
from fullcite.types.source import Source

_WRITTEN = re.compile(r"(?i)https?://[^/]|mailto:\w")
_WEB = re.compile(r"(?i)https?://[^/]|\.{0,2}/(?!/)")
# With a host, a file address would connect to a network share.
_FILE = re.compile(r"(?i)file:///(?!/|%5c|%2f)")
_CREDENTIALS = re.compile(r"(?i)^(https?://)[^/?#]*@")
_HTML = re.compile(r"(?i)\.html?(?:$|\?)")
_PDF = re.compile(r"(?i)\.pdf(?:$|[?&])")

# A page shows neither Markdown's signs nor, in one block, what the text has on two lines.
_RUN = re.compile(r"\]\([^)\s]*\)|([^\r\n\t*_`~|#<>\[\]]+)")
_WORD_START = regex.compile(r"(?r)[\w'’]{0,40}(?:(?<=\d)[.,]\d*)?\Z")
_WORD_END = regex.compile(r"(?:\w|['’.,](?=\w)){0,40}")
_LONGEST_EXACT = 300
_EDGE_WORDS = 6
_LOOK_BACK = 100_000


def is_safe(url: str) -> bool:
    """Whether a link that the model wrote may be followed."""
    return _WRITTEN.match(url) is not None


def link_to(source: Source, citation: Citation | None = None, *, files: bool = False) -> str | None:
    """The source's address, opening at its page or at the cited words. None if it has no safe one."""
    url = quote(printable(source.url or "").strip(), safe=":/?#@!$&'*+,;=%[]")
    url = _CREDENTIALS.sub(r"\1", url)
    if not (_WEB.match(url) or (files and _FILE.match(url))):
        return None
    address, _, fragment = url.partition("#")
    if citation and citation.highlights and not _HTML.search(address):
        # The source's own page may be a printed label, or the page before the quote's.
        return f"{address}#page={citation.highlights[0].page}"
    page = str(source.page)
    if page.isascii() and page.isdigit() and not _HTML.search(address):
        return url if "page=" in fragment else f"{address}#page={page}"
    if citation is None or _PDF.search(address) or not (words := _text_directive(source.text, citation)):
        return url
    return f"{address}#{fragment.partition(':~:')[0]}:~:text={words}"


def _text_directive(text: str, citation: Citation) -> str:
    """`[prefix-,]start[,end]` of a URL text fragment. Browsers match these only at word boundaries."""
    start, end = citation.start, citation.end
    if text[start : start + 1].isalnum() and (word := _WORD_START.search(text, max(start - 50, 0), start)):
        start = word.start()
    if text[end - 1 : end].isalnum() and (word := _WORD_END.match(text, end)):
        end = word.end()
    runs = _plain_runs(text[start:end])
    if not runs:
        return ""
    terms = runs
    if len(runs) > 1 or len(runs[0]) > _LONGEST_EXACT:
        first, last = runs[0].split(" "), runs[-1].split(" ")
        is_unspaced = len(runs) == 1 and len(first) < 2 * _EDGE_WORDS
        terms = [" ".join(first[:_EDGE_WORDS]), " ".join(last[-_EDGE_WORDS:])]
        if is_unspaced:
            terms = [re.split(r"[，。；,;]", runs[0][:_LONGEST_EXACT])[0] or runs[0][:_LONGEST_EXACT]]
    directive = ",".join(map(_encoded, terms))
    # A browser takes the first match, so repeated words need the ones before them.
    if text.find(terms[0], max(start - _LOOK_BACK, 0), start) >= 0:
        before = _plain_runs(text[max(start - 80, 0) : start])
        if before and (before_words := before[-1].split(" ")[-3:]):
            return f"{_encoded(' '.join(before_words))}-,{directive}"
    return directive


def _plain_runs(text: str) -> list[str]:
    runs = (re.sub(r"^(?:[-+•]|\d+[.)]) ", "", " ".join(run.split())) for run in _RUN.findall(text))
    return [run for run in runs if any(map(str.isalnum, run))]


def _encoded(term: str) -> str:
    return quote(printable(term), safe="").replace("-", "%2D")
