"""The quote grammar under the real engines of vLLM and SGLang, on a vocabulary of single bytes."""

import llguidance
import pytest
import xgrammar
from hypothesis import given, settings
from hypothesis import strategies as st

from fullcite.generation.servers.fields import request_fields
from fullcite.generation.servers.grammar import MAX_WORDS, quote_grammar
from fullcite.text.speech import DECLINE
from fullcite.types.model import QuoteConstraint
from fullcite.types.source import Source
from tests.servers.cases import ACCEPTED, REJECTED, TEXTS, marker

END = 256
TOKENS = [*(bytes([byte]) for byte in range(256)), b"<end>"]


class Bytes:
    tokens, eos_token_id, bos_token_id, special_token_ids = TOKENS, END, None, (END,)

    def __call__(self, text):
        return list(text if isinstance(text, bytes) else text.encode())


def with_llguidance(grammar):
    tokenizer = llguidance.LLTokenizer(llguidance.TokenizerWrapper(Bytes()))
    start = llguidance.LLMatcher(tokenizer, llguidance.grammar_from("grammar", grammar), log_level=0)
    assert not start.is_error(), start.get_error()

    def accepts(text):
        matcher = start.deep_copy()
        return matcher.consume_tokens(list(text.encode())) and matcher.is_accepting()

    return accepts


def with_xgrammar(grammar):
    compiler = xgrammar.GrammarCompiler(xgrammar.TokenizerInfo(TOKENS, stop_token_ids=[END]), max_threads=1)
    compiled = compiler.compile_grammar(grammar)

    def accepts(text):
        matcher = xgrammar.GrammarMatcher(compiled)
        return matcher.accept_string(text) and matcher.accept_token(END)

    return accepts


@pytest.fixture(scope="module", params=[with_llguidance, with_xgrammar])
def engine(request):
    return request.param


@pytest.fixture(scope="module")
def accepts(engine):
    constraint = QuoteConstraint({number: Source(text=text) for number, text in TEXTS.items()})
    grammar = request_fields(constraint, "vllm")["structured_outputs"]["grammar"]
    assert grammar == request_fields(constraint, "sglang")["ebnf"]
    return engine(grammar)


@pytest.mark.parametrize("reply", [*ACCEPTED, DECLINE])
def test_accepted(accepts, reply):
    assert accepts(reply)


@pytest.mark.parametrize("reply", REJECTED)
def test_rejected(accepts, reply):
    assert not accepts(reply)


def test_with_nothing_to_quote_there_is_only_prose(engine):
    accepts = engine(quote_grammar({1: " \n"}))
    assert accepts("I cannot say {that}.")
    assert not accepts(marker(1, " "))


WORDS = st.text(st.characters(exclude_categories=["C", "Z", "M"]) | st.sampled_from('"\\{#|:=a'), min_size=1)


@settings(max_examples=30)
@given(words=st.lists(WORDS, min_size=1, max_size=6), data=st.data())
def test_a_quote_is_admitted_if_it_is_a_run_of_words_and_only_if_it_is_source_text(engine, words, data):
    text = " ".join(words)
    accepts = engine(quote_grammar({1: text}))
    start = data.draw(st.integers(0, len(words) - 1))
    assert accepts(marker(1, " ".join(words[start : data.draw(st.integers(start + 1, len(words)))])))
    spliced = " ".join(data.draw(st.lists(st.sampled_from(words), min_size=1, max_size=3)))
    assert spliced in text or "}" in spliced or not accepts(marker(1, spliced))


@pytest.mark.parametrize("length", [399, 1000])
def test_a_long_source_can_be_quoted_from_end_to_end(engine, length):
    sentences = [f"Rule r{n} holds." for n in range(length // 4)]
    accepts = engine(quote_grammar({1: " ".join(sentences)}))
    assert accepts(" ".join(marker(1, sentence) for sentence in sentences[::7] + sentences[49:51]))
    assert accepts(marker(1, " ".join(sentences[:5])))


def test_sources_beyond_the_limit_get_a_free_quote(engine):
    texts = {n: " ".join(f"w{n}x{i}" for i in range(3000)) for n in range(1, 21)} | {21: "The last one."}
    grammar = quote_grammar(texts)
    assert grammar.count("::=") < MAX_WORDS * 1.1
    accepts = engine(grammar)
    assert accepts(marker(1, "w1x7 w1x8") + marker(20, "w20x7 w20x9") + marker(21, "last one"))
    for reply in (marker(1, "w1x7 w1x9"), marker(20, ""), marker(21, "first one"), marker(22, "w1x7")):
        assert not accepts(reply)
