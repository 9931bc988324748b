"""What the guided grammar does to a real model's answers: evidence, position bias, correctness, tokens."""

import argparse
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import mean

from benchmarks.common import Row, document_f1, print_table, read_rows, sources_of, span_f1, spans_of
from benchmarks.constraint_cost import MODEL, Contest
from benchmarks.questions import Cache, share
from benchmarks.strategies import Remembering
from fullcite import Chunk, CitedAnswer, Citer, LocalModel, Request
from fullcite.generation.prompt import Conversation, show_source
from fullcite.grounding.grounder import Grounder
from fullcite.text.words import content_words
from fullcite.types.source import Span

Results = list[tuple[Row, CitedAnswer]]


class Altered:
    """A model with another `generate`."""

    def __init__(self, model: Remembering, generate: Callable[[Request], Iterator[Chunk]]) -> None:
        self.info, self._generate = model.info, generate

    def generate(self, request: Request):
        return self._generate(request)

    def agenerate(self, request: Request):
        raise NotImplementedError


def ask(model: Remembering | Altered, row: Row) -> CitedAnswer:
    return Citer(model, verifier=None, max_attempts=1).answer(row["question"], sources_of(row))


def uncited(model: Remembering, row: Row) -> str:
    """The same task and sources, with no grammar and no evidence chosen beforehand."""
    shown = [show_source(n, source, None, labelled=False) for n, source in enumerate(sources_of(row), 1)]
    request = Request(Conversation(row["question"]).messages(shown, "prose"))
    return "".join(chunk.text for chunk in model.generate(request))


def best_overlap(row: Row, answer: CitedAnswer) -> list[Span]:
    """For each claim, the sentence that has the most words of it and of the question."""
    texts = {source.id: source.text for source in sources_of(row)}
    sentences = Grounder(sources_of(row)).sentences
    words = {span: set(content_words(texts[span.doc_id][span.start : span.end])) for span in sentences}
    claims = [claim for claim in (*answer.claims, *answer.dropped) if claim.status != "not_needed"]
    wanted = [set(content_words(f"{row['question']} {claim.text}")) for claim in claims]
    return [max(sentences, key=lambda span: len(words[span] & each)) for each in wanted]


def is_correct(row: Row, text: str) -> bool:
    return any(answer.lower() in text.lower() for answer in row["answers"])


def first_two(row: Row, doc_ids: list[str]) -> list[bool]:
    return [doc_id in [document["id"] for document in row["documents"][:2]] for doc_id in doc_ids]


def report_evidence(results: Results) -> None:
    table = []
    right = [(row, spans_of(answer.citations)) for row, answer in results if is_correct(row, answer.text)]
    for name, cited in {
        "guided grammar": [(row, spans_of(answer.citations)) for row, answer in results],
        f"guided grammar, the {len(right)} correct answers": right,
        "best overlapping sentence": [(row, best_overlap(row, answer)) for row, answer in results],
    }.items():
        early = [flag for row, spans in cited for flag in first_two(row, [span.doc_id for span in spans])]
        table.append(
            [name, *(mean(f1(*each) for each in cited) for f1 in (document_f1, span_f1)), share(early)]
        )
    gold = [flag for row, _ in results for flag in first_two(row, row["gold_doc_ids"])]
    table.append(["gold", "", "", share(gold)])
    print_table(["evidence", "document F1", "span F1", "in the first two documents"], table)


def report_correctness(rows: list[Row], runs: dict[str, list[str]]) -> None:
    table = [[name, share(list(map(is_correct, rows, texts, strict=True)))] for name, texts in runs.items()]
    print_table(["run", "has the gold answer"], table)


