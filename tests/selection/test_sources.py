import copy
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum
from pathlib import PurePosixPath

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fullcite.selection.sources import prepare_sources, source_from
from fullcite.types.answer import CitedAnswer
from fullcite.types.errors import InputError
from fullcite.types.source import Source


def ids(items):
    return [(source.id, source.original_id) for source in prepare_sources(items)]


def round_trips(sources):
    answer = CitedAnswer(text="", sources=sources)
    return CitedAnswer.model_validate_json(answer.model_dump_json()) == answer


def test_a_source_without_an_id_gets_its_position():
    assert ids(["a", {"text": "b", "id": None}, Source(text="c")]) == [("1", None), ("2", None), ("3", None)]


def test_a_repeated_id_is_made_unique_and_kept():
    given_ids = ["a, [b] c", "a, [b] c", "a, [b] c#2"]
    assert ids([{"id": name, "text": "x"} for name in given_ids]) == [
        ("a, [b] c", None),
        ("a, [b] c#3", "a, [b] c"),
        ("a, [b] c#2", None),
    ]


def test_the_callers_id_wins_over_a_position():
    assert ids(["a", {"id": 1, "text": "b"}]) == [("1#2", None), ("1", None)]


@given(st.lists(st.sampled_from(["", "1", "2", "a", "a#2", "1#2"])))
def test_ids_are_distinct_and_preparing_twice_changes_nothing(names):
    once = prepare_sources([Source(id=name, text="x") for name in names])
    assert len({source.id for source in once}) == len(names)
    assert all(name in ("", s.id, s.original_id) for name, s in zip(names, once, strict=True))
    assert prepare_sources(once) == once


@pytest.mark.parametrize("bare", ["Pay.", {"text": "Pay."}, Source(text="Pay."), iter(["Pay."]), ("Pay.",)])
def test_one_source_or_any_iterable_will_do(bare):
    assert prepare_sources(bare) == [Source(id="1", text="Pay.")]


def test_unknown_keys_become_metadata_and_the_caller_keeps_its_own():
    item = {"text": "x", "team": ["hr"], "effective_date": "2024/3/1", "metadata": {"a": 1}}
    before = copy.deepcopy(item)
    [source] = prepare_sources([item])
    assert source.metadata == {"a": 1, "team": ["hr"], "effective_date": "2024/3/1"}
    source.metadata["team"].append("it")
    assert item == before


def test_a_dumped_source_is_read_back():
    source = Source(id="a", text="x", effective_date=date(2024, 3, 1), superseded=True, metadata={"k": 1})
    assert prepare_sources([source.model_dump(mode="json")]) == [source]


def test_metadata_becomes_json():
    loop = []
    loop += [loop, loop]
    values = {
        "when": datetime(2024, 3, 1, 9),
        "numbers": (np.float32(0.5), np.int64(2), Decimal("1.5"), float("nan"), np.array([1, 2])),
        "flag": np.bool_(True),
        "stamp": np.datetime64("2024-03-01", "ns"),
        "tags": {"b", "a"},
        "kind": StrEnum("Kind", "policy").policy,
        "path": PurePosixPath("a/b"),
        "raw": b"ab",
        "loop": loop,
        "by_year": {2024: "x"},
    }
    [source] = prepare_sources([Source(text="x", score=float("inf"), metadata=values)])
    assert source.metadata == {
        "when": "2024-03-01T09:00:00",
        "numbers": [0.5, 2, 1.5, None, [1, 2]],
        "flag": True,
        "stamp": "2024-03-01T00:00:00.000000000",
        "tags": ["a", "b"],
        "kind": "policy",
        "path": "a/b",
        "raw": "ab",
        "loop": [None, None],
        "by_year": {"2024": "x"},
    }
    assert round_trips([source])


any_text = st.text(st.characters() | st.just("\ud83d"), max_size=8)
any_value = st.recursive(
    any_text | st.floats() | st.integers() | st.dates() | st.binary(max_size=4),
    lambda inner: st.tuples(inner) | st.dictionaries(any_text | st.integers(), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=50)
@given(any_text, any_value)
def test_any_source_round_trips_with_its_offsets(text, value):
    sources = prepare_sources(
        [text, {"text": text, "id": text, "v": value}, source_from(text, {"h1": value})]
    )
    assert {len(source.text) for source in sources} == {len(text)}
    assert round_trips(sources)


@pytest.mark.parametrize(
    ("items", "message"),
    [
        (None, "must be a list, not NoneType"),
        (b"text", "must be a list, not bytes"),
        (["a", None], "Source 2 is of type NoneType"),
        ([{"content": "x"}], r"""no "text". Its keys are \['content'\]"""),
        ([{"text": ["x"]}], 'has a "text" of'),
        ([{"text": "x", "score": "high"}], "has a \"score\" of 'high'"),
        ([{"text": "x", "metadata": "m"}], "must be a dict"),
    ],
)
def test_bad_input_is_named(items, message):
    with pytest.raises(InputError, match=message):
        prepare_sources(items)


def test_framework_documents_point_to_their_adapter():
    from langchain_core.documents import Document
    from llama_index.core.schema import NodeWithScore, TextNode

    for items in (Document("x"), [Document("x")]):
        with pytest.raises(InputError, match="langchain_fullcite"):
            prepare_sources(items)
    with pytest.raises(InputError, match="llamaindex_fullcite"):
        prepare_sources([NodeWithScore(node=TextNode(text="x"))])


@pytest.mark.parametrize(
    ("metadata", "field", "value"),
    [
        ({"page": 2, "total_pages": 9}, "page", 3),
        ({"page": 2.0, "total_pages": 9}, "page", 3),
        ({"page": 3, "page_label": "iv", "total_pages": 9}, "page", 4),
        ({"page_label": "iv"}, "page", "iv"),
        ({"page_label": "7"}, "page", 7),
        ({"page_number": 3, "total_pages": 9}, "page", 3),
        ({"page": 3}, "page", 3),
        ({"page": 0}, "page", 1),
        ({"source": "/srv/private/leave.pdf", "title": ""}, "title", "leave.pdf"),
        ({"file_path": "C:\\docs\\leave.md"}, "title", "leave.md"),
        ({"document_title": "Leave", "file_name": "a.md"}, "title", "Leave"),
        ({"source": "https://example.com/a"}, "title", None),
        ({"source": "https://example.com/a"}, "url", "https://example.com/a"),
        ({"URL": "HTTPS://example.com/a"}, "url", "HTTPS://example.com/a"),
        ({"url": "javascript:alert(1)", "source": "/srv/a.pdf"}, "url", None),
        ({"header_path": "/Leave/Booking/"}, "section", "Leave > Booking"),
        ({"header_path": "/"}, "section", None),
        ({"Header 2": "Booking", "Header 1": "Leave"}, "section", "Leave > Booking"),
    ],
)
def test_framework_metadata_is_read(metadata, field, value):
    assert getattr(source_from("x", metadata), field) == value


def test_a_failed_splitter_offset_is_not_passed_on():
    assert [source_from("x", parent_start=at).parent_start for at in (-1, 0)] == [None, 0]
