"""Closing a stream hangs up on each provider, with no help from the garbage collector."""

import asyncio
import gc
import threading
from contextlib import suppress

import pytest

from llamaindex_fullcite import FullCiteSynthesizer
from tests.llamaindex.parts import QUESTION, handbook
from tests.providers.llamaindex_models import PROVIDERS, connect
from tests.providers.mock import MockProvider, _Handler
from tests.providers.wire import Say


class Stalling(_Handler):
    """Sends the start of a stream, and then waits for the client to go."""

    protocol_version = "HTTP/1.1"

    def send_header(self, name, value):
        if name == "Content-Length":
            self.size, name, value = int(value), "Transfer-Encoding", "chunked"
        super().send_header(name, value)

    def end_headers(self):
        super().end_headers()
        self.wfile.write(b"%x\r\n" % self.size)

    def do_POST(self):
        super().do_POST()
        self.wfile.write(b"\r\n")
        self.close_connection = True
        self.connection.settimeout(5)
        with suppress(TimeoutError):
            with suppress(ConnectionResetError):
                self.connection.recv(1)
            self.server.hung_up.set()


@pytest.fixture
def stalling(provider_server):
    with MockProvider() as server:
        server.RequestHandlerClass, server.hung_up = Stalling, threading.Event()
        server.say(Say("Oh, you get 25 days. " * 20, fault="broken"))
        gc.disable()
        yield server
        gc.enable()


def writer(provider, server):
    return FullCiteSynthesizer(connect(provider, server.host), verifier=None, streaming=True)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_stream(stalling, provider):
    parts = writer(provider, stalling).synthesize(QUESTION, handbook()).response_gen
    next(parts)
    parts.close()
    assert stalling.hung_up.wait(3)


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_an_async_stream(stalling, provider):
    parts = (await writer(provider, stalling).asynthesize(QUESTION, handbook())).response_gen
    await anext(parts)
    await parts.aclose()
    assert await asyncio.to_thread(stalling.hung_up.wait, 3)
