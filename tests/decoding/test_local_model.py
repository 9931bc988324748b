"""`LocalModel` and `QuoteProcessor` on real networks."""

import asyncio
import json
import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Lock

import pytest

from fullcite import hub
from fullcite.generation.local.model import LocalModel
from fullcite.generation.local.processor import QuoteProcessor
from fullcite.types.errors import InputError, ModelError
from fullcite.types.model import Request, SchemaConstraint
from tests.decoding.kit import HOTELS, LEAVE, SMALL_MODEL, all_equal, guided

QUESTION = "How many days of leave do staff get?"
PROMPT = f"{HOTELS}\n{LEAVE}\n\nAnswer in one sentence. {QUESTION}"
REQUEST = Request([{"role": "user", "content": PROMPT}], constraint=guided(HOTELS, LEAVE, question=QUESTION))
LONG_REQUEST = Request([{"role": "user", "content": f"{LEAVE} " * 100}])
TINY = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "num_hidden_layers": 2,
    "vocab_size": 49152,
    "initializer_range": 1.0,
    "eos_token_id": 2,
}


def text_of(chunks):
    return "".join(chunk.text for chunk in chunks)


def quotes(text):
    return re.findall(r"\{doc_id: (\d), snippet: (.*?)\}", text)


@pytest.fixture(scope="module")
def exact():
    """The real model in float32, where rounding cannot change a choice."""
    return hub.load(SMALL_MODEL, "AutoModelForCausalLM", "float32")[:2]


