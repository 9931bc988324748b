"""The quote grammar for model servers, in the plain GBNF that all their engines read.

Each word of a source is a rule that either closes the marker or goes on to the next word, and
a quote starts at any of them. The engines' own substring operator is no use here: it admits an
empty quote, llama.cpp lacks it, and xgrammar needs far more time and memory for it.
"""

from collections.abc import Mapping

import regex

MAX_WORDS = 8_000
MAX_CHARACTERS = 50_000
"""What one grammar spells out, over all sources. A server compiles it anew for each request."""

_RUN = 200
"""After this many words, a quote must end with its sentence: engines recurse along the chain."""

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTERS = rf"[\w--[{_UNSPACED}]]+"
# "3.5" and "can't" are one word each, since half of either would say something else.
_WORD = rf"(?V1)({_LETTERS}(?:[.,'’]{_LETTERS})*|[^\s\p{{Cc}}\p{{Cs}}]\p{{M}}*)(\s*)"

# A literal stays on one line. The form \u00XX is avoided: llguidance's converter drops the zeros.
_ESCAPES = {ord(c): c.encode("unicode_escape").decode() for c in "\\\t\n\v\f\r\x85\u2028\u2029"}
_ESCAPES[ord('"')] = '\\"'

# Outside code and reasoning, `{doc_id` can only open a marker. No text may match two ways,
# or a closing backtick could pass for an opening one and free the rest of the answer.
_PROSE = r"""
text ::= [^{`]*
brace-doc ::= ([^{`_] text | "_" ([^{`i] text | "i" ([^{`d] text)?)?)?
brace ::= "{" ([^{`d] text | "d" ([^{`o] text | "o" ([^{`c] text | "c" brace-doc)?)?)?
single ::= "`" [^`\n]+
double ::= "``" [^`\n] ([^`\n] | "`" [^`\n])*
fence ::= "```" ([^`] | "`" [^`] | "``" [^`])*
code ::= single [`\n] | double ("``" | "\n" | "`\n") | fence "```" | "`\n" | "``\n"
unclosed ::= single | double "`"? | fence ("`" | "``")? | "`" | "``"
angle-th ::= ([^<i] [^<]* | "i" ([^<n] [^<]* | "n" ([^<k] [^<]* | "k" ([^<>] [^<]*)?)?)?)?
angle ::= "<" ([^</] [^<]* | "/" ([^<t] [^<]* | "t" ([^<h] [^<]* | "h" angle-th)?)?)?
thought ::= [ \n]* "<think>" [^<]* angle* "</think>"
"""


def quote_grammar(texts: Mapping[int, str]) -> str:
    """Free prose in which `{doc_id: N, snippet: …}` holds one or more words of `texts[N]`.

    Sources are spelled out in order while they fit the limits above. One that does not fit can
    still be cited, with a quote that only the later check against the source constrains.
    """
    rules: list[str] = []
    choices: list[str] = []
    words_left, characters_left = MAX_WORDS, MAX_CHARACTERS
    for number, text in texts.items():
        words = list(regex.finditer(_WORD, text)) if len(text) <= characters_left else None
        if words is None or len(words) > words_left:
            choices.append(rf'"{number}, snippet: " [^}} \t\r\n] [^}}]* "}}"')
        elif words:
            words_left -= len(words)
            characters_left -= len(text)
            rules += _source_rules(f"s{number}", words)
            choices.append(f'"{number}, snippet: " s{number}')
    marker = ""
    if choices:
        rules.append(f'marker ::= "{{doc_id: " ({" | ".join(choices)})')
        marker = " | marker text"
    # As one rule below the root, the answer is a single lexeme to llguidance. Otherwise its greedy
    # lexer would decide whether a "}" that the source has too ends the quote.
    rules += [f"answer ::= thought? text (brace | code text{marker})* unclosed?", "root ::= answer"]
    return _PROSE.lstrip() + "\n".join(rules) + "\n"


def _source_rules(name: str, words: list[regex.Match[str]]) -> list[str]:
    rules = []
    runs = _runs(words)
    for r, run in enumerate(runs):
        # Last word first: llguidance's converter is quadratic in rules used before their definition.
        ending = '"}"'
        for i in reversed(range(len(run))):
            rules.append(f"{name}r{r}w{i} ::= {_literal(run[i][1])} {ending}")
            gap = run[i - 1][2]
            ending = f'("}}" | {_literal(gap) + " " if gap else ""}{name}r{r}w{i})'
        rules.append(f"{name}r{r} ::= " + " | ".join(f"{name}r{r}w{i}" for i in range(len(run))))
    rules.append(f"{name} ::= " + " | ".join(f"{name}r{r}" for r in range(len(runs))))
    return rules


def _runs(words: list[regex.Match[str]]) -> list[list[regex.Match[str]]]:
    """The stretches of words that one quote can lie in."""
    runs = [[words[0]]]
    for word in words[1:]:
        run = runs[-1]
        last = run[-1]
        sentence_ended = last[1] in "。！？" or (last[1] in ".!?" and last[2]) or "\n" in last[2]
        # The words skip control characters, which not every engine can match.
        if last.end() != word.start() or len(run) >= (_RUN if sentence_ended else 2 * _RUN):
            runs.append([word])
        else:
            run.append(word)
    return runs


def _literal(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'
