import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from fullcite import CitedAnswer, Citer, EventEncoder, InputError, Source, json_schema
from fullcite.rendering.marked import replay
from fullcite.rendering.offsets import Ruler
from tests.fakes import ScriptedModel, WordVerifier
from tests.rendering.answers import LEAVE, answer_of, every_status, quote

STORED = Path(__file__).with_name("format_version_1.json")
"""Never regenerate it: it stands for what users have in their databases."""


def js_slice(text, span):
    return text.encode("utf-16-le")[2 * span["start"] : 2 * span["end"]].decode("utf-16-le")


def with_emoji():
    pay, memo = Source(id="pay", text="😀é Pay is 𝟏 weekly."), Source(id="memo", text="🎉🎉 Pay is monthly.")
    claims = [
        ("👋 Hello!", "not_needed"),
        ("Pay 💶 is weekly.", "supported", [quote(pay, "is 𝟏 weekly")], [quote(memo, "monthly")]),
    ]
    dropped = answer_of("No.", ("No.", "contradicted", [], [quote(memo, "Pay")])).claims
    return answer_of("👋 Hello! Pay 💶 is weekly.", *claims, sources=[pay, memo], dropped=dropped)


def contains(whole, part):
    if isinstance(part, dict):
        return all(key in whole and contains(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(contains, whole, part, strict=True))
    return whole == part


def test_format_version_1_opens_whole():
    answer = CitedAnswer.from_json(STORED.read_bytes())
    assert contains(json.loads(answer.to_json()), json.loads(STORED.read_bytes()))
    assert "[sources disagree]" in answer.to_markdown()
    assert "25 days" in answer.to_html()


def test_a_newer_format_is_named_with_its_remedy():
    newer = json.dumps({"format_version": 2, "prose": []})
    with pytest.raises(InputError, match=r"format version 2.*Upgrade FullCite"):
        CitedAnswer.from_json(newer)
    with pytest.raises(ValueError, match="Upgrade FullCite"):
        CitedAnswer.model_validate_json(newer)


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        ('{"text": "cut', "not JSON"),
        ("[]", "top level"),
        ('{"answer": "x"}', "text: Field required"),
        ('{"offsets": "utf-16", "text": "x", "claims": [{}]}', "cannot be converted"),
        (every_status().to_json().replace("Full-time", "All"), "not at its offsets"),
        (every_status().to_json().replace('"id":"memo"', '"id":"x"'), "not at its offsets"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_json_is_named_with_its_cause(stored, cause):
    with pytest.raises(InputError, match=cause):
        CitedAnswer.from_json(stored)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_editors_save_it(encoding):
    assert CitedAnswer.from_json(with_emoji().to_json(indent=2).encode(encoding)) == with_emoji()


def test_utf16_offsets_slice_as_javascript_does_and_read_back():
    answer = with_emoji()
    stored = answer.to_json(offsets="utf-16")
    values = json.loads(stored)
    texts = {source["id"]: source["text"] for source in values["sources"]}
    claim = values["claims"][1]
    assert values["offsets"] == "utf-16"
    assert js_slice(values["text"], claim) == claim["text"]
    for span in (
        *values["citations"],
        *claim["citations"],
        *claim["conflicts"],
        *values["dropped"][0]["conflicts"],
    ):
        assert js_slice(texts[span["doc_id"]], span) == span["snippet"]
    assert CitedAnswer.from_json(stored) == CitedAnswer.model_validate_json(stored) == answer
    assert CitedAnswer.model_validate(values) == answer
    assert values == json.loads(stored)


@given(st.text("aé😀𝟏"), st.text("aé😀𝟏"))
def test_the_ruler_agrees_with_the_codec(first, second):
    ruler, text = Ruler(first), first + second
    ruler.extend(second)
    for offset in range(len(text) + 1):
        units = len(text[:offset].encode("utf-16-le")) // 2
        assert (ruler.to_utf16(offset), ruler.from_utf16(units)) == (units, offset)


def test_streamed_claims_have_the_offsets_of_the_final_answer():
    encoder = EventEncoder(offsets="utf-16")
    *events, done = [json.loads(encoder.encode(event)) for event in replay(with_emoji())]
    assert [event["claim"] for event in events if event["type"] == "claim"] == done["answer"]["claims"]
    assert done["answer"] == json.loads(with_emoji().to_json(offsets="utf-16"))


@pytest.mark.parametrize("on_unsupported", ["mark", "drop"])
@pytest.mark.parametrize("reasoning", ["", "Maybe 🤔 it is 40. Let me see. No</think>"])
def test_streamed_claims_address_the_streamed_text(reasoning, on_unsupported):
    reply = f"{reasoning}Hello! 👋\n\n- Staff get 25 days [1].\n- The gym is free.\n- Staff get leave [1]."
    citer = Citer(ScriptedModel(reply, chunk_size=3), verifier=WordVerifier(), on_unsupported=on_unsupported)
    encoder, text, claims = EventEncoder(offsets="utf-16"), "", []
    for event in map(json.loads, map(encoder.encode, citer.stream("Leave?", [LEAVE]))):
        text += event.get("text", "")
        claims += [event["claim"]] if event["type"] == "claim" else []
    assert len(claims) >= 3
    assert [js_slice(text, claim) for claim in claims] == [claim["text"] for claim in claims]


def test_uncited_text_can_be_left_out():
    unused = Source(id="b", title="Pay", text="A secret.", header="secret", metadata={"window": "A secret."})
    answer = every_status()
    answer = answer.model_copy(update={"sources": [*answer.sources, unused]})
    stored = answer.to_json(uncited_text=False)
    assert "secret" not in stored
    again = CitedAnswer.from_json(stored)
    assert again.sources == [*answer.sources[:-1], Source(id="b", title="Pay", text="")]
    assert again.to_html() == answer.to_html()


def test_json_is_safe_in_a_terminal_and_a_script_element():
    answer = answer_of("</script><!-- \x1b[2J \x9b \u2028 \ud83d 年假")
    stored = answer.to_json()
    assert stored.isprintable()
    assert "<" not in stored
    assert "年假" in stored
    assert CitedAnswer.from_json(stored) == answer


def test_an_unknown_unit_is_an_error():
    with pytest.raises(InputError, match='"utf-16"'):
        every_status().to_json(offsets="utf16")


def test_the_schemas_describe_what_is_written():
    answers, events = (Draft202012Validator(json_schema(of)) for of in ("answer", "event"))
    answers.check_schema(answers.schema)
    events.check_schema(events.schema)
    citer = Citer(ScriptedModel("Staff get 25 days [1]. The gym is free."), verifier=WordVerifier())
    for answer in (CitedAnswer.from_json(STORED.read_bytes()), citer.answer("Why?", [])):
        answers.validate(json.loads(answer.to_json(offsets="utf-16")))
    encoder = EventEncoder()
    written = [json.loads(encoder.encode(event)) for event in citer.stream("Leave?", [LEAVE])]
    assert {event["type"] for event in written} == {"text", "claim", "done"}
    for event in written:
        events.validate(event)
    claim = next(event for event in written if event["type"] == "claim")
    assert not events.is_valid({**claim, "claim": {**claim["claim"], "status": "true"}})
    assert not events.is_valid({"claim": claim["claim"]})
