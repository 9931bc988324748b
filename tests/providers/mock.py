"""OpenAI (chat and Responses), Anthropic, Gemini and Bedrock Converse on one loopback port.

Give a client `mock.host` (`mock.url` for OpenAI) and a dummy key, call `mock.say`, then read `mock.bodies`.
"""

import json
import struct
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.providers import wire
from tests.providers.wire import Say

_FORMATS = {
    "/chat/completions": wire.openai_chat,
    "/responses": wire.openai_responses,
    "/messages": wire.anthropic,
    "generatecontent": wire.gemini,
    "/converse": wire.bedrock,
}


class MockProvider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.host}/v1"
        self.say("Hello.")

    def say(self, *replies):
        """Start anew. Strings or `Say`s are given in turn, and the last is repeated."""
        self.replies = [Say(reply) if isinstance(reply, str) else reply for reply in replies]
        self.bodies = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        mock, path = self.server, self.path.lower()
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        say = mock.replies[min(len(mock.bodies), len(mock.replies) - 1)]
        mock.bodies.append(body)
        write = next((write for part, write in _FORMATS.items() if part in path), None)
        if write is None:
            return self.send_error(404)
        whole, events, ending = write(say, f"call{len(mock.bodies)}")
        encode = (lambda value: json.dumps(value)[:-1]) if say.fault == "garbage" else json.dumps
        events = events if say.fault == "broken" else events + ending
        if not (body.get("stream") or "stream" in path):
            kind, data = "application/json", encode(whole).encode()
        elif write is wire.bedrock:
            frames = (_frame(name, encode(value)) for event in events for name, value in event.items())
            kind, data = "application/vnd.amazon.eventstream", b"".join(frames)
        else:
            lines = [f"event: {e['type']}\n" if "type" in e else "" for e in events]
            text = "".join(f"{line}data: {encode(e)}\n\n" for line, e in zip(lines, events, strict=True))
            done = "data: [DONE]\n\n" if write is wire.openai_chat and not say.fault else ""
            kind, data = "text/event-stream", (text + done).encode()
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def _frame(name, payload):
    """One message of AWS's event stream encoding."""
    fields = {":event-type": name, ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        bytes([len(key)]) + key.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for key, value in fields.items()
    )
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload.encode()
    return message + struct.pack(">I", zlib.crc32(message))
