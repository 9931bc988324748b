"""The loop that reads many tokens to a pass, and the processor that masks one at a time."""

import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fullcite.generation.local.loop import decode
from fullcite.generation.local.processor import QuoteProcessor
from fullcite.generation.local.sampling import Sampler, Sampling
from fullcite.parsing.names import SourceNames
from fullcite.parsing.parser import AnswerParser, Draft
from fullcite.types.errors import InputError
from fullcite.types.source import Source
from tests.decoding.kit import (
    BYTE_LEVEL,
    HOTELS,
    LEAVE,
    Writer,
    all_equal,
    guided,
    plain,
    start,
    tokenizer_of,
)

ONE = f" {{doc_id: 1, snippet: {LEAVE}}}"
TWO = f" {{doc_id: 2, snippet: {HOTELS}}}"


class Babbler(Writer):
    """Logits that are random but depend on every token before, as a network's do."""

    def __init__(self, seed):
        super().__init__("", prompt=[seed])
        self.words = self.vocabulary.spell(b"Staff get 25 days. Hotels {doc_id: 1, are capped.\n} {")
        self.words.append(self.tokenizer.eos_token_id)

    def after(self, reply):
        random = np.random.default_rng(zlib.crc32(np.array(self.prompt + reply).tobytes()))
        logits = random.random(len(self.vocabulary.pieces), np.float32)
        logits[self.words] += 6 * random.random(len(self.words), np.float32)
        if reply[-1:] and reply[-1] in self.words[:-1]:
            logits[self.words[self.words.index(reply[-1]) + 1]] += 5
        return logits


def in_the_loop(writer, constraint, max_tokens=200):
    states = decode(writer, writer.prompt, start(constraint, max_tokens=max_tokens), Sampler(Sampling()))
    return [state.token for state in states]


def processor(constraint, **options):
    return QuoteProcessor(tokenizer_of(BYTE_LEVEL), constraint, tensor_library_name="numpy", **options)


def one_at_a_time(writers, masks, max_tokens=200, pick=np.argmax):
    stop, replies = writers[0].tokenizer.eos_token_id, [[] for _ in writers]
    while len(replies[0]) < max_tokens and not all(stop in reply for reply in replies):
        rows = np.array([w.prompt + reply for w, reply in zip(writers, replies, strict=True)])
        logits = masks(rows, np.stack([w.after(reply) for w, reply in zip(writers, replies, strict=True)]))
        replies = [[*reply, int(pick(row))] for reply, row in zip(replies, logits, strict=True)]
    return [reply[: reply.index(stop) + 1] if stop in reply else reply for reply in replies]


def text_of(tokens):
    return tokenizer_of(BYTE_LEVEL).decode(tokens)


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from([plain, guided, all_equal]), st.integers(1, 60), st.booleans())
def test_the_loop_writes_what_the_processor_does(seed, kind, max_tokens, rewinds):
    constraint = kind(LEAVE, "Hotels are capped, at 150 EUR, in town.")
    model = Babbler(seed)
    model.rewinds = rewinds

    [expected] = one_at_a_time([model], processor(constraint, max_new_tokens=max_tokens), max_tokens)

    assert in_the_loop(model, constraint, max_tokens) == expected


def test_a_citation_takes_at_most_one_pass():
    script = "Leave is 25 days. Hotels cost up to 150 EUR."
    cited, uncited = Writer(script), Writer(script)

    assert text_of(in_the_loop(cited, guided(LEAVE, HOTELS))).count("{doc_id") == 2
    assert text_of(in_the_loop(uncited, None)) == script
    assert cited.passes <= uncited.passes + 1


def test_prose_that_copies_the_prompt_takes_few_passes():
    writer = Writer(f" {LEAVE} {HOTELS}")
    writer.prompt = writer.vocabulary.spell(writer.script + b"\nQuestion?")

    tokens = in_the_loop(writer, None)

    assert text_of(tokens) == f" {LEAVE} {HOTELS}"
    assert writer.passes <= len(tokens) // 4


def test_each_row_of_a_batch_has_its_own_sources_and_state():
    writers = [Writer("Yes."), Writer("Hello! It is capped.", prompt=[1])]

    replies = one_at_a_time(writers, processor([all_equal(LEAVE), all_equal("Capped.")]))

    assert [text_of(reply) for reply in replies] == [
        f"Yes.{ONE}",
        "Hello! It is capped. {doc_id: 1, snippet: Capped.}",
    ]


def test_a_processor_is_made_from_plain_sources_and_can_be_used_again():
    masks = processor([LEAVE, {"text": HOTELS}])

    for script in (f"Capped.{TWO}", f"Paid.{ONE}", f"Capped.{TWO}"):
        assert text_of(one_at_a_time([Writer(script)], masks)[0]) == script


def test_sampling_from_the_processor_leaves_no_sentence_uncited():
    random = np.random.default_rng(0)

    def sample(logits):
        likely = np.argpartition(-logits, 30)[:30]
        return likely[np.argmax(logits[likely] * 2 + random.gumbel(size=30))]

    sentences = []
    for reply in one_at_a_time(
        [Babbler(seed) for seed in range(5)], processor(all_equal(LEAVE)), 120, sample
    ):
        parser = AnswerParser(SourceNames([Source(id="leave", text=LEAVE)], prompted=True))
        drafts = [part for part in parser.feed(text_of(reply)) if isinstance(part, Draft)]
        sentences += [draft for draft in drafts if draft.segment.factual and draft.segment.text.endswith(".")]

    assert len(sentences) >= 5
    assert all(sentence.markers and sentence.markers[0].quote in LEAVE for sentence in sentences)


def test_a_row_that_took_a_masked_token_can_only_stop():
    writer, masks = Writer("Yes."), processor(all_equal(LEAVE))
    [reply] = one_at_a_time([writer], masks, max_tokens=5)

    logits = masks(np.array([*writer.prompt, *reply[:-1], 999]), np.zeros(len(writer.vocabulary.pieces)))

    assert np.flatnonzero(np.isfinite(logits)).tolist() == [writer.tokenizer.eos_token_id]


def test_a_batch_must_match_its_constraints():
    with pytest.raises(InputError, match="one for each prompt"):
        one_at_a_time([Writer("Yes.")], processor([plain(LEAVE), plain(HOTELS)]))


def picks(sampling, attempt=1, seen=(0,)):
    sampler, logits = Sampler(sampling, attempt), np.log(np.array([0.5, 0.3, 0.15, 0.05], np.float32))
    return [int(sampler.scores(logits, seen).argmax()) for _ in range(1000)]


def test_temperature_rises_with_each_attempt_and_retries_repeat():
    assert [Sampler(Sampling(), attempt).temperature for attempt in (1, 2, 3, 9)] == [0, 0.5, 1, 1.5]
    assert set(picks(Sampling())) == {0}
    assert picks(Sampling(), attempt=3) == picks(Sampling(), attempt=3)


def test_sampling_follows_the_probabilities_within_top_k_and_top_p():
    shares = np.bincount(picks(Sampling(top_p=1), attempt=3)) / 1000

    assert shares == pytest.approx([0.5, 0.3, 0.15, 0.05], abs=0.05)
    assert set(picks(Sampling(top_k=3), attempt=3)) == {0, 1, 2}
    assert set(picks(Sampling(top_p=0.7), attempt=3)) == {0, 1}
    assert set(picks(Sampling(repetition_penalty=2))) == {1}
