"""Ends a blocking call from another thread. A generator cannot be closed while it waits for a server."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from typing import Any

_current: ContextVar[Connection] = ContextVar("fullcite_connection")


class Connection:
    """Stands for the connection of whichever call runs in `context`."""

    def __init__(self) -> None:
        self.context = copy_context()
        self.context.run(_current.set, self)
        self.response: Any = None
        self.is_cut = False

    def cut(self) -> None:
        self.is_cut = True
        response = self.response
        # Other calls share an HTTP/2 connection, or may already have taken over a finished one.
        if response is None or response.is_closed or not response.http_version.startswith("HTTP/1"):
            return
        stream = response.extensions.get("network_stream")
        if isinstance(own := stream and stream.get_extra_info("socket"), socket.socket):
            with suppress(OSError):
                # Not `own.shutdown`: a TLS socket's would take its state away from under the reader.
                socket.socket.shutdown(own, socket.SHUT_RDWR)


@contextmanager
def interruptible(response: Any) -> Iterator[None]:
    """While an httpx response is read in here, cutting the caller's `Connection` ends the read."""
    connection = _current.get(None) or Connection()
    connection.response = response
    try:
        if connection.is_cut:
            connection.cut()
        yield
    finally:
        connection.response = None
