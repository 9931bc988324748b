"""Attribution against its peers: `python -m benchmarks.attribution DATA_FOLDER [PART] [EVERY]`.

PART is one of the functions in `PARTS`; the default, "lexical", runs no model.
EVERY=5 keeps every fifth row.
The peers are in requirements.txt.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.common import (
    Row,
    document_f1,
    gold_choices,
    print_table,
    read_rows,
    sources_of,
    span_f1,
    spans_of,
)
from fullcite import cite
from fullcite.text.sentences import split_sentences
from fullcite.types.source import Span

FILES = ("clapnq", "quotesum", "spectrum", "wice")
LANGUAGES = ("xquad_en", "xquad_de", "xquad_ru", "xquad_ar", "xquad_zh", "cmrc2018")
WARM_UP = {
    "claim": "The café lends its 2 bikes to any guest.",
    "question": None,
    "documents": [{"id": "1", "text": "The café has three bikes. Guests can borrow them."}],
}
System = Callable[[Row], list[Span]]


def fullcite(row: Row, **options: Any) -> list[Span]:
    return spans_of(cite(row["claim"], sources_of(row), row["question"], **options).citations)


def citeright(row: Row, **options: Any) -> list[Span]:
    import cite_right

    documents = [cite_right.SourceDocument(id=doc["id"], text=doc["text"]) for doc in row["documents"]]
    results = cite_right.align_citations(
        row["claim"], documents, config=cite_right.CitationConfig(top_k=1), **options
    )
    return [Span(c.source_id, c.char_start, c.char_end) for result in results for c in result.citations]


def best_bm25_sentence(row: Row) -> list[Span]:
    import bm25s
    import Stemmer

    tokenise = partial(
        bm25s.tokenize, stemmer=Stemmer.Stemmer("english"), show_progress=False, return_ids=False
    )
    texts = {doc["id"]: doc["text"] for doc in row["documents"]}
    spans = [Span(name, *span) for name, text in texts.items() for span in split_sentences(text)]
    index = bm25s.BM25()
    index.index(tokenise([texts[name][start:end] for name, start, end in spans]), show_progress=False)
    claims = tokenise([row["claim"][start:end] for start, end in split_sentences(row["claim"])])
    return [spans[index.get_scores(words).argmax()] for words in claims if words]


def compare(systems: dict[str, System], files: dict[str, list[Row]]) -> None:
    """The systems take turns on each row, and see it once."""
    results = {name: defaultdict(list) for name in systems}
    seconds = dict.fromkeys(systems, 0.0)
    for system in systems.values():
        system(WARM_UP)  # Imports and models load here.
    for file, rows in files.items():
        for row in rows:
            for name, system in systems.items():
                started = time.process_time()
                results[name][file].append(system(row))
                seconds[name] += time.process_time() - started
    count, table = sum(map(len, files.values())), []
    for name, cited in results.items():
        scores = [mean(map(span_f1, rows, cited[file], strict=True)) for file, rows in files.items()]
        documents = mean(
            mean(map(document_f1, rows, cited[file], strict=True)) for file, rows in files.items()
        )
        table.append([name, *scores, mean(scores), documents, count, 1000 * seconds[name] / count])
    print_table(["span F1", *files, "mean", "document F1", "rows", "ms per row"], table)


def claims(data: Path, every: int) -> dict[str, list[Row]]:
    return {file: read_rows(data / f"attribution/{file}.jsonl")[::every] for file in FILES}


def questions(data: Path, file: str, every: int) -> list[Row]:
    """Rows whose claim is the question, as a statement, followed by the answer."""
    return [
        row | {"claim": f"{row['question'].strip().rstrip('?？؟.。')} {row['answers'][0]}", "question": None}
        for row in read_rows(data / f"qa/{file}.jsonl")[::every]
    ]


def lexical(data: Path, every: int) -> None:
    systems = {
        "FullCite": partial(fullcite, verifier=None),
        "cite-right": citeright,
        "BM25": best_bm25_sentence,
    }
    compare(systems, claims(data, every))


def defaults(data: Path, every: int) -> None:
    systems = {"FullCite, no model": partial(fullcite, verifier=None), "FullCite, defaults": fullcite}
    compare(systems, claims(data, every))


def languages(data: Path, every: int) -> None:
    systems = {"FullCite": partial(fullcite, verifier=None), "cite-right": citeright}
    compare(systems, {file: questions(data, file, every) for file in LANGUAGES})


def no_evidence(data: Path, every: int) -> None:
    """How often a claim is cited though the documents with its evidence have been taken away."""
    rows = [
        row | {"documents": [doc for doc in row["documents"] if doc["id"] not in gold]}
        for rows in claims(data, every).values()
        for row in rows
        for gold in [{span.doc_id for choice in gold_choices(row) for span in choice}]
    ]
    rows = [row for row in rows if row["documents"]]
    systems = {"FullCite": partial(fullcite, verifier=None), "cite-right": citeright}
    shares = [[name, len(rows), float(mean(bool(run(row)) for row in rows))] for name, run in systems.items()]
    print_table(["system", "rows", "cited"], shares)


PARTS = {part.__name__: part for part in (lexical, defaults, languages, no_evidence)}

if __name__ == "__main__":
    folder, part, every = [*sys.argv[1:], *["lexical", "1"][len(sys.argv) - 2 :]]
    PARTS[part](Path(folder), int(every))
