"""The five guarantees, over generated sources and model output."""

import asyncio
import copy

from hypothesis import given
from hypothesis import strategies as st

from fullcite import CitedAnswer, Citer, ClaimEvent, ModelInfo, TextEvent, cite
from fullcite.rendering.marked import MarkedStream, mark
from tests.core.prose import PROSE
from tests.fakes import ScriptedModel, WordReader, WordVerifier

FACTS = [
    "Staff get 25 days of leave.",
    "Hotels are capped at 150 EUR.",
    'Fee (C++ team) is $5* {net} "gross".',
    "😀é Pay is weekly.",
    "The ofﬁce re-\nfunds taxis.",
    "年假为二十五天。",
]
OTHER = ["The gym is free.", "Staff get 40 days of leave.", "Hello!", "Hotels are strictly capped.", "Yes."]
LAYOUTS = ["{} ", "{}\n\n", "**{}** ", "\n- {}\n\n", "\n| A |\n|---|\n| {} |\n\n", "{}\n```\nx [1]\n```\n"]

documents = st.lists(
    st.fixed_dictionaries(
        {
            "id": st.sampled_from(["", "a", "a", "2", "my file, v[1]"]),
            "text": st.lists(st.sampled_from(FACTS) | st.text(max_size=12), min_size=1, max_size=4).map(
                " ".join
            ),
            "metadata": st.just({"tags": ["x"]}),
        }
    ),
    min_size=1,
    max_size=4,
)
quotes = st.sampled_from([*FACTS, "staff get 25 days leave", "Staff get 45 days of leave", "no such words"])
markers = st.one_of(
    st.just(""),
    st.builds(" [{}]".format, st.integers(0, 5)),
    st.builds(" {{doc_id: {}, snippet: {}}}".format, st.integers(0, 5), quotes),
)


@st.composite
def outputs(draw):
    """What a model wrote, and the same without its markers."""
    parts = draw(
        st.lists(
            st.tuples(st.sampled_from(LAYOUTS), st.sampled_from(FACTS[:4] + OTHER), markers),
            min_size=1,
            max_size=4,
        )
    )
    raw = "".join(layout.format(sentence + marker) for layout, sentence, marker in parts)
    return raw.strip(), "".join(layout.format(sentence) for layout, sentence, _ in parts).strip()


options = st.fixed_dictionaries(
    {
        "strategy": st.sampled_from(["prompt", "posthoc", "constrained", "pointer"]),
        "verifier": st.sampled_from([None, WordVerifier(), WordReader()]),
        "on_unsupported": st.sampled_from(["mark", "drop"]),
    }
)


def citer(raw, chunk_size=None, **options):
    model = ScriptedModel(raw, chunk_size=chunk_size, info=ModelInfo(frozenset({"quotes"})))
    return Citer(model, max_attempts=1, **options)


@given(documents, outputs(), options)
def test_verbatim(documents, output, options):
    answer = citer(output[0], **options).answer("What applies?", documents)
    assert len({source.id for source in answer.sources}) == len(documents)
    for claim in answer.claims:
        for citation in claim.citations + claim.conflicts:
            assert (
                answer.source(citation.doc_id).text[citation.start : citation.end] == citation.snippet != ""
            )


@given(documents, outputs(), options)
def test_addressed(documents, output, options):
    answer = citer(output[0], **options).answer("What applies?", documents)
    outside = list(answer.text)
    for claim in answer.claims:
        assert answer.text[claim.start : claim.end] == claim.text
        assert bool(claim.faults) == claim.status.flagged
        assert all(claim.start <= fault.start < fault.end <= claim.end for fault in claim.faults)
        outside[claim.start : claim.end] = " " * len(claim.text)
    assert not any(character.isalnum() for character in outside)
    marked = mark(answer)
    assert all(marked.text[m.start : m.end] == m.claim.text for m in marked.marks)


