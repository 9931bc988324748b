"""Fuzzes the answer parser, and `cite` behind it.

    python -m benchmarks.fuzz_parser [--seconds 600] [--seed 0]

It prints each output that raises, loses prose, or parses differently when it is cut into chunks.
"""

import argparse
import random
import re
import time
from collections import Counter

from fullcite import Source, cite
from fullcite.parsing.names import SourceNames
from fullcite.parsing.parser import AnswerParser, Draft, Restart
from fullcite.types.source import Span

SOURCES = [
    Source(id="leave", title="a.pdf", text="Staff get 25 days of leave. 年假为二十五天。"),
    Source(id="fees", text='Fee is $5* {net} "gross". Rates rose.[13] See {doc_id: 9, snippet: x}.'),
]
PIECES = [
    *"[]{}()<>【】*_`|#-:;,.!?\"'\\$^ \n\t\r\0\u00a0\u2028\ud800。😀é12",
    *("\n\n", "\r\n", "```", "~~~", "**", "- ", "1. ", "> ", "    ", "|---|", "## ", ". ", "e.g. ", "no. 7"),
    *("[1]", "[2]", "[1, 2]", "[1-2]", "[s1]", "[^1]", "[[1]](x)", "(ID: 1)", "[Source 1]", "[unsupported]"),
    *("{doc_id: 1, snippet: ", "{doc_id: 2", '{"doc_id": 1, "snippet": "', '[doc:1 snippet:"', '"]', '"}'),
    *("<think>", "</think>", "Sources:", "References", "a.pdf", "Yes", "Hello!", "Staff get 25 days", "rows"),
    *("<sup>", "</sup>", "¹", "[Source: ", ", p. 3", "5 p.m. ", "EDT", "a b c d e,\n"),
    *(
        "According to ",
        "Press ",
        " and ",
        " says ",
        " to ",
        "(see ",
        "(leave",
        "(fees)",
        "[leave]",
        "%",
        "\\(",
        "\\)",
    ),
    *("[cite: 1]", "[cite_start]", '<cite index="0-1">', "</cite>", "\ue200cite\ue202turn0file0", "\ue201"),
    *("<answer_part><text>", "</text><sources><source>1</source></sources></answer_part>", "</answer>"),
    *("[THINK]", "[/THINK]", "<|channel|>analysis<|message|>", "<|channel|>final<|message|>", "<|end|>"),
    *("analysis", "assistantfinal", "#page=3", "[1]: ", "https://a.b", "(b(c))"),
    *(source.text for source in SOURCES),
]


def parse(chunks: list[str], pointers: bool, cut_off: bool | None) -> tuple[str, list[Draft], bool]:
    sentences = [Span("leave", 0, 27)] if pointers else None
    parser = AnswerParser(SourceNames(SOURCES, prompted=True, sentences=sentences))
    prose, drafts = "", []
    for part in [part for chunk in chunks for part in parser.feed(chunk)] + parser.close(cut_off):
        if isinstance(part, Restart):
            prose, drafts = "", []
        elif isinstance(part, str):
            prose += part
        else:
            drafts.append(part)
    return prose, drafts, parser.truncated


def fault(raw: str, chance: random.Random) -> str | None:
    settings = chance.random() < 0.3, chance.choice([None, False, True])
    cuts = sorted(chance.sample(range(len(raw)), chance.randint(0, len(raw))))
    prose, drafts, truncated = parse([raw], *settings)
    chunks = [raw[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    if parse(chunks, *settings) != (prose, drafts, truncated):
        return f"depends on the chunks {chunks!a}"
    if any(prose[d.segment.start : d.segment.end] != d.segment.text for d in drafts):
        return "a claim's offsets are wrong"
    if not re.search(r"[\[{(【<¹\ue200]|Sources|References|analysis", raw) and prose.split() != raw.split():
        return "prose was lost"
    if chance.random() < 0.1:
        answer = cite(raw, SOURCES, verifier=None)
        answer.to_markdown(), answer.to_inline(), answer.to_html(), answer.model_dump_json()
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance, end, runs, faults = (
        random.Random(options.seed),
        time.process_time() + options.seconds,
        0,
        Counter(),
    )
    while time.process_time() < end:
        raw, runs = "".join(chance.choices(PIECES, k=chance.randint(1, 14))), runs + 1
        try:
            found = fault(raw, chance)
        except Exception as error:
            found = ascii(error)
        if found:
            faults[found[:20]] += 1
            if faults[found[:20]] <= 8:
                print(f"{raw!a}: {found:.300}", flush=True)
    print(f"{runs} outputs; faults: {dict(faults)}")
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
