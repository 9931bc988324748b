"""Fuzzes alignment and attribution: `python -m benchmarks.fuzz_grounding SECONDS [FIRST_SEED]`.

It prints the seed and the shortest input of each kind of fault, and exits with 1 if there is any.
"""

import random
import sys
import time
import traceback
import unicodedata
from collections.abc import Iterator
from itertools import count, pairwise

import regex

from fullcite import Citation, Source, align
from fullcite.grounding.grounder import Grounder
from fullcite.text.sentences import LONGEST, split_sentences

_PLAIN = "staff receive leave office refunds taxis airport weekly hotels manager approves the of in"
_TRICKY = """
    not no never must may US Iran Iraq can't 25 2.5 1,000 -3 5% $5 €5 3/4/2024 2024-13-45 March e.g.
    twenty five million café İstanbul STRAßE ofﬁce ½ ² ① ٣ ５ ǅ ﷺ ㍿ 年假 二十五 亿 月 。 ， 한국어 휴가
    किसी वर्ष พนักงาน ลาได้ ทำงาน الإجازة отпуск がっこう ｶﾞ
    👩‍👩‍👧 🇩🇪🇫🇷 1️⃣ ❤️ ... … [...] ** ` | # - : ? ! .
    e\u0301 \u0301 \u200b \u200d \u00ad \ufeff \u202e \u0600 \0 [a](http://x.y/(z)) <b> </tr> <tr><th>
"""
PLAIN = _PLAIN.split()
TRICKY = [*_TRICKY.split(), "\u2028", "\x85", "re-\nfunds", '{"a": 1}', "\n|---|\n", "a" * 70]
GAPS = [*" " * 12, *"\n\t\u00a0,", "", "", "  ", "\r\n", "\n\n", ". ", ", ", "\n- ", ":\n- ", "\n# "]
SLOW_SECONDS = 0.5


def text_of(draw: random.Random, words: int) -> str:
    odd = draw.random()
    pieces = (draw.choice(TRICKY if draw.random() < odd else PLAIN) + draw.choice(GAPS) for _ in range(words))
    return "".join(pieces)


def drift(draw: random.Random, quote: str) -> str:
    for _ in range(draw.randrange(3)):
        at = draw.randrange(len(quote) + 1)
        quote = draw.choice(
            [
                quote.upper(),
                unicodedata.normalize(draw.choice(["NFD", "NFKC"]), quote),
                quote[:at] + quote[at + draw.randrange(6) :],
                quote[:at] + draw.choice(TRICKY) + quote[at:],
                f"{quote[:at]} ... {quote[at + 15 :]}",
            ]
        )
    return quote


def faults_of(citations: list[Citation], text: str) -> Iterator[str]:
    edges = {0, *(grapheme.end() for grapheme in regex.finditer(r"\X", text))}
    for citation in citations:
        if citation.snippet != text[citation.start : citation.end] or not citation.snippet.strip():
            yield f"{citation.method}: blank or not verbatim"
        if not 0 <= citation.score <= 1:
            yield f"{citation.method}: score out of range"
        for at in (citation.start, citation.end):
            # A space is never cited, even if a stray mark is attached to it.
            if at not in edges and not any(map(str.isspace, text[at - 1 : at + 1])):
                yield f"{citation.method}: splits a grapheme"
            if regex.fullmatch("[a-z]{2}", text[at - 1 : at + 1]) and "a" * 20 not in text:
                yield f"{citation.method}: splits a word"
    if any(left.end > right.start for left, right in pairwise(citations)):
        yield f"{citations[0].method}: spans overlap or are out of order"


def faults(text: str, quote: str) -> Iterator[str]:
    for rule in ("edit", "jaccard"):
        if found := align(quote, [text], claim=quote[::-1], rule=rule):
            yield from faults_of(found.citations, text)
    for start, end in split_sentences(text)[:2]:
        sentence = text[start:end]
        if (
            regex.fullmatch(r"[a-z]\P{C}*[a-z]\.?", sentence)
            and len(sentence) < LONGEST // 2
            and "-\n" not in text
        ):
            found = align(sentence, [text])
            if not found or found.altered:
                yield "an exact sentence is missed or altered"
    grounder = Grounder([Source(id="1", text=text)])
    yield from faults_of(grounder.attribute(quote, question=quote[::2], strict=len(quote) % 2 == 0), text)
    for citation in grounder.rank("Yes.", question=quote):
        yield from faults_of([citation], text)


def case(seed: int) -> tuple[str, str]:
    draw = random.Random(seed)
    text = text_of(draw, draw.choice([2, 5, 12, 40, 200]))
    start = draw.randrange(len(text))
    return text, drift(draw, text[start : start + draw.choice([5, 20, 80, 400])])


def main(seconds: float, first_seed: int) -> int:
    shortest: dict[str, tuple[int, int, str, str]] = {}
    deadline = time.monotonic() + seconds
    list(faults("Warm up, 年假.", "warm 假"))
    for seed in count(first_seed):
        text, quote = case(seed)
        started = time.process_time()
        try:
            found = list(faults(text, quote))
        except Exception as error:
            found = [f"{type(error).__name__} in {traceback.extract_tb(error.__traceback__)[-1].name}"]
        for fault in found + ["slow"] * (time.process_time() - started > SLOW_SECONDS):
            example = len(text), seed, text, quote
            shortest[fault] = min(shortest.get(fault, example), example)
        if time.monotonic() > deadline:
            break
    print(f"{seed - first_seed + 1} cases, {len(shortest)} kinds of fault")
    for fault, (_, seed, text, quote) in shortest.items():
        print(f"{fault}, seed {seed}: text {text!a:.400}, quote {quote!a:.200}")
    return int(bool(shortest))


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0))
