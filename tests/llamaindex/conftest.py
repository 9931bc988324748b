import pytest
from llama_index.core import Settings, settings

from tests.servers.mock_server import MockServer


@pytest.fixture(autouse=True)
def no_default_models(monkeypatch):
    """LlamaIndex falls back to OpenAI's hosted models wherever none is given."""

    def refusing(resolve):
        def checked(model, *args, **kwargs):
            assert model != "default", "This would use LlamaIndex's default model."
            return resolve(model, *args, **kwargs)

        return checked

    for name in ("resolve_llm", "resolve_embed_model"):
        monkeypatch.setattr(settings, name, refusing(getattr(settings, name)))
    for name in ("_llm", "_embed_model", "_callback_manager", "_prompt_helper"):
        monkeypatch.setattr(Settings, name, None)


@pytest.fixture
def server():
    with MockServer() as mock:
        yield mock
