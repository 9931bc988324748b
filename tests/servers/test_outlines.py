import ollama
import openai
import outlines
import pytest
from huggingface_hub import AsyncInferenceClient, InferenceClient
from outlines.models.base import Model

from fullcite.generation.models import as_chat_model
from fullcite.generation.servers.fields import grammar_for
from fullcite.generation.servers.outlines import OutlinesModel
from fullcite.types.errors import InputError
from fullcite.types.model import QuoteConstraint, Request, SchemaConstraint
from fullcite.types.source import Source

MESSAGES = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
QUOTES = QuoteConstraint({1: Source(text="Staff get 25 days of leave.")})
SCHEMA = SchemaConstraint("reply", {"type": "object", "properties": {"n": {"type": "integer"}}})


def ask(model, constraint=None, stream=False):
    return "".join(chunk.text for chunk in model.generate(Request(MESSAGES, stream, constraint)))


@pytest.fixture
def client(mock):
    with openai.OpenAI(base_url=mock.url, api_key="k") as client:
        yield client


def test_vllm_and_sglang_get_the_quote_grammar_beside_the_users_settings(mock, client):
    ask(OutlinesModel(outlines.from_vllm(client, "m"), temperature=0.2, extra_body={"top_k": 3}), QUOTES)
    ask(as_chat_model(outlines.from_sglang(client, "m")), QUOTES)
    vllm, sglang = mock.bodies
    assert vllm["structured_outputs"]["grammar"] == sglang["ebnf"] == grammar_for(QUOTES)
    assert (vllm["model"], vllm["temperature"], vllm["top_k"]) == ("m", 0.2, 3)


def test_an_openai_client_at_another_address_is_an_unknown_server_until_named(mock, client):
    model = outlines.from_openai(client, "m")
    assert not OutlinesModel(model).info.constraints
    ask(OutlinesModel(model, server="llama.cpp"), QUOTES)
    assert mock.bodies[0]["grammar"] == grammar_for(QUOTES)


def test_ollama_gets_a_schema_and_tells_its_window(mock):
    model = OutlinesModel(outlines.from_ollama(ollama.Client(mock.host), "m"), options={"num_ctx": 8192})
    ask(model, SCHEMA)
    assert (model.info.constraints, model.info.context_window) == ({"schema"}, 8192)
    assert (mock.bodies[0]["format"], mock.bodies[0]["options"]) == (SCHEMA.schema, {"num_ctx": 8192})


@pytest.mark.parametrize("stream", [False, True])
async def test_tgi_gets_one_prompt_a_schema_and_room_to_answer(mock, stream):
    model = OutlinesModel(outlines.from_tgi(InferenceClient(mock.host, token="k")))
    assert ask(model, SCHEMA, stream) == "Hello there."
    async with AsyncInferenceClient(mock.host, token="k") as client:
        chunks = OutlinesModel(outlines.from_tgi(client)).agenerate(Request(MESSAGES, stream, SCHEMA))
        assert "".join([chunk.text async for chunk in chunks]) == "Hello there."
    for body in mock.bodies:
        assert body["inputs"] == "System: Be brief.\n\nUser: Hi\n\nAssistant:"
        assert body["parameters"]["grammar"] == {"type": "json", "value": SCHEMA.schema}
        assert body["parameters"]["max_new_tokens"] == 1024


def test_a_model_of_the_users_own_is_called_with_no_constraint():
    class Echo(Model):
        generate_batch = generate_stream = None

        def generate(self, model_input, output_type=None, **settings):
            return model_input.messages[-1]["content"] * settings["times"]

    model = OutlinesModel(Echo(), times=2)
    assert (ask(model), model.info.constraints) == ("HiHi", frozenset())


def test_misuse_names_the_remedy(mock, client):
    with pytest.raises(InputError, match="aanswer"):
        ask(OutlinesModel(outlines.from_ollama(ollama.AsyncClient(mock.host), "m")))
    with pytest.raises(InputError, match="Leave it out"):
        OutlinesModel(outlines.from_vllm(client, "m"), server="sglang")
    with pytest.raises(InputError, match="Pass it to Citer"):
        OutlinesModel("a name")
