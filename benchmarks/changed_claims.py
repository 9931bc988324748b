"""Real sentences, unchanged and with one word changed: `python -m benchmarks.changed_claims DATA_FOLDER`.

The labels are rule-made. The word lists here are kept apart from the product's lexicon.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.common import Row, print_table, read_rows, sources_of
from fullcite import verify
from fullcite.text.sentences import split_sentences
from fullcite.types.answer import Status

FILES = ("xquad_en", "squad2", "clapnq", "bioasq", "pubmedqa", "expertqa")
SPELLED = {"2": "two", "3": "three", "5": "five", "10": "ten", "12": "twelve", "20": "twenty"}
SPELLED |= {"25": "twenty-five", "30": "thirty", "40": "forty", "50": "fifty", "100": "one hundred"}
MONTH = "January|February|March|April|May|June|July|August|September|October|November|December"
MODALS = {"may": "must", "can": "must", "might": "will", "could": "must", "must": "may", "should": "may"}
MODALS |= {"will": "might"}
OPPOSITES = """increase decrease, increased decreased, increases decreases, higher lower, more less,
    before after, most least, above below, largest smallest, earlier later, north south,
    rose fell, positive negative, better worse, longer shorter, strong weak, major minor,
    upper lower, improved worsened, often rarely"""
DIRECTIONS = {pair[n]: pair[1 - n] for pair in map(str.split, OPPOSITES.split(",")) for n in (0, 1)}
NAMES = ("Norway", "Okafor", "Lisbon", "Henderson", "Toyota", "Marlowe", "Peru")
NAME = rf"(?<=[a-z,] )(?!{MONTH})[A-Z][a-z]{{3,}}\b"


def swap(pattern: str, change: Callable[[re.Match[str]], str], text: str, rng: random.Random) -> str | None:
    found = list(re.finditer(pattern, text))
    if not found:
        return None
    match = rng.choice(found)
    return text[: match.start()] + change(match) + text[match.end() :]


def variants(sentence: str, document: str, rng: random.Random) -> Iterator[tuple[str, str | None]]:
    def listed(table: dict[str, str]) -> str | None:
        return swap(rf"(?<= )(?:{'|'.join(table)})(?= )", lambda m: table[m[0]], sentence, rng)

    # A name from the same document is harder to notice than a stranger.
    names = [name for name in re.findall(NAME, document) if name not in sentence] or NAMES
    date = swap(rf"({MONTH}) (\d\d?), (\d{{4}})", lambda m: f"{m[2]} {m[1]} {m[3]}", sentence, rng)
    yield "unchanged", sentence
    yield "respelled", date or listed(SPELLED)
    yield "number", swap(r"(?<= )\d+\b", lambda m: str(int(m[0]) + rng.choice((1, 2, 7, 20))), sentence, rng)
    yield "name", swap(NAME, lambda _: rng.choice(names), sentence, rng)
    dropped = swap(r" (?:not|never)(?= (?!only))", lambda _: "", sentence, rng)
    yield "negation", dropped or swap(r" (?:is|are|was|were)(?= )", lambda m: f"{m[0]} not", sentence, rng)
    yield "modal", listed(MODALS)
    yield "direction", listed(DIRECTIONS)


def changed_claims(data: Path, per_kind: int, seed: int) -> list[tuple[str, str, Row]]:
    """Kind, claim, and the row whose five documents are the sources."""
    rng = random.Random(seed)
    files = [read_rows(data / "qa" / f"{name}.jsonl") for name in FILES]
    claims: dict[str, tuple[str, str, Row]] = {}
    counts: Counter[str] = Counter()
    for _ in range(200 * per_kind):
        row = rng.choice(rng.choice(files))
        text = rng.choice(row["documents"])["text"]
        start, end = rng.choice(split_sentences(text))
        sentence = text[start:end]
        if 8 <= len(sentence.split()) <= 40 and sentence[0].isupper() and sentence.endswith("."):
            for kind, claim in variants(sentence, text, rng):
                if claim and claim not in claims and counts[kind] < per_kind:
                    counts[kind] += 1
                    claims[claim] = (kind, claim, row)
    return list(claims.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--per-kind", type=int, default=100)
    parser.add_argument("--seed", type=int, default=3)
    parser.add_argument("--verifier", default="nli", help='"nli", a hub name, or "none"')
    options = parser.parse_args()
    verifier = None if options.verifier == "none" else options.verifier
    counts: dict[str, Counter[Status]] = {}
    for kind, claim, row in changed_claims(options.data, options.per_kind, options.seed):
        counts.setdefault(kind, Counter())[verify(claim, sources_of(row), verifier).status] += 1
    statuses = list(Status)[:5]
    print_table(["claim", *statuses], ([kind, *(row[s] for s in statuses)] for kind, row in counts.items()))


if __name__ == "__main__":
    main()
