"""An address, or an option, flag or parameter of something that the sources document, must come from them.

An example's own names and values are free. In doubt, nothing is flagged.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from rapidfuzz import fuzz

from fullcite.text.words import content_roots
from fullcite.types.answer import Citation, Fault, Status
from fullcite.types.verifier import Check, Verdict
from fullcite.verification.addresses import ADDRESS, comparable, is_given, trimmed

_FENCE = re.compile(r"(?P<marks>`{3,}|~{3,})[ \t]*(?P<language>[\w+-]*).*\n")
_INLINE = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")
_FLAG = re.compile(r"(?<![\w-])(?:--[A-Za-z][\w-]*\w|-[A-Za-z]{1,3}(?![\w=.-]))")
_COMPOUND = re.compile(r"(?<![\w-])(?:[A-Za-z][A-Za-z\d]*+(?:_[A-Za-z\d]++)++|[a-z]++(?:[A-Z][a-z\d]++)++)\b")
_KEYWORD = re.compile(r"(?<=[(,\s])[A-Za-z_]\w*+(?= ?=(?![=>]))")
_CALL_PART = re.compile(
    rf"(?P<keyword>{_KEYWORD.pattern})|(?<!\w)(?P<callee>\w++(?:\.\w++)?)\(|[(\[{{]|(?P<closes>[)\]}}])"
)
_QUOTED = re.compile(r"""(?s:\"{3}.*?\"{3})|"[^"\n]*"|(?<!\w)'[^'\n]*'|(?<!\S)(?:#|//).*""")
_COMMAND = re.compile(r"(?:\\\r?\n|[^\n|;&`()])+")
_PROGRAM = re.compile(
    r"\s*(?:[$%>] +)?(?:sudo +|\w+=\S* +|python[\d.]* -m +|npx +)*(?:\S*/)?([A-Za-z][\w.-]*)"
)
_OTHER_PROGRAM = re.compile(r" (?:--|python[\d.]*|node|java|(?:ba)?sh|[\w./-]{1,80}\.(?:py|js|sh|jar)) ")
_SETTING = re.compile(
    r"(?m)^[ \t]*(?:- +)?([\w.]++)[ \t]*[=:]|\bSET +(\w++) *(?:=|TO\b)(?![^;]{0,400}\bWHERE)"
)
_SHELLS = {"", "sh", "bash", "zsh", "shell", "console", "terminal", "powershell", "cmd", "text"}
_CONFIGS = {"ini", "conf", "cfg", "toml", "properties", "yaml", "yml"}
_TAKES_ANY = {"dict", "print", "format", "partial", "update", "filter", "assign"}
_OWN_NAME = re.compile(r"(?i)^(?:my|your|foo|bar|example|sample|test|demo|some)(?:_|(?-i:[A-Z]))")
_EXAMPLE = re.compile(
    r"(?i)\b(?:example|instance|e\.g\b|such as|like|say|suppose"
    r"|named?|called|replace|store|save|assign|define)\b"
)
_DENIAL = re.compile(r"(?i)\b(?:no|not|never|neither|nor|cannot|nothing)\b|n['’]t\b")
_KIND = r"(?:option|flag|parameter|argument|setting)"
_OPTION = re.compile(rf"`([A-Za-z]\w*+)` {_KIND}\b|\b{_KIND} `([A-Za-z]\w*+)`")
_MOST_SEARCHES, _MOST_RIVALS = 200, 5000


class _Stray(NamedTuple):
    start: int
    words: str
    kind: re.Pattern[str]
    """Finds its like in the sources."""
    meant: str = ""
    """The source's words in its place, if the sources have these too."""


def invented(check: Check, verdict: Verdict) -> Verdict | None:
    """The flag, if the claim has such words."""
    reading = _Reading(check)
    strays = sorted({stray.start: stray for stray in islice(reading.strays(), _MOST_SEARCHES)}.values())
    if not strays:
        return None
    faults: list[Fault] = []
    conflicts: list[Citation] = []
    for stray in strays:
        # A search of the sources for each of a long list would tell the reader no more.
        nearest = reading.nearest(stray) if len(faults) < 5 else None
        reason = f"The sources do not give “{stray.words[:160]}”{' for this' * bool(stray.meant)}"
        reason += f"; the nearest is “{nearest.snippet[:160]}”." if nearest else "."
        faults.append(Fault(start=stray.start, end=stray.start + len(stray.words), reason=reason))
        conflicts += [nearest] if nearest else []
    others = [
        old for old in verdict.faults if not any(old.start < f.end and f.start < old.end for f in faults)
    ]
    faults = sorted([*faults, *others], key=lambda fault: fault.start)
    if verdict.status is Status.CONTRADICTED:
        return replace(verdict, faults=faults, sure=True)
    return Verdict(Status.UNSUPPORTED, verdict.score and 0.0, conflicts, faults=faults, by=verdict.by)


def is_block(text: str) -> bool:
    """A whole fenced block. Part of one could not be flagged or dropped without breaking it."""
    fence = _FENCE.match(text)
    return bool(fence and text.endswith(fence["marks"]) and len(text) > fence.end())


class _Reading:
    def __init__(self, check: Check) -> None:
        self._check, self._claim = check, check.claim
        self._sources = check.sources or list({p.source.id: p.source for p in check.passages}.values())
        self._searches: dict[str, bool] = {}

    @cached_property
    def _text(self) -> str:
        """All that the writer was given."""
        parts = (part for s in self._sources for part in (s.text, s.url, s.title, s.section, s.header))
        return "\n\n".join(filter(None, (*parts, self._check.question))).replace("\\_", "_")

    @cached_property
    def _known(self) -> str:
        return comparable(self._text)

    def _says(self, words: str, after: str = r"(?![\w-])") -> bool:
        """Each search reads all of the sources, so a claim has only so many. The rest count as found."""
        pattern = re.escape(words) + after
        if pattern not in self._searches and len(self._searches) < _MOST_SEARCHES:
            text = self._text
            places = (found.start() for found in re.finditer(pattern, text, re.ASCII))
            self._searches[pattern] = any(not re.match(r"(?a)\w", text[max(at - 1, 0) : at]) for at in places)
        return self._searches.get(pattern, "(?!" in after)

    def _has_name(self, name: str) -> bool:
        """In any of its spellings: `max_size`, `--max-size`, `maxSize` or "max size"."""
        parts = _parts(name)
        spelled = rf"(?<![a-z\d_]){'[-_ .]?'.join(parts)}(?![a-z\d_])"
        return self._says(name, r"(?!\w)") or bool(re.search(spelled, self._known))

    def strays(self) -> Iterator[_Stray]:
        claim = self._claim
        fence = _FENCE.match(claim)
        spans = [(fence.end(), len(claim))] if fence else [found.span(1) for found in _INLINE.finditer(claim)]
        prose = "" if fence else ADDRESS.sub(" ", _INLINE.sub(" ", claim))
        is_example = bool(_EXAMPLE.search(prose))
        for found in islice(ADDRESS.finditer(claim), _MOST_SEARCHES):
            in_code = any(start <= found.start() < end for start, end in spans)
            is_link = claim.endswith("](", 0, found.start())
            if not is_given(found, self._known, in_code=in_code, is_example=is_example and not is_link):
                yield _Stray(found.start(), trimmed(found[0]), ADDRESS)
        if _DENIAL.search(prose) or claim.endswith("?"):
            return  # "There is no `--force` option" is true just because the sources have none.
        language = fence["language"].lower() if fence else ""
        for start, end in spans:
            code = _QUOTED.sub(lambda found: " " * len(found[0]), claim[start:end])
            yield from self._flags(code, start) if language in _SHELLS else ()
            yield from self._keywords(code, start)
            if fence:
                yield from self._settings(code, start, language)
        if not fence:
            bare = _INLINE.sub(lambda found: " " * len(found[0]), claim)
            for found in _FLAG.finditer(bare):
                yield from self._flags(found[0], found.start()) if found[0].startswith("--") else ()
            yield from () if is_example else self._names(prose)

    def _flags(self, code: str, offset: int) -> Iterator[_Stray]:
        for command in _COMMAND.finditer(code):
            program = _PROGRAM.match(own := command[0])
            start = program.end() if program else 0
            other = _OTHER_PROGRAM.search(own, start)
            for flag in _FLAG.finditer(own, start, other.start() if other else len(own)):
                if not self._has_flag(flag[0]) and self._documents(program and program[1], flag[0]):
                    yield _Stray(offset + command.start() + flag.start(), flag[0], _FLAG)

    def _has_flag(self, flag: str) -> bool:
        if not flag.startswith("--"):
            return self._says(flag) or all(
                self._says("-", rf"[A-Za-z]{{0,3}}{c}(?!\w{{3}})") for c in flag[1:]
            )
        name = flag[2:].removeprefix("no-")
        spellings = (flag, f"--{name}", f"-{name}", f"–{name}", f"—{name}", f"]{name}", f"`{name}")
        return name in ("help", "version") or any(map(self._says, spellings))

    def _documents(self, program: str | None, flag: str) -> bool:
        """One command line in a tutorial does not document a program's short options. A list of them does."""
        if not flag.startswith("--"):
            is_listed = re.search(r"(?<!\S)`?-[A-Za-z]`?,? `?--[a-z]", self._text)
            return bool(program and is_listed and self._says(program, r"(?=`| [-\[])"))
        if not program:
            return not _FENCE.match(self._claim)
        return bool(re.search(r"--[a-z]{2}", self._text)) and self._says(program)

    def _keywords(self, code: str, offset: int) -> Iterator[_Stray]:
        for callee, keywords in islice(_calls(code), _MOST_SEARCHES):
            name = callee.rpartition(".")[2]
            if name in _TAKES_ANY or not self._says(name, r"(?!\w)") or self._is_own(name, code):
                continue
            unknown = [keyword for keyword in keywords[:40] if not self._has_name(keyword[0])]
            # Many things have a `get`. Only a name of its own is the same function under another owner.
            is_common = len(name) < 8 and name.isalpha() and name.islower()
            written = callee if is_common else name
            owned = rf"(?<!\.{name})" * (is_common and name == callee)
            is_shown = self._says(written, rf"{owned}\((?=[^()]{{0,400}}\w ?=)")
            is_described = len(unknown) < len(keywords) and self._says(written, rf"{owned}(?=[`(])")
            if (is_shown or is_described) and not self._says(name, r"\([^()]{0,400}\*\*\w"):
                yield from (_Stray(offset + keyword.start(), keyword[0], _KEYWORD) for keyword in unknown)

    def _settings(self, code: str, offset: int, language: str) -> Iterator[_Stray]:
        for found in islice(_SETTING.finditer(code), _MOST_SEARCHES):
            group = found.lastindex or 0
            is_setting = group == 2 or (language in _CONFIGS and not found[1].isupper())
            name = found[group]
            # A key with nothing after it opens a section, which the writer may name.
            has_value = code[found.end() : found.end() + 1] != "\n" and _COMPOUND.fullmatch(name)
            if is_setting and has_value and self._is_unknown(name) and self._has_sibling(name):
                yield _Stray(offset + found.start(group), name, _COMPOUND)

    def _names(self, prose: str) -> Iterator[_Stray]:
        options = {found.start(found.lastindex or 0) for found in _OPTION.finditer(self._claim)}
        for found in islice(_INLINE.finditer(self._claim), _MOST_SEARCHES):
            is_option = found.start(1) in options
            name = re.match(r"\w+", found[1]) if is_option else _COMPOUND.match(found[1])
            if not name or not re.match(r"\Z|\(\)\Z| ?=", found[1][name.end() :]) or self._is_own(name[0]):
                continue
            meant = self._swapped_for(name[0], prose) if _COMPOUND.fullmatch(name[0]) else ""
            if meant or (self._is_unknown(name[0]) and (is_option or self._has_sibling(name[0]))):
                yield _Stray(found.start(1), name[0], _COMPOUND, meant)

    def _swapped_for(self, name: str, prose: str) -> str:
        """The other name in the one unit that the claim copies."""
        roots = content_roots(prose)
        lines = [f"{u.context} {u.text}" for passage in self._check.passages for u in passage.units]
        near = [line for line in lines if 2 * len(roots & content_roots(line)) >= len(roots) > 2]
        if any(name in _COMPOUND.findall(line) for line in near):
            return ""
        copied = (set(_COMPOUND.findall(line)) for line in near if roots <= content_roots(line))
        others = {other for names in copied for other in names if other not in self._claim}
        return others.pop() if len(others) == 1 else ""

    @cached_property
    def _names_given(self) -> set[str]:
        return set(_COMPOUND.findall(self._text))

    def _has_sibling(self, name: str) -> bool:
        parts = {part for part in _parts(name) if len(part) > 2}
        alike = (other for other in self._names_given if other.isupper() == name.isupper())
        return any(parts.intersection(_parts(other)) for other in alike)

    def _is_unknown(self, name: str) -> bool:
        return not (_OWN_NAME.match(name) or self._has_name(name))

    def _is_own(self, name: str, code: str = "") -> bool:
        """The answer's examples define it, or give it as a value."""
        defines = (
            rf"(?:\b(?:def|class|function|const|let|var|for|as|TABLE) +|[\"']){name}\b|(?m:^\s*){name} = "
        )
        blocks = (block for block in self._check.code if (f := _FENCE.match(block)) and f[2] not in _CONFIGS)
        return any(name in block and re.search(defines, block) for block in (code, *blocks))

    def nearest(self, stray: _Stray) -> Citation | None:
        found = ((source, match) for source in self._sources for match in stray.kind.finditer(source.text))
        rivals = [one for one in islice(found, _MOST_RIVALS) if one[1][0] == (stray.meant or one[1][0])]
        if not rivals:
            return None
        source, match = max(rivals, key=lambda one: fuzz.ratio(stray.words, one[1][0]))
        end = match.start() + len(trimmed(match[0].partition("\\n")[0]))
        return Citation.of(source, match.start(), end, "attributed", fuzz.ratio(stray.words, match[0]) / 100)


def _calls(code: str) -> Iterator[tuple[str, list[re.Match[str]]]]:
    """Each call that has keywords: the last two names of its callee, and those."""
    opened: list[tuple[str | None, list[re.Match[str]]]] = []
    for part in _CALL_PART.finditer(code):
        if not (part["keyword"] or part["closes"]):
            opened.append((part["callee"], []))
        elif opened and part["closes"]:
            callee, keywords = opened.pop()
            if callee and keywords:
                yield callee, keywords
        elif opened and code[max(part.start() - 80, 0) : part.start()].rstrip().endswith(("(", ",")):
            opened[-1][1].append(part)


def _parts(name: str) -> list[str]:
    return [part.lower() for part in re.findall(r"[A-Z]?[a-z\d]+|[A-Z\d]+(?![a-z])", name)]
