"""The four formats, as people's tools really write them."""

import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fullcite import InputError, cite
from fullcite.evaluation import evaluate, records
from tests.evaluation.logs import HOTELS, LEAVE, LOG, PASSAGES, row, scores, write
from tests.fakes import WordVerifier

ANSWER = "Staff get 25 days of leave [1]. Parking is free for all."
LINES = [json.dumps(each) for each in LOG]


def read(tmp_path, content, **options):
    path = tmp_path / "log"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return evaluate(path, verifier=WordVerifier(), **options)


@pytest.mark.parametrize(
    "record",
    [
        {
            "id": 1,
            "query": "Q",
            "passages": [{"text": LEAVE, "title": "Leave", "score": "high"}],
            "pred": ANSWER,
        },
        {
            "question": "Q",
            "docs": [{"id": 7, "title": "", "text": LEAVE}],
            "output": [ANSWER],
            "answer": "25",
        },
        {"user_input": "Q", "retrieved_contexts": [LEAVE], "response": ANSWER, "reference": None},
        {"Question": "Q", "Contexts": [LEAVE], "Answer": ANSWER, "Ground Truth": "25 days"},
        {"input": "Q", "context": [{"page_content": LEAVE, "metadata": {}}], "answer": ANSWER},
        json.loads(cite(ANSWER, [LEAVE], verifier=None).model_dump_json()),
        {"answer": "Its own text.", "cited_answer": cite(ANSWER, [LEAVE], verifier=None)},
    ],
)
def test_every_format_gives_the_same_figures(record):
    found = scores(record)
    assert (found["coverage"], found["groundedness"]) == (1 / 2, 1 / 2)


def test_asqa_labels():
    pairs = [{"short_answers": ["five weeks", "25 days"]}, {"short_answers": ["150 EUR"]}]
    record = {"docs": PASSAGES, "output": f"{LEAVE} [1]", "answer": "Other.", "qa_pairs": pairs}
    found = scores(record | {"annotations": [{"long_answer": "Other."}, {"long_answer": LEAVE}]})
    assert (found["answer_recall"], found["answer_rouge_l"]) == (1 / 2, 1)


def test_ragas_labels():
    record = {"retrieved_contexts": [LEAVE, HOTELS], "response": "It is so [2]."}
    assert scores(record | {"reference_contexts": [HOTELS, "Not retrieved."]})["doc_f1"] == pytest.approx(
        2 / 3
    )
    assert scores(record | {"reference_contexts": ["capped at 150"]})["snippet_f1"] == pytest.approx(2 / 3)
    assert scores(record | {"retrieved_context_ids": [5, 9], "reference_context_ids": [9]})["doc_f1"] == 1


def test_labels_that_miss_by_their_spelling_are_not_silent():
    warnings = evaluate(row("It is so [1].", gold_doc_ids=["Leave "]), verifier=WordVerifier()).warnings
    assert ["same ids" in warnings[0], "only in case" in warnings[1]] == [True, True]
    assert scores(row("It is so [2].", evidence=[HOTELS]))["snippet_f1"] == 1
    assert "answer_rouge_l" not in scores(row("It is so.", reference=float("nan")))


def test_gold_labels_may_be_in_a_file_of_their_own(tmp_path):
    labels = [
        {"id": "a", "gold_doc_ids": ["leave", "hotels"]},
        {"question": "Trips?", "gold_doc_ids": ["leave"]},
    ]
    report = evaluate(LOG, verifier=None, gold=write(tmp_path / "gold", labels))
    assert report.estimates["doc_f1"][::3] == (1 / 2, 2)
    with pytest.raises(InputError, match="any gold label"):
        evaluate(LOG, verifier=None, gold=[{"id": "z"}])


