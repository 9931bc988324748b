"""Quote alignment against its peers: `python -m benchmarks.alignment DATA_FOLDER`.

The peers are in requirements.txt. Each system starts from plain strings for every quote.
"""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import mean

import cite_right
from langextract.core.data import Extraction
from langextract.core.tokenizer import UnicodeTokenizer
from langextract.resolver import Resolver
from rapidfuzz import fuzz

from benchmarks.common import Row, print_table, read_rows, span_f1, spans_of
from fullcite import align
from fullcite.types.source import Span

Result = tuple[list[Span], bool]
"""The spans found, and whether the quote was reported as altered."""
Place = tuple[int, int] | None


def fullcite(row: Row, rule: str = "edit") -> Result:
    sources = [{"id": doc["id"], "text": doc["text"]} for doc in row["documents"]]
    found = align(row["quote"], sources, row.get("cited_doc_id"), rule=rule)
    return (spans_of(found.citations), found.altered) if found else ([], False)


def rapidfuzz(row: Row, text: str) -> Place:
    found = fuzz.partial_ratio_alignment(row["quote"], text, score_cutoff=80)
    return (found.dest_start, found.dest_end) if found else None


def langextract(row: Row, text: str) -> Place:
    options = {"tokenizer_inst": UnicodeTokenizer()} if row["lang"] == "zh" else {}
    [found] = Resolver().align(
        [Extraction("quote", row["quote"])], text, 0, 0, accept_match_lesser=False, **options
    )
    return (found.char_interval.start_pos, found.char_interval.end_pos) if found.char_interval else None


def citeright(row: Row, text: str) -> Place:
    results = cite_right.align_citations(row["quote"], [text], config=cite_right.CitationConfig(top_k=1))
    cited = [result.citations[0] for result in results if result.status == "supported"]
    return (min(c.char_start for c in cited), max(c.char_end for c in cited)) if cited else None


def paper(row: Row) -> Result:
    """The FullCite paper's released method: the first window of characters with a Jaccard index of 0.7."""
    [text] = [doc["text"] for doc in row["documents"] if doc["id"] == row["cited_doc_id"]]
    quote = row["quote"].lower()
    if (at := text.lower().find(quote)) >= 0:
        return [Span(row["cited_doc_id"], at, at + len(quote))], False
    for start in range(len(text)):
        for end in range(start + 20, min(start + 512, len(text)) + 1):
            ours, theirs = set(quote.split()), set(text[start:end].lower().split())
            if len(ours & theirs) >= 0.7 * len(ours | theirs):
                return [Span(row["cited_doc_id"], start, end)], False
    return [], False


def in_each_document(peer: Callable[[Row, str], Place]) -> Callable[[Row], Result]:
    """Let a peer try the cited document, then the others, as FullCite does."""

    def run(row: Row) -> Result:
        for doc in sorted(row["documents"], key=lambda doc: doc["id"] != row["cited_doc_id"]):
            if place := peer(row, doc["text"]):
                return [Span(doc["id"], place[0], min(place[1], len(doc["text"])))], False
        return [], False

    return run


def is_right(row: Row, spans: list[Span], altered: bool) -> bool:
    match row["kind"]:
        case "absent":
            return not spans
        case "number" | "negation":
            return altered or not spans
        case _:
            return not altered and span_f1(row, spans) >= 0.95


def main(data: Path) -> None:
    systems = {
        "FullCite": fullcite,
        'FullCite, rule="jaccard"': lambda row: fullcite(row, "jaccard"),
        "rapidfuzz": in_each_document(rapidfuzz),
        "cite-right": in_each_document(citeright),
        "langextract": in_each_document(langextract),
        "the paper's aligner": paper,
    }
    real = read_rows(data / "quotes/spectrum.jsonl")
    drifted = read_rows(data / "quotes/drift.jsonl")
    # Imports and pattern compiling happen once in a process, so they are done on other rows first.
    for row in real[:10]:
        for system in [system for system in systems.values() if system is not paper]:
            system(row | {"cited_doc_id": None})
    right = {name: defaultdict(list) for name in systems}
    seconds = {name: [] for name in systems}
    drifted.sort(key=lambda row: row["kind"])
    # The systems take turns on small batches. The paper's is so slow that it gets one quote of each.
    for batch in (drifted[at : at + 20] for at in range(0, len(drifted), 20)):
        for name, system in systems.items():
            for row in batch[:1] if system is paper else batch:
                started = time.process_time()
                result = system(row)
                seconds[name].append(time.process_time() - started)
                right[name][row["kind"]].append(is_right(row, *result))
    table = []
    for name, marks in right.items():
        shares = {kind: float(mean(some)) for kind, some in marks.items()}
        worst = min(shares, key=shares.__getitem__)
        figures = [mean(shares.values()), f"{shares[worst]:.3f} ({worst})", 1000 * mean(seconds[name])]
        table.append([name, len(seconds[name]), *figures])
    print_table(["system", "quotes", "right", "worst kind", "ms per quote"], table)

    outcomes = Counter()
    for row in real:
        spans, altered = fullcite(row)
        outcomes[row["match"], "altered" if altered else "found" if spans else "not found"] += 1
    header = ["real quotes", "found", "altered", "not found"]
    print()
    print_table(
        header, [[kind, *(outcomes[kind, o] for o in header[1:])] for kind in ("exact", "normalised", "none")]
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
