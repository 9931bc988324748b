import asyncio
import pickle

import openai
import pytest

from fullcite.generation.servers.openai import OpenAICompatible
from fullcite.types.errors import InputError, ModelError
from fullcite.types.model import ModelInfo, Request, SchemaConstraint
from tests.servers.mock_server import MockServer

MESSAGES = [{"role": "user", "content": "Hi"}]


def ask(model, **fields):
    return "".join(chunk.text for chunk in model.generate(Request(MESSAGES, **fields)))


async def aask(model, messages=MESSAGES):
    return "".join([chunk.text async for chunk in model.agenerate(Request(messages, stream=True))])


def test_an_unknown_server_gets_only_the_basic_fields(mock):
    model = OpenAICompatible("m", mock.url)
    ask(model, stream=True, attempt=3)
    assert model.info == ModelInfo()
    assert mock.bodies == [{"model": "m", "messages": MESSAGES, "stream": True}]
    assert len(mock.headers) == 1


def test_settings_are_sent_unchanged_beside_the_constraint(mock):
    model = OpenAICompatible(
        "m", mock.url, server="ollama", temperature=0.3, max_tokens=50, extra_body={"k": 1}
    )
    ask(model, attempt=2, constraint=SchemaConstraint("reply", {"type": "object"}))
    [body] = mock.bodies
    assert (body["temperature"], body["max_tokens"], body["k"]) == (0.3, 50, 1)
    assert body["response_format"]["json_schema"]["schema"] == {"type": "object"}
    assert "format" not in body
    assert model.info == ModelInfo(frozenset({"schema"}), max_output_tokens=50)


def test_the_window_is_the_servers_unless_given(mock, caplog):
    assert OpenAICompatible("m", mock.url, server="vllm").info.context_window == 9000
    assert OpenAICompatible("m", mock.url, server="vllm", context_window=7).info.context_window == 7
    mock.cards = []
    assert OpenAICompatible("m", mock.url, server="sglang").info.context_window is None
    assert "context_window=" in caplog.text


@pytest.fixture
def secrets(mock, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", f"secret-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "x-gateway-key: secret-1\nauthorization: Bearer secret-2")


@pytest.mark.usefixtures("secrets")
@pytest.mark.parametrize("api_key", [None, "", "own"])
@pytest.mark.parametrize("has_home", [False, True])
def test_nothing_from_the_environment_goes_to_another_server(mock, monkeypatch, api_key, has_home):
    with MockServer() as home:
        if has_home:
            monkeypatch.setenv("OPENAI_BASE_URL", home.url)
        model = OpenAICompatible("m", mock.url, server="vllm", api_key=api_key, headers={"X-Team": "a"})
        ask(model)
        asyncio.run(aask(model))
    assert len(mock.headers) == 3
    for headers in mock.headers:
        assert "secret" not in str(headers)
        assert (headers["Authorization"], headers["X-Team"]) == (f"Bearer {api_key or 'none'}", "a")


def test_the_environments_key_goes_to_the_environments_server(mock, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", mock.url)
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    ask(OpenAICompatible("m"))
    ask(OpenAICompatible("m", mock.url))
    assert [headers["Authorization"] for headers in mock.headers] == ["Bearer secret"] * 2


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"base_url": "localhost:8000"}, "http://"),
        ({"base_url": ""}, "http://"),
        ({"server": "llamacpp"}, "'llama.cpp'"),
        ({"stream": True}, "Leave it out"),
        ({"base_url": None}, "OPENAI_API_KEY"),
    ],
)
def test_bad_arguments_name_the_remedy(mock, options, remedy):
    with pytest.raises(InputError, match=remedy):
        OpenAICompatible("m", **{"base_url": mock.url, **options})


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("fault", "reason"), [(None, "content_filter"), (None, "abort"), ("refusal", "stop"), ("page", "stop")]
)
def test_a_reply_that_is_no_answer_is_an_error(mock, stream, fault, reason):
    mock.fault, mock.finish_reason = fault, reason
    with pytest.raises(ModelError):
        ask(OpenAICompatible("m", mock.url), stream=stream)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "body",
    [b"", b"\xff\xfe{", b"[1]", b'{"choices": "no"}', b'{"choices": [{"message": {"content": 5}}]}'],
)
def test_json_of_another_shape_is_a_model_error(mock, stream, body):
    mock.fault = body
    with pytest.raises(ModelError):
        ask(OpenAICompatible("m", mock.url), stream=stream)


def test_a_stalled_stream_times_out(mock):
    mock.fault = "hang"
    with pytest.raises(openai.APITimeoutError):
        ask(OpenAICompatible("m", mock.url, timeout=0.1, max_retries=0), stream=True)


def test_one_model_serves_concurrent_calls_on_one_loop_after_another(mock):
    mock.reply = lambda body: body["messages"][0]["content"]
    model = OpenAICompatible("m", mock.url)
    texts = [f"Question number {n}" for n in range(20)]

    async def ask_all():
        return await asyncio.gather(*(aask(model, [{"role": "user", "content": text}]) for text in texts))

    assert asyncio.run(ask_all()) == asyncio.run(ask_all()) == texts


def test_a_pickled_model_works_and_leaves_the_environments_key_out(mock, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", mock.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-from-the-environment")
    model = OpenAICompatible("m", server="vllm", max_tokens=9)

    saved = pickle.dumps(model)

    assert b"sk-from-the-environment" not in saved
    assert pickle.loads(saved).info == model.info
    assert ask(pickle.loads(saved)) == mock.reply
    assert mock.bodies[0]["max_tokens"] == 9