COLUMNS = {key: [each[key] for each in LOG] for key in LOG[0]}
FILES = {
    "lines": "\n".join(LINES),
    "nested rows": "\n".join(json.dumps({"data": [], "history": LOG, **each}) for each in LOG),
    "windows": "\ufeff" + "\r\n\r\n".join(LINES) + "\r\n",
    "utf-16": "\n".join(LINES).encode("utf-16"),
    "array": json.dumps(LOG),
    "indented": json.dumps(LOG, indent=4),
    "appended": "\n".join(json.dumps(each, indent=2) for each in LOG),
    "two arrays": json.dumps(LOG[:2]) + "\n" + json.dumps(LOG[2:]),
    "alce": json.dumps(
        {"args": {"data": [1]}, "demos": [{"a": 1}], "data": LOG, "total_cost": 1.25}, indent=4
    ),
    "two wrapped": json.dumps({"data": LOG[:1], "args": {}}) + json.dumps({"data": LOG[1:]}),
    "wrapped": json.dumps({"results": LOG}),
    "columns": json.dumps(COLUMNS),
    "pandas": json.dumps({key: dict(enumerate(column)) for key, column in COLUMNS.items()}),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("chunk", [7, 1 << 18])
def test_every_layout_gives_the_same_report(tmp_path, monkeypatch, name, chunk):
    monkeypatch.setattr(records, "_CHUNK", chunk)
    assert read(tmp_path, FILES[name]).to_dict() == evaluate(LOG, verifier=WordVerifier()).to_dict()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (LINES[1][:40], "cut off"),
        ('{"pred": "x", "passages": [', "cut off"),
        ("{'pred': 'x'}", "double quotes at character 2"),
        ("INFO starting", "not valid JSON"),
        ("[2024-01-01] starting", "not valid JSON"),
        ("[1, 2]", "must be an object"),
        ("null", "must be an object"),
        pytest.param('{"a":' * 400_000, "nested too deeply", id="deep"),
        ('{"query": "Q", "passages": []}', "no answer to score"),
        ('{"docs": [], "answer": "gold", "qa_pairs": [], "annotations": []}', "no answer to score"),
        ('{"pred": "x"}', "no sources"),
        ('{"pred": null, "passages": []}', "must be text"),
        ('{"pred": "x", "passages": "[\'a\', \'b\']"}', "must be a list"),
        ('{"pred": "x", "passages": [{"title": "t"}]}', 'no "text"'),
        ('{"format_version": 2, "text": "x"}', "format version 2"),
        ('{"text": "x", "claims": [{}]}', "is missing"),
        (json.dumps(row("x", answerable="perhaps")), "answerable"),
        (json.dumps(row("x", evidence=[{"doc_id": "leave", "start": 5, "end": 500}])), "5:500"),
    ],
    ids=lambda value: value[:30],
)
@pytest.mark.parametrize("place", [0, 2])
def test_a_bad_row_is_named_and_the_rest_still_run(tmp_path, line, cause, place):
    report = read(tmp_path, "\n".join([*LINES[:place], line, *LINES[place:]]))
    assert len(report) == len(LOG)
    [bad] = report.bad_rows
    assert bad.line == place + 1
    assert cause in bad.cause


@pytest.mark.parametrize("mode", ["r", "rb"])
def test_an_open_file_is_read_and_left_open(tmp_path, mode):
    with write(tmp_path / "log", LOG).open(mode) as file:
        assert len(evaluate(file, verifier=None)) == 4
        assert not file.closed


def test_a_broken_row_of_an_indented_array(tmp_path):
    text = json.dumps({"data": LOG}, indent=2).replace('"Leave and parking?"', "oops")
    report = read(tmp_path, text)
    line = text[: text.index("oops")].count("\n") + 1
    assert len(report) == 3
    assert report.bad_rows == [(line - 1, f"It is not valid JSON: Expecting value at line {line}.")]


@pytest.mark.parametrize("cut", [1, 30])
def test_an_array_that_is_cut_off_says_so(tmp_path, cut):
    report = read(tmp_path, json.dumps(LOG)[:-cut])
    assert len(report) == (4 if cut == 1 else 3)
    assert ["cut off" in bad.cause for bad in report.bad_rows] == [True]


def test_an_encoding_is_never_guessed(tmp_path):
    content = "\n".join([json.dumps(row("It costs 5 € [1]."), ensure_ascii=False), *LINES]).encode("cp1252")
    assert ["--encoding" in bad.cause for bad in read(tmp_path, content).bad_rows] == [True]
    assert len(read(tmp_path, content, encoding="cp1252")) == 5


@settings(max_examples=60)
@example(at=0, lost=0, junk="[")
@example(at=0, lost=0, junk="[{")
@given(st.integers(0, len(LINES[1])), st.integers(0, 20), st.text('{}[]",: \\x1', max_size=4))
def test_damage_to_one_line_costs_no_other(tmp_path_factory, at, lost, junk):
    damaged = LINES[1][:at] + junk + LINES[1][at + lost :]
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_text("\n".join([LINES[0], damaged, *LINES[2:]]))
    with path.open("rb") as file:
        found = [(record.line, record.value) for record in records.read_records(file)]
    assert [each for each in found if each[0] != 2] == [(1, LOG[0]), (3, LOG[2]), (4, LOG[3])]
