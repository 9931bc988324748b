"""What a checker is given to read."""

import json
import time
from itertools import pairwise

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from fullcite.grounding.index import Index
from fullcite.grounding.view import WHOLE, Viewer
from fullcite.types.answer import Citation
from fullcite.types.source import Source
from tests.text.inputs import JSON, LARGE, MARKDOWN

FILLER = "".join(f"## Part {n}\n{'The building has many rooms. ' * 10}\n" for n in range(100))


def viewer(*texts, **about):
    sources = [Source(id=str(n), text=text, **about) for n, text in enumerate(texts)]
    return Viewer(Index(sources)), sources


def citing(source, words):
    start = source.text.index(words)
    return Citation.of(source, start, start + len(words), "exact", 1.0)


def shown(passages):
    return [(passage.context, [unit.text for unit in passage.units]) for passage in passages]


@seed(1)
@given(st.lists(MARKDOWN | JSON, max_size=3), MARKDOWN, st.sampled_from([1, 200, WHOLE]), st.data())
def test_a_view_is_in_source_order_and_has_what_was_cited(texts, claim, room, data):
    index = Index([Source(id=str(n), text=text) for n, text in enumerate(texts)])
    cited = [index.cite(data.draw(st.integers(0, len(index.spans) - 1)), 1.0)] if index.spans else []
    for passages in (Viewer(index).view(cited, claim, "", room), Viewer(index).only(cited)):
        spans = [(p.source.id, unit.start, unit.end) for p in passages for unit in p.units]
        assert all(0 <= start < end <= len(texts[int(name)]) for name, start, end in spans)
        assert all((left[0], left[2]) <= right[:2] for left, right in pairwise(spans))
        assert all((one.doc_id, one.start, one.end) in spans for one in cited)


@seed(1)
@given(st.lists(st.tuples(st.integers(1, 3), st.integers(0, 70)), min_size=1, max_size=5), st.booleans())
def test_a_passage_never_crosses_a_heading_or_an_object(sections, as_json):
    if as_json:
        text = json.dumps([{f"k{k}": f"s{n}" for k in range(size)} for n, (_, size) in enumerate(sections)])
    else:
        text = "".join(
            f"{'#' * level} Part s{n}\n{f'It is in s{n}. ' * size}\n"
            for n, (level, size) in enumerate(sections)
        )
    for passage in viewer(text)[0].view([], "", "", room=10**6):
        assert len({unit.text.split()[-1].rstrip(".") for unit in passage.units}) == 1


def test_a_passage_has_the_context_that_its_units_lack():
    view, [source] = viewer("# Doses\n## Adults\nIt is 500 mg.\n## Children\nIt is 100 mg.", title="Leaflet")
    assert shown(view.view([], "", ""))[-1] == ("Leaflet > Doses", ["Children", "It is 100 mg."])
    assert shown(view.only([citing(source, "100")])) == [("Leaflet > Doses > Children", ["It is 100 mg."])]


def test_a_row_far_from_its_header_keeps_the_column_names():
    view, _ = viewer("| Store | Staff |\n|-|-|\n" + "".join(f"| s{n} | {n} |\n" for n in range(2000)))
    assert "Store: s1500; Staff: 1500" in str(shown(view.view([], "It has 1500 staff.", "")))


def test_of_large_sources_it_shows_the_cited_words_and_those_of_the_claim():
    view, sources = viewer(f"{FILLER}## Pets\nDogs are welcome.", f"{FILLER}Lunch is free. ~~Parrots too.~~")
    passages = view.view([citing(sources[1], "Lunch")], "Dogs and parrots are welcome.", "")
    text = " ".join(unit.text for passage in passages for unit in passage.units)
    assert "Dogs are welcome." in text
    assert "Lunch is free." in text
    assert "Parrots" not in text
    assert len(text) <= WHOLE


@pytest.mark.parametrize("make", LARGE.values(), ids=LARGE)
def test_large_sources_are_viewed_in_linear_time(make):
    def seconds(size):
        text, started = make(size), time.process_time()
        viewer(text)[0].view([], "Staff get paid leave.", "x")
        return time.process_time() - started

    assert seconds(8000) < 24 * seconds(1000) + 0.1
