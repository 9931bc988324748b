"""Finds the web and mail addresses that a claim gives and its sources do not."""

import html
import re
from itertools import pairwise
from urllib.parse import unquote

_HOST = r"(?:[a-z0-9-]{1,63}\.){1,8}"
_REST = r"(?:[^\s<>\"'`|()\[\]，。、；：！？）」”’]|\([^\s()]{0,80}\))"
ADDRESS = re.compile(
    rf"(?i:(?:https?|ftp)://{_REST}+|(?<![a-z\d.-])www\.{_HOST}[a-z]{_REST}*)"
    rf"|(?P<mail>(?ai:(?<![\w.+-])[\w.+-]{{1,64}}@{_HOST}[a-z]{{2,24}}\b))"
    rf"|(?<![A-Za-z\d_./@-])(?P<bare>{_HOST}(?:(?:com|org|gov|edu)(?![\w-]|\.\w)|(?:net|io|example)(?=/))(?:/{_REST}*)?)"
    rf"|(?<=\]\()(?P<relative>\.{{0,2}}/{_REST}+)"
)
_CLOSING = ".,;:!?*_~\\"
_STAND_IN = re.compile(r"[{}$%*…]|\.\.\.|(?:^|[./@_-])(?:your|my(?![a-z]{4}\.com)|foo\b|xxx)")
_LOCAL = re.compile(
    r"[^.]*|(?:127|10|0|192\.168|172\.(?:1[6-9]|2\d|3[01]))(?:\.\d+)+|.*\.(?:local(?:host)?|internal|test|svc)"
)
_FOR_EXAMPLES = re.compile(r"(?:.*[.@])?example\.(?:com|org|net)")
_NAMESPACE = re.compile(r"w3\.org|(?:json-)?schema\.org|schemas\.\w+\.(?:com|org)|maven\.apache\.org")
_OWN_VALUE = re.compile(r"(?!v\d).*\d|[:A-Z]|.*\.\w+$")


def comparable(text: str) -> str:
    """Without the differences that do not change where an address leads."""
    return unquote(html.unescape(text.replace("\\n", "\n"))).replace("\\", "").lower()


def trimmed(address: str) -> str:
    """Without the sentence's punctuation, or the Chinese that runs on after it with no space."""
    return re.sub(r"(?<=[!-.0-<>-~])[\u2e80-\ud7ff].*", "", address).rstrip(_CLOSING)


def is_given(found: re.Match[str], known: str, *, in_code: bool, is_example: bool) -> bool:
    """`known` is `comparable`. In code and in examples, the writer may fill in values of their own."""
    written = re.sub(r"(?i)^(?:\w+://(?:[^/@]*@)?)?(?:www\.)?", "", trimmed(found[0])).partition("#")[0]
    address = comparable(written).rstrip("/")
    host, slash, path = address.partition("/")
    name = host.partition("?")[0].partition(":")[0]
    if found["relative"]:
        return in_code or address.lstrip(".") in known
    if name in ("localhost", "127.0.0.1") or (in_code and _NAMESPACE.fullmatch(name)):
        return True
    is_free = in_code or is_example
    if is_free and (_STAND_IN.search(host) or _LOCAL.fullmatch(name) or _FOR_EXAMPLES.fullmatch(name)):
        return True
    # In code these are package names and test data. In prose, "amazon.com" may only name a firm.
    if in_code and (found["mail"] or (found["bare"] and not slash)):
        return True
    if found["bare"] and not slash and re.search(rf"(?<![\w-]){re.escape(name[:-4])}(?![\w-]|\.\w)", known):
        return True
    if not slash:
        return _has(known, name if in_code else host, r"(?![\w-]|\.\w)", r"[\w-]")
    if _has(known, address):
        return True
    # A PDF breaks a long address at the end of a line.
    if address not in known and address in re.sub(r"[ \t]*\r?\n[ \t]*", "", known):
        return True
    if not _has(known, name, r"(?![\w-]|\.\w)"):
        return False
    # The page's own address gives the host, and its links only the path.
    is_template = is_free or _STAND_IN.search(path)
    return _has(known, f"/{path}") or bool(is_template and _follows_pattern(written, known))


def _has(known: str, part: str, after: str = r"(?![\w-]|[./]\w)", before: str = r"[\w.-]") -> bool:
    for found in re.finditer(re.escape(part) + after, known, re.ASCII):
        ahead = known[max(found.start() - 5, 0) : found.start()].removesuffix("www.")
        if not re.match(before, ahead[-1:], re.ASCII):
            return True
    return False


def _follows_pattern(address: str, known: str) -> bool:
    """Each part of the path is documented, or stands where the sources have a value."""
    parts = [part for part in address.partition("?")[0].split("/") if part]
    return all(
        _OWN_VALUE.match(part)
        or _STAND_IN.search(part)
        or re.search(rf"/{re.escape(part.lower())}(?![\w-])", known)
        or re.search(rf"{re.escape(before.lower())}/(?:[{{<:$\[]|my|your|(?!v\d)[\w-]{{0,40}}\d)", known)
        for before, part in pairwise(parts)
    )
