import pytest

from tests.servers.mock_server import MockServer


@pytest.fixture
def mock(monkeypatch):
    """A scripted server on loopback, and an environment with nothing of OpenAI's in it."""
    for name in ("API_KEY", "ADMIN_KEY", "BASE_URL", "CUSTOM_HEADERS", "ORG_ID", "PROJECT_ID"):
        monkeypatch.delenv(f"OPENAI_{name}", raising=False)
    with MockServer() as server:
        yield server
