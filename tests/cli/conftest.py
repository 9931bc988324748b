import pytest

from tests.cli.kit import TRUE
from tests.servers.mock_server import MockServer


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server():
    with MockServer() as server:
        server.reply = TRUE
        yield server
