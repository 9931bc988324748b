"""What the servers' grammar engines spend on the quote grammar, beside their own substring operator.

Usage: python -m benchmarks.server_grammar DATA_FOLDER
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from time import process_time
from typing import Any

import llguidance.hf
import xgrammar
from transformers import AutoTokenizer

from benchmarks.common import print_table, read_rows
from fullcite.generation.servers.grammar import quote_grammar

SIZES = ((5, 1_000), (10, 4_000), (20, 20_000))


def substring_grammar(texts: dict[int, str]) -> str:
    """The only form of the substring operator that both engines take."""
    markers = " | ".join(f'"{number}, snippet: " Q{number}' for number in texts)
    rules = ["start: ANSWER", f'ANSWER: /[^{{]*/ ("{{doc_id: " ({markers}) "}}" /[^{{]*/)*']
    for number, text in texts.items():
        chunks = re.findall(r"\S+|\s+", text)
        rules.append(f"Q{number}: %regex {json.dumps({'substring_chunks': chunks})}")
    return "\n".join(rules)


def measure(corpus: str, tokenizer: Any) -> Iterator[list[object]]:
    vocabulary = llguidance.hf.from_tokenizer(tokenizer)
    info = xgrammar.TokenizerInfo.from_huggingface(tokenizer)
    compiler = xgrammar.GrammarCompiler(info, max_threads=1, cache_enabled=False)
    for count, size in SIZES:
        texts = {n + 1: corpus[n * size : (n + 1) * size] for n in range(count)}
        for name, build in (("FullCite", quote_grammar), ("substring_chunks", substring_grammar)):
            start = process_time()
            grammar = build(texts)
            built = process_time()
            matcher = llguidance.LLMatcher(
                vocabulary, llguidance.grammar_from("grammar", grammar), log_level=0
            )
            matched = process_time()
            row: list[object] = [f"{count} of {size // 1000} kB", name, built - start]
            if matcher.is_error():
                # xgrammar has no such limit, and would take minutes and many gigabytes.
                yield [*row, "refused", "not run", "not run"]
                continue
            parsed = xgrammar.Grammar.from_ebnf if build is quote_grammar else xgrammar.Grammar.from_lark
            compiled = compiler.compile_grammar(parsed(grammar))
            yield [*row, matched - built, process_time() - matched, compiled.memory_size_bytes // 10**6]


def main(data: Path) -> None:
    rows = read_rows(data / "qa" / "clapnq.jsonl") + read_rows(data / "qa" / "bioasq.jsonl")
    corpus = "\n".join(dict.fromkeys(document["text"] for row in rows for document in row["documents"]))
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    header = ["sources", "grammar", "build, s", "llguidance, s", "xgrammar, s", "xgrammar, MB"]
    print_table(header, measure(corpus, tokenizer))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
