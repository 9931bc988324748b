"""CPU time of the constraint for one cited answer, set-up included, beside llguidance. No model runs."""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import llguidance
import llguidance.hf
import llguidance.numpy
import numpy as np
from transformers import AutoTokenizer

from benchmarks.common import print_table, read_rows
from fullcite import QuoteProcessor, Source, guide
from fullcite.generation.local.grammar import Grammar
from fullcite.generation.local.vocabulary import vocabulary_of
from fullcite.types.model import QuoteConstraint

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
SIZES = ((5, 1000), (10, 4000), (20, 20_000))
ANSWERS = 9


def substring_grammar(sources: dict[int, Source]) -> str:
    """The plain citation grammar, for llguidance."""
    rules = ["start: (PROSE | cite)*", "PROSE: /[^{]+/", f"cite: {' | '.join(f'cite{n}' for n in sources)}"]
    for number, source in sources.items():
        rules.append(f'cite{number}: "{{doc_id: {number}, snippet: " QUOTE{number} "}}"')
        rules.append(f"QUOTE{number}: %regex {json.dumps({'substring_words': source.text})}")
    return llguidance.LLMatcher.grammar_from_lark("\n".join(rules))


def cases(data: Path, count: int, size: int) -> list[tuple[str, list[Source], list[str]]]:
    """A question, sources cut from real passages, and two claims. No case repeats another's texts."""
    rows = [row for row in read_rows(data / "qa" / "clapnq.jsonl") if row["answerable"]]
    passages = dict.fromkeys(document["text"] for row in rows for document in row["documents"])
    filler = " ".join(passages)
    found = []
    for index, row in enumerate(row for row in rows if len(row["evidence"]) >= 2):
        texts = {document["id"]: document["text"] for document in row["documents"]}
        evidence = [texts[span["doc_id"]][span["start"] : span["end"]] for span in row["evidence"][:2]]
        starts = [(index * count + n) * size % (len(filler) - size) + index for n in range(count)]
        parts = [filler[at : at + size] for at in starts]
        parts[1:3] = [
            f"{sentence} {part}"[:size] for sentence, part in zip(evidence, parts[1:3], strict=True)
        ]
        claims = [" ".join(sentence.split()[:18]).rstrip(" .,") + "." for sentence in evidence]
        found.append((row["question"], [Source(id=str(n), text=t) for n, t in enumerate(parts, 1)], claims))
    return found[: ANSWERS + 1]


class Contest:
    """Each method follows the same answer, with logits that favour its next token."""

    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(MODEL)
        self.vocabulary = vocabulary_of(self.tokenizer)
        self.peer_tokenizer = llguidance.hf.from_tokenizer(self.tokenizer)
        self.stop = self.tokenizer.eos_token_id
        self.logits = -np.random.default_rng(0).exponential(3, len(self.tokenizer)).astype(np.float32) - 10
        # A real model has runners-up, which a logits processor must consider too.
        self.logits[self.tokenizer.encode(", the and of in a to.")] = -3

    def favouring(self, token: int) -> Any:
        logits = self.logits.copy()
        logits[token] = 0
        return logits

    def guided(self, constraint: QuoteConstraint, prose: list[int]) -> tuple[list[int], list[int]]:
        """The tokens wanted and those written, when each claim takes its best evidence."""
        state, wanted, reply = Grammar.of(self.vocabulary, {self.stop}, constraint).start(512), [], []
        for token in prose:
            while True:
                wanted.append(state.ahead[0] if state.marker else token)
                forced = state.forced
                state = state.choose(self.favouring(wanted[-1])) if forced is None else state.advance(forced)
                reply.append(state.token)
                if state.resume is None:
                    break
        return wanted, reply

    def plain(self, constraint: QuoteConstraint, reply: list[int]) -> None:
        state = Grammar.of(self.vocabulary, {self.stop}, constraint).start(512)
        for token in reply:
            forced = state.forced
            state = state.choose(self.favouring(token)) if forced is None else state.advance(forced)

    def processor(self, constraint: QuoteConstraint, wanted: list[int], reply: list[int]) -> None:
        masks = QuoteProcessor(self.tokenizer, constraint, tensor_library_name="numpy")
        tokens = np.array([0, *reply])
        for at, token in enumerate(reply):
            assert masks(tokens[: at + 1], self.favouring(wanted[at])).argmax() == token

    def peer(self, sources: dict[int, Source], reply: list[int]) -> None:
        matcher = llguidance.LLMatcher(self.peer_tokenizer, substring_grammar(sources), log_level=0)
        mask = llguidance.numpy.allocate_token_bitmask(1, self.peer_tokenizer.vocab_size)
        for token in reply:
            # The mask is computed but not applied, which favours the peer.
            llguidance.numpy.fill_next_token_bitmask(matcher, mask)
            if not matcher.consume_token(token):
                raise OverflowError(matcher.get_error())


def milliseconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return (time.process_time() - began) * 1000


def measure(contest: Contest, question: str, sources: list[Source], claims: list[str]) -> dict[str, float]:
    def fresh(run: int) -> list[Source]:
        # Each run gets texts that no cache has seen.
        return [source.model_copy(update={"text": source.text + " " * run}) for source in sources]

    numbered = dict(enumerate(sources, 1))
    prose = [*contest.tokenizer.encode(" ".join(claims)), contest.stop]
    began = time.process_time()
    wanted, reply = contest.guided(guide(sources, question), prose)
    times = {"guided": (time.process_time() - began) * 1000}
    times["set-up"] = milliseconds(lambda: guide(fresh(1), question).rank(claims[0], []))
    times["plain"] = milliseconds(lambda: contest.plain(QuoteConstraint(numbered), reply))
    times["processor"] = milliseconds(lambda: contest.processor(guide(fresh(2), question), wanted, reply))
    own_tokens = [*contest.tokenizer.encode(contest.vocabulary.read(reply).decode()), contest.stop]
    try:
        times["llguidance"] = milliseconds(lambda: contest.peer(numbered, own_tokens))
    except OverflowError:
        times["llguidance"] = float("nan")
    return times | {"tokens": len(reply)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data

    contest, table = Contest(), []
    for count, size in SIZES:
        # The first case only warms up.
        runs = [measure(contest, *case) for case in cases(data, count, size)][1:]
        peer = [run["llguidance"] for run in runs if not np.isnan(run["llguidance"])]
        ours = [
            f"{median(run[name] for run in runs):.1f}" for name in ("guided", "set-up", "plain", "processor")
        ]
        refused = f" (refuses {len(runs) - len(peer)} of {len(runs)})" * (len(peer) < len(runs))
        peer_time = f"{median(peer):.1f}" if peer else ""
        table.append(
            [
                f"{count} × {size // 1000} kB",
                median(run["tokens"] for run in runs),
                peer_time + refused,
                *ours,
            ]
        )
    header = [
        "sources",
        "tokens",
        "llguidance, ms",
        "guided, ms",
        "of which set-up",
        "plain, ms",
        "QuoteProcessor, ms",
    ]
    print_table(header, table)


if __name__ == "__main__":
    main()