@pytest.fixture
def tiny(exact):
    """Makes a network with random weights, for what does not depend on the words."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    def make(kind="llama", **settings):
        torch.manual_seed(0)
        network = AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **TINY | settings)).eval()
        network.passes = []
        network.register_forward_pre_hook(
            lambda _, __, inputs: network.passes.append(inputs["input_ids"].shape[1]), with_kwargs=True
        )
        return network, exact[1]

    return make


def by_transformers(network, tokenizer, request, max_tokens, **options):
    inputs = tokenizer.apply_chat_template(request.messages, add_generation_prompt=True, return_tensors="pt")
    masks = (
        [QuoteProcessor(tokenizer, request.constraint, max_new_tokens=max_tokens)]
        if request.constraint
        else []
    )
    output = network.generate(**inputs, logits_processor=masks, max_new_tokens=max_tokens, **options)
    return tokenizer.decode(output[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)


def test_what_a_model_can_do_is_known_without_loading_it():
    assert LocalModel("no/such-model").info.constraints == {"quotes", "schema"}


@pytest.mark.parametrize(
    ("model", "options"),
    [(3, {}), ("a", {"max_tokens": 0}), ("a", {"temperature": -1}), ((1, 2), {"dtype": "float32"})],
)
def test_bad_arguments_are_refused(model, options):
    with pytest.raises(InputError):
        LocalModel(model, **options)


@pytest.mark.model
def test_the_loop_writes_what_transformers_does_token_by_token(exact):
    chunks = list(LocalModel(exact, max_tokens=40).generate(REQUEST))

    assert text_of(chunks) == by_transformers(*exact, REQUEST, 40)
    assert quotes(text_of(chunks))[0] == ("2", LEAVE)
    assert sum(chunk.input_tokens for chunk in chunks) > 30
    assert 20 < sum(chunk.output_tokens for chunk in chunks) <= 40


@pytest.mark.model
def test_the_processor_works_in_an_outlines_generator_with_a_batch(exact):
    import outlines

    model = outlines.from_transformers(*exact)
    masks = QuoteProcessor(model, [all_equal(LEAVE), all_equal(HOTELS)], max_new_tokens=42)
    prompts = [PROMPT, f"{HOTELS} Answer in one sentence. What is the cap?"]

    leave, hotels = outlines.Generator(model, processor=masks).batch(prompts, max_new_tokens=42)

    assert quotes(leave)[0] == ("1", LEAVE)
    assert quotes(hotels)[0] == ("1", HOTELS)
    assert LocalModel(model).info.context_window == 8192


@pytest.mark.model
@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("llama", {}),
        ("mistral", {"sliding_window": 8}),
        ("lfm2", {"layer_types": ["conv", "full_attention"]}),
    ],
)
def test_the_cache_stays_right_with_full_sliding_and_recurrent_layers(tiny, kind, settings):
    network, tokenizer = tiny(kind, **settings)
    # Random weights end no sentence, so every few tokens are made to.
    network.lm_head.register_forward_hook(_ends_lines)
    request = replace(REQUEST, constraint=all_equal(LEAVE, HOTELS))

    written = text_of(LocalModel((network, tokenizer), max_tokens=70).generate(request))

    assert quotes(written)
    assert written == by_transformers(network, tokenizer, request, 70).removeprefix(" ")


def _ends_lines(head, inputs, logits):
    logits[..., 198] += 1000 * (inputs[0][..., 0] > 0.3)


@pytest.mark.model
@pytest.mark.parametrize("options", [{"num_beams": 3}, {"prompt_lookup_num_tokens": 5}, {"do_sample": True}])
def test_the_processor_stays_sound_when_transformers_reorders_or_rewinds(tiny, options):
    network, tokenizer = tiny()
    network.lm_head.register_forward_hook(_ends_lines)

    written = by_transformers(
        network, tokenizer, replace(REQUEST, constraint=all_equal(LEAVE)), 60, **options
    )

    assert len(quotes(written)) == written.count("{doc_id") > 0
    assert all(quote in LEAVE for _, quote in quotes(written))


@pytest.mark.model
def test_a_retry_reads_only_what_is_new_in_its_prompt(tiny):
    network, tokenizer = tiny()
    model = LocalModel((network, tokenizer), max_tokens=1)
    list(model.generate(LONG_REQUEST))
    list(model.generate(REQUEST))  # As a judge would.
    assert sum(network.passes) > 800
    network.passes.clear()

    feedback = [{"role": "user", "content": LONG_REQUEST.messages[0]["content"] + "Try again."}]
    chunks = list(model.generate(Request(feedback, attempt=2)))

    assert sum(network.passes) < 15
    assert chunks[-1].finish_reason == "length"


@pytest.mark.model
def test_a_stream_computes_only_as_it_is_read_and_blocks_nobody(tiny):
    network, tokenizer = tiny()
    model = LocalModel((network, tokenizer), max_tokens=20)
    expected = [
        text_of(LocalModel((network, tokenizer), max_tokens=20).generate(r)) for r in (REQUEST, LONG_REQUEST)
    ]
    network.passes.clear()

    paused = model.generate(REQUEST)
    first = next(chunk for chunk in paused if chunk.text)
    assert len(network.passes) == 2
    with ThreadPoolExecutor(4) as threads:
        others = list(
            threads.map(lambda request: text_of(model.generate(request)), [REQUEST, LONG_REQUEST] * 3)
        )

    assert others == expected * 3
    assert first.text + text_of(paused) == expected[0]


@pytest.mark.model
async def test_async_leaves_the_event_loop_free_and_cancelling_stops_the_model(tiny):
    network, tokenizer = tiny()
    model = LocalModel((network, tokenizer), max_tokens=10)
    assert text_of([chunk async for chunk in model.agenerate(REQUEST)]) == text_of(model.generate(REQUEST))
    network.passes.clear()
    loop, reached, gate = asyncio.get_running_loop(), asyncio.Event(), Lock()

    def wait_at_the_gate(*_):
        loop.call_soon_threadsafe(reached.set)
        with gate:
            pass

    async def read_all():
        return [chunk async for chunk in model.agenerate(LONG_REQUEST)]

    network.register_forward_hook(wait_at_the_gate)
    with gate:
        task = asyncio.create_task(read_all())
        await reached.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
    await asyncio.sleep(0.1)

    assert network.passes == [256]


@pytest.mark.model
def test_a_prompt_over_the_window_is_refused(tiny):
    model = LocalModel(tiny(max_position_embeddings=100))

    with pytest.raises(InputError, match="window is 100"):
        list(model.generate(LONG_REQUEST))


@pytest.mark.model
def test_a_reasoning_block_that_the_template_opens_is_the_first_chunk(tiny, monkeypatch):
    network, tokenizer = tiny()
    monkeypatch.setattr(tokenizer, "chat_template", "{{ messages[0].content }}<think>\n")

    assert next(LocalModel((network, tokenizer)).generate(REQUEST)).text == "<think>"


@pytest.mark.model
def test_generate_kwargs_override_the_settings_that_came_with_the_weights(tiny):
    network, tokenizer = tiny()
    network.generation_config.update(do_sample=True, temperature=5.0, max_new_tokens=8)
    request = replace(REQUEST, constraint=None)
    settings = {"do_sample": False, "repetition_penalty": 3.0, "top_k": None}

    greedy = LocalModel.from_generate_kwargs(network, tokenizer, settings)
    sampling = LocalModel.from_generate_kwargs(network, tokenizer, {})
    stopping = LocalModel.from_generate_kwargs(network, tokenizer, {"eos_token_id": list(range(49152))})

    expected = by_transformers(network, tokenizer, request, 8, **settings)
    assert text_of(greedy.generate(request)) == expected.removeprefix(" ")
    assert text_of(sampling.generate(request)) != text_of(sampling.generate(request))
    assert text_of(stopping.generate(request)) == ""


@pytest.mark.model
def test_a_network_that_ignores_its_cache_is_an_error(tiny):
    network, tokenizer = tiny()
    network.register_forward_pre_hook(
        lambda _, args, named: (args, named | {"cache": None}), with_kwargs=True
    )

    with pytest.raises(ModelError, match="did not use the cache"):
        list(LocalModel((network, tokenizer)).generate(REQUEST))


@pytest.mark.model
@pytest.mark.parametrize("opening", ["", "<think>\n"])
def test_even_random_weights_follow_a_schema(tiny, monkeypatch, opening):
    network, tokenizer = tiny()
    monkeypatch.setattr(tokenizer, "chat_template", "{{ messages[0].content }}" + opening)
    fields = {"verdict": {"enum": ["oui", "否"]}, "sure": {"type": "boolean"}}
    schema = SchemaConstraint("s", {"type": "object", "properties": fields, "required": list(fields)})

    chunks = list(LocalModel((network, tokenizer)).generate(replace(REQUEST, constraint=schema)))

    reply = json.loads(text_of(chunks))
    assert reply["verdict"] in ("oui", "否")
    assert reply["sure"] in (True, False)
    assert chunks[-1].finish_reason == "stop"


@pytest.mark.model
def test_a_schema_that_cannot_be_compiled_is_named(tiny):
    request = replace(REQUEST, constraint=SchemaConstraint("odd", {"type": "colour"}))

    with pytest.raises(InputError, match="'odd'"):
        list(LocalModel(tiny()).generate(request))


@pytest.mark.model
def test_a_pickle_holds_the_name_and_not_the_weights(exact):
    model = LocalModel(SMALL_MODEL, dtype="float32", max_tokens=3)
    expected = text_of(model.generate(REQUEST))

    assert len(pickle.dumps(model)) < 1000
    assert text_of(pickle.loads(pickle.dumps(model)).generate(REQUEST)) == expected


@pytest.mark.model
def test_the_cpu_kernels_give_the_logits_that_transformers_does(tiny):
    import torch

    from fullcite.generation.local.kernels import FAMILIES, tune
    from fullcite.generation.local.network import Context, Network

    def read(network):
        context, tokens = Context(Network(network, Lock())), list(range(100, 150))
        steps = [context.logits(tokens[:end], last) for end, last in ((30, 30), (31, 1), (36, 5), (50, 40))]
        return torch.cat([torch.tensor(logits) for logits in steps])

    for family in FAMILIES:
        shape = {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.3}
        network = tiny(family, **shape, sliding_window=8, pad_token_id=0, bos_token_id=1)[0].bfloat16()
        expected = read(network)
        tune(network)

        assert (network.config._attn_implementation == "fullcite") == torch.cpu._is_avx512_bf16_supported()
        assert (read(network) - expected).abs().mean() < 0.03 * expected.abs().mean(), family