def report_tokens(results: Results, count: Callable[[str], int]) -> None:
    """The same claims and evidence, as each strategy would have the model write them."""
    totals = {"posthoc": 0, "pointer, as [s12]": 0, "pointer, as JSON": 0}
    for row, answer in results:
        if not answer.citations:
            continue
        numbers = {source.id: number for number, source in enumerate(answer.sources, 1)}
        sentences = Grounder(sources_of(row)).sentences
        quotes, pointers, entries = [], [], []
        for claim in answer.claims:
            labels = [
                label
                for label, (doc_id, start, end) in enumerate(sentences, 1)
                if any(c.doc_id == doc_id and c.start < end and start < c.end for c in claim.citations)
            ]
            quotes += [claim.text]
            quotes += [f"{{doc_id: {numbers[c.doc_id]}, snippet: {c.snippet}}}" for c in claim.citations]
            pointers += [claim.text, *(f"[s{label}]" for label in labels)]
            entries.append({"text": claim.text, "cites": labels})
        texts = " ".join(quotes), " ".join(pointers), json.dumps({"sentences": entries}, ensure_ascii=False)
        for name, text in zip(totals, texts, strict=True):
            totals[name] += count(text)
    print_table(["form", "tokens", "share"], ([k, n, n / totals["posthoc"]] for k, n in totals.items()))


def report_yes_no(model: Remembering, data: Path, sample: int) -> None:
    contest, table = Contest(), []

    def saying(word: str) -> Altered:
        prose = [*contest.tokenizer.encode(f"{word.title()}."), contest.stop]
        written = lambda request: contest.vocabulary.read(contest.guided(request.constraint, prose)[1])  # noqa: E731
        return Altered(model, lambda request: iter([Chunk(written(request).decode())]))

    for file in ("bioasq", "pubmedqa"):
        rows = [
            row for row in read_rows(data / "qa" / f"{file}.jsonl") if row["answers"][:1] in (["yes"], ["no"])
        ]
        for name, results in {
            "the model": [(row, ask(model, row)) for row in rows[:sample]],
            'a bare "Yes." or "No."': [(row, ask(saying(row["answers"][0]), row)) for row in rows],
        }.items():
            given = [(row, answer) for row, answer in results if not answer.refusal]
            polar = [c for _, a in given for c in a.claims if re.match(r"(?i)(?:yes|no)\b", c.text)]
            in_gold = [any(c.doc_id in row["gold_doc_ids"] for c in a.citations) for row, a in given]
            cited = share([bool(answer.citations) for _, answer in given])
            table.append(
                [
                    file,
                    name,
                    len(results) - len(given),
                    cited,
                    share([bool(c.citations) for c in polar]),
                    share(in_gold),
                ]
            )
    print_table(
        ["file", "answers of", "refused", "cited", "its yes or no cited", "cites a gold document"], table
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=90, help="of xquad_en")
    parser.add_argument("--uncited", type=int, default=60, help="how many of them are also answered uncited")
    parser.add_argument("--yes-no", type=int, default=8, help="rows of bioasq, and of pubmedqa")
    parser.add_argument("--cache", type=Path, help="keeps the replies, so that a stopped run carries on")
    arguments = parser.parse_args()

    model = Remembering(LocalModel(MODEL, max_tokens=160), Cache(arguments.cache))
    without_grammar = Altered(model, lambda request: model.generate(replace(request, constraint=None)))
    rows = read_rows(arguments.data / "qa" / "xquad_en.jsonl")[: arguments.rows]
    results, runs = [], {"uncited": [], "uncited, evidence chosen first": [], "guided": []}
    for row in rows[: arguments.uncited]:
        # One row's three prompts start alike, so they are read once.
        results.append((row, ask(model, row)))
        runs["guided"].append(results[-1][1].text)
        runs["uncited, evidence chosen first"].append(ask(without_grammar, row).raw_output)
        runs["uncited"].append(uncited(model, row))
    results += [(row, ask(model, row)) for row in rows[arguments.uncited :]]
    report_evidence(results)
    report_correctness(rows[: arguments.uncited], runs)
    report_tokens(results, model.info.count_tokens)
    report_yes_no(model, arguments.data, arguments.yes_no)


if __name__ == "__main__":
    main()