class BrokenVerifier:
    def verify(self, checks):
        raise RuntimeError("down")


@given(documents, outputs(), options, st.booleans())
def test_honest(documents, output, options, broken):
    verifier = BrokenVerifier() if broken else options["verifier"]
    answer = citer(output[0], **{**options, "verifier": verifier}).answer("What applies?", documents)
    for claim in answer.claims + answer.dropped:
        assert bool(claim.citations) == (claim.status in ("supported", "partial", "unverified"))
        if claim.status in ("supported", "partial"):
            assert isinstance(verifier, WordVerifier | WordReader)
            assert "gym" not in claim.text


@given(documents, outputs(), options)
def test_nothing_lost(documents, output, options):
    raw, prose = output
    before = copy.deepcopy(documents)
    answer = citer(raw, **{**options, "on_unsupported": "mark"}).answer("What applies?", documents)
    assert answer.raw_output == raw or answer.refusal.reason == "no_sources"
    assert answer.refusal or answer.text == prose
    assert cite(raw, documents, verifier=None).text == prose
    assert documents == before
    assert CitedAnswer.model_validate_json(answer.model_dump_json()) == answer


CODE = [
    "x = y [1]",
    "<think>a</think>",
    '<cite index="0-1">b</cite>',
    "{doc_id: 1, snippet: c}",
    "[THINK] (ID: 1)",
]
passages = (
    st.sampled_from(PROSE)
    | st.builds("Write `{}` there.".format, st.sampled_from(CODE + PROSE[:6]))
    | st.builds("```python\n{}\n```".format, st.sampled_from(CODE))
)
cited_facts = st.tuples(
    st.sampled_from(
        [
            "{} [1]",
            "{} **[2]**",
            "{} [[1]](https://example.org/a(2).pdf)",
            "[cite_start]{} [cite: 1]",
            '<cite index="0-0">{}</cite>',
            "{}\ue200cite\ue202turn0file1\ue201",
            "{} {{doc_id: 1, snippet: 25 days}}",
        ]
    ),
    st.sampled_from(FACTS[:2]),
).map(lambda pair: (pair[0].format(pair[1]), pair[1]))


@given(
    st.sampled_from(["", "<think>Say [2].</think>", "[THINK]Say [2].[/THINK]\n"]),
    st.lists(passages.map(lambda text: (text, text)) | cited_facts, min_size=1, max_size=5),
    st.integers(1, 30),
)
def test_nothing_lost_from_prose_maths_and_code(reasoning, parts, chunk_size):
    raw, prose = ("\n\n".join(texts) for texts in zip(*parts, strict=True))
    raw, prose = f"{reasoning}{raw}\n\n{FACTS[0]}", f"{prose}\n\n{FACTS[0]}"
    assert cite(raw, FACTS[:2], verifier=None).text == prose
    events = citer(raw, chunk_size, verifier=None).stream("What applies?", FACTS[:2])
    assert "".join(event.text for event in events if isinstance(event, TextEvent)) == prose


@given(documents, outputs(), options, st.integers(1, 30))
def test_one_pipeline(documents, output, options, chunk_size):
    whole, chunked = citer(output[0], **options), citer(output[0], chunk_size, **options)

    async def asynchronously():
        events = [event async for event in chunked.astream("What applies?", documents)]
        return await whole.aanswer("What applies?", documents), events

    answer = whole.answer("What applies?", documents)
    async_answer, async_events = asyncio.run(asynchronously())
    assert async_answer == answer
    for events in (list(chunked.stream("What applies?", documents)), async_events):
        assert events[-1].answer == answer
        shown = "".join(map(MarkedStream().feed, events))
        if answer.refusal:
            assert shown.endswith(answer.refusal.message)
            continue
        assert shown == mark(answer).text
        assert "".join(event.text for event in events if isinstance(event, TextEvent)) == answer.text
        assert [event.claim for event in events if isinstance(event, ClaimEvent)] == answer.claims
