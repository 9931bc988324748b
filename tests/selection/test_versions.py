from datetime import date, datetime

import pytest

from fullcite.selection.dates import read_date
from fullcite.selection.selector import Selector

OLD = {"id": "old", "text": "20 days.", "version_of": "leave", "effective_date": "2023-01-01"}
NEW = {"id": "new", "text": "25 days.", "versionOf": "leave", "effectiveDate": "2024/3/1"}


def outcome(sources, **options):
    selection = Selector(**options).select(sources)
    return [s.id for s in selection.citable], {o.doc_id: o.reason for o in selection.omitted}


@pytest.mark.parametrize(
    "value",
    [
        *("2024-03-01", "2024/3/1", "2024.03.01", "20240301", "2024年3月1日", "２０２４－０３－０１"),
        *("1 March 2024", "March 1st, 2024", "01-Mar-2024", "Fri, 01 Mar 2024 09:30:00 GMT"),
        *("2024-03-01T23:30:00-08:00", "2024-03-01 09:30:00.123Z", " 2024-03-01 9:30 PM "),
        *(date(2024, 3, 1), datetime(2024, 3, 1, 9), 20240301, 1709251200, 1709251200.5, 1709251200000),
    ],
)
def test_dates_are_read(value):
    assert read_date(value) == date(2024, 3, 1)


@pytest.mark.parametrize(
    "value", ["03/04/2024", "1.3.24", "2024", "March 2024", "2024-02-30", "soon", 45352, True, 202403010900]
)
def test_dates_are_not_guessed(value):
    selection = Selector().select([{"id": "a", "text": "x", "effective_date": value}])
    assert selection.citable[0].effective_date is None
    [warning] = selection.warnings
    assert f"'a' has the effective date {value!r}" in warning


def test_day_and_month_are_settled_by_their_values_or_by_the_user():
    assert read_date("25/03/2024") == read_date("03/25/2024") == date(2024, 3, 25)
    assert read_date("03/04/2024", "day_first") == date(2024, 4, 3)
    assert read_date("03/04/2024", "month_first") == date(2024, 3, 4)


@pytest.mark.parametrize("flag", [False, "false", "False", "no", 0, "0", None, "", "null"])
def test_flags_that_mean_no(flag):
    selection = Selector().select([{"text": "x", "superseded": flag, "superseded_by": flag}])
    assert (len(selection.citable), selection.warnings) == (1, [])


@pytest.mark.parametrize(
    "metadata",
    [
        *({"superseded": flag} for flag in (True, "true", "TRUE", "yes", 1)),
        *({"isSuperseded": True}, {"superseded_by": "v2"}, {"status": "Superseded"}),
    ],
)
def test_flags_that_mean_yes(metadata):
    selection = Selector().select([{"text": "x", "metadata": metadata}])
    assert (selection.refusal, selection.omitted[0].reason) == ("no_sources", "superseded")


def test_an_unreadable_flag_is_named():
    assert "'maybe'" in Selector().select([{"text": "x", "superseded": "maybe"}]).warnings[0]


def test_every_chunk_of_the_newest_version_in_effect_is_citable():
    coming = {**OLD, "id": "coming", "effective_date": "2999-01-01"}
    assert outcome([OLD, NEW, coming, NEW, "Other."]) == (
        ["new", "new#2", "5"],
        {"old": "older_version", "coming": "not_yet_effective"},
    )


@pytest.mark.parametrize("flag", [False, True])
def test_as_of_asks_about_an_earlier_day(flag):
    sources = [{**OLD, "superseded": flag}, NEW]
    assert outcome(sources, as_of="2024-02-29") == (["old"], {"new": "not_yet_effective"})
    assert outcome(sources, as_of=date(2024, 3, 1))[0] == ["new"]
    selection = Selector(as_of="2025-01-01").select(sources, as_of=datetime(2023, 6, 1))
    assert (selection.citable[0].id, selection.warnings) == ("old", [])


def test_a_superseded_source_whose_end_is_unknown_is_named():
    selection = Selector(as_of="2023-06-01").select([{**OLD, "superseded": True}])
    assert selection.citable
    assert "no source says since when" in selection.warnings[0]


def test_an_undated_version_stays_and_is_named():
    selection = Selector().select([{**OLD, "effective_date": None}, NEW])
    assert len(selection.citable) == 2
    assert "'old' is a version of 'leave' with no known date" in selection.warnings[0]


def test_keys_can_be_mapped():
    sources = [{"id": y, "text": "x", "policy": "leave", "Published": f"{y}-01-01"} for y in ("2023", "2024")]
    keys = {"effective_date": "published", "version_of": "policy"}
    assert outcome(sources)[0] == ["2023", "2024"]
    assert outcome(sources, version_keys=keys)[0] == ["2024"]


@pytest.mark.parametrize(
    ("old", "new", "first"),
    [
        *[(0.8, 0.7, "new"), (80, 70, "new"), (0.30, 0.35, "new"), (-4, -5, "new"), (0, 0, "new")],
        *[(None, None, "new"), (0.9, 0.3, "old"), (0.1, 0.5, "old"), (-1, -9, "old")],
    ],
)
def test_the_newest_is_weighted_up_on_any_scale(old, new, first):
    citable, omitted = outcome([{**OLD, "score": old}, {**NEW, "score": new}], keep_older_versions=True)
    assert (citable[0], len(citable), omitted) == (first, 2, {})


def test_a_weak_newest_version_does_not_revive_the_old():
    sources = [{**OLD, "score": 0.9}, {**NEW, "score": 0.1}]
    assert outcome(sources, min_score=0.5) == ([], {"old": "older_version", "new": "weak"})
