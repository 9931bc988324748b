"""Properties of the grammar, over real tokenizers of three families."""

import re

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from fullcite.generation.local.vocabulary import vocabulary_of
from fullcite.parsing.names import SourceNames
from fullcite.parsing.parser import AnswerParser, Draft
from tests.decoding.kit import FAMILIES, UNIGRAM, all_equal, plain, start, tokenizer_of

pytestmark = pytest.mark.parametrize("family", FAMILIES)

FRAGMENTS = [
    *[
        "Staff",
        "get",
        "25",
        "days",
        "leave",
        "Fee",
        "(C++",
        "$5*",
        "é",
        "Straße",
        "отпуск",
        "年假",
        "二十五天",
        "。",
        "😀",
        "👩\u200d👩\u200d👧",
        "𠮷",
    ],
    *["{", "}", "{net}", "}.", '"', '"gross".', "“", "'", "\\", ",", ".", " ", " ", " ", "\n", "\t", "\xa0"],
    *["{doc_id: 9, snippet: x}", "<|im_end|>", "</s>", "[SEP]", "<0x41>"],
]
PROSE = [
    "Staff get",
    " leave",
    ".",
    ". ",
    " Hotels",
    "\n",
    "。",
    " {",
    "{doc",
    "_id:",
    " {doc_id",
    "{doc_id: 7",
    "}",
]
MARKER = re.compile(r" ?\{doc_id: (\d+), snippet: (.*)\}", re.DOTALL)

texts = st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=12).map("".join)
any_texts = texts | st.text(max_size=12)


def babble(constraint, family, max_tokens, seed):
    """The prose and the markers of a model that picks at random, and often picks the most awkward tokens."""
    random = np.random.default_rng(seed)
    state = start(constraint, family, max_tokens)
    vocabulary, (stop,) = state.grammar.vocabulary, state.grammar.stop_tokens
    prose, markers, wanted = b"", [], b""
    while state.room and not state.stopped:
        if state.marker:
            allowed = state.marker.allowed()
            assert allowed, "dead end"
            assert all(map(vocabulary.piece, allowed)), "a control token inside a marker"
            state = state.advance(int(random.choice(allowed)))
            markers[-1] += vocabulary.piece(state.token)
            continue
        wanted = wanted or random.choice(PROSE).encode() + random.choice(PROSE).encode()
        tokens = vocabulary.first_tokens(wanted)
        token = (
            tokens[0] if tokens and random.random() < 0.9 else int(random.integers(len(vocabulary.pieces)))
        )
        wanted = wanted[len(vocabulary.piece(token)) or 1 :]
        state = state.steer(stop if random.random() < 0.02 else token) or state.steer(stop)
        prose += vocabulary.piece(state.token)
        if state.marker:
            opening = re.search(rb"(?:\{doc_id| ?\{| )\Z", prose)
            prose, markers = prose[: opening.start()] + b"\0", [*markers, opening[0]]
    assert not state.marker, "a marker is left open at the limit"
    return prose, [marker.decode() for marker in markers]


@settings(max_examples=120)
@given(st.lists(any_texts, min_size=1, max_size=3), st.booleans(), st.integers(1, 90), st.integers(0, 2**32))
def test_only_source_text_is_quoted_and_every_marker_closes(family, sources, is_guided, max_tokens, seed):
    prose, markers = babble((all_equal if is_guided else plain)(*sources), family, max_tokens, seed)

    assert b"{doc_id" not in prose or re.search(rb"`|~~~|\n(?:    |\t)", prose)
    for marker in markers:
        number, quote = MARKER.fullmatch(marker).groups()
        assert quote.strip()
        assert quote in sources[int(number) - 1]


def test_babbling_does_open_markers(family):
    for constraint in (plain("Staff get 25 days."), all_equal("Staff get 25 days.")):
        assert sum(len(babble(constraint, family, 90, seed)[1]) for seed in range(10)) >= 5


def spellable(text, family):
    """A unigram model has no tokens for some characters. The other families spell anything here."""
    return family != UNIGRAM or len(vocabulary_of(tokenizer_of(family)).spellable_runs(text)) == 1


def every_marker(state, written=b""):
    written += state.grammar.vocabulary.piece(state.token)
    if not state.marker:
        return {written.decode()}
    return {m for token in state.marker.allowed() for m in every_marker(state.advance(token), written)}


@settings(max_examples=40)
@given(st.lists(texts.map(str.strip).filter(bool), min_size=1, max_size=4))
def test_every_candidate_can_be_reached(family, sources):
    assume(all(spellable(text, family) for text in sources))
    state = start(all_equal(*sources), family)
    for token in state.grammar.vocabulary.spell(b"Staff get leave."):
        state = state.steer(token)

    reached = every_marker(state.steer(*state.grammar.stop_tokens))

    assert reached >= {f" {{doc_id: {n}, snippet: {text}}}" for n, text in enumerate(sources, 1)}


@settings(max_examples=60)
@given(texts, texts.map(str.strip).filter(bool), texts, st.randoms(use_true_random=False))
def test_the_plain_grammar_reaches_any_words_in_any_tokens(family, before, quote, after, random):
    source = f"{before} {quote} {after}"
    # Before a brace of the source's own, a brace goes on with the quote.
    assume(spellable(quote, family) and quote + "}" not in source)
    state = start(plain("Other.", source), family)
    vocabulary = state.grammar.vocabulary
    for token in vocabulary.spell(b"Yes {doc_id") + vocabulary.spell(b": 2, snippet:"):
        state = state.advance(token) if state.marker else state.steer(token)

    rest = b" " + quote.encode()
    while rest:
        token = random.choice(vocabulary.first_tokens(rest))
        assert token in state.marker.allowed()
        state, rest = state.advance(token), rest[len(vocabulary.piece(token)) :]

    assert vocabulary.closing in state.marker.allowed()
    assert state.advance(vocabulary.closing).marker is None


@settings(max_examples=30)
@given(texts.map(str.strip).filter(lambda text: any(map(str.isalnum, text))))
def test_the_parser_reads_back_what_was_quoted(family, source):
    assume(spellable(source, family))
    constraint = all_equal(source)
    parser = AnswerParser(SourceNames(list(constraint.sources.values()), prompted=True))
    state = start(constraint, family)
    vocabulary, written = state.grammar.vocabulary, []
    for token in [*vocabulary.spell(b"It is so. That is all."), *state.grammar.stop_tokens]:
        written.append((state := state.steer(token)).token)
        while state.resume is not None:
            state = state.advance(state.ahead[0]) if state.marker else state.steer(token)
            written.append(state.token)

    parts = parser.feed(vocabulary.read(written).decode()) + parser.close(False)

    assert "".join(part for part in parts if isinstance(part, str)) == "It is so. That is all."
    assert [m.quote for part in parts if isinstance(part, Draft) for m in part.markers] == [source, source]


@settings(max_examples=40)
@given(any_texts)
def test_tokens_have_the_bytes_that_the_tokenizer_decodes(family, text):
    tokenizer = tokenizer_of(family)
    vocabulary = vocabulary_of(tokenizer)
    for run in vocabulary.spellable_runs(text):
        assert tokenizer.decode(vocabulary.spell(b"a" + run.encode())) == "a" + run
