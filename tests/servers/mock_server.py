"""A loopback server that speaks the chat APIs of OpenAI, Ollama and TGI, and ignores every constraint."""

import json
import re
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread


class MockServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.host}/v1"
        self.reply = "Hello there."
        """The text, or a function from the request's body to it."""
        self.finish_reason = "stop"
        self.fault = None
        """A status code, "silence", "torn", "error", "refusal", "page", "hang", or bytes to send."""
        self.cards = [{"id": "other", "max_model_len": 1}, {"id": "m", "max_model_len": 9000}]
        self.bodies, self.headers = [], []
        self.waiting, self.hung_up = Event(), Event()

    def __enter__(self):
        Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.headers.append(self.headers)
        self.send({"data": self.server.cards}, status=200 if self.server.cards else 404)

    def do_POST(self):
        mock = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        mock.bodies.append(body)
        mock.headers.append(self.headers)
        text = mock.reply(body) if callable(mock.reply) else mock.reply
        if isinstance(mock.fault, int):
            self.send({"error": {"message": "Not now."}}, status=mock.fault)
        elif isinstance(mock.fault, bytes):
            is_events = body.get("stream") and self.path != "/api/chat"
            self.start("text/event-stream" if is_events else "application/json")
            self.wfile.write(b"data: %b\n\n" % mock.fault if is_events else mock.fault + b"\n")
        elif mock.fault == "page":
            self.start("text/html")
            self.wfile.write(b"<html>Welcome</html>")
        elif body.get("stream"):
            self.stream(body, re.findall(r".{1,5}", text, re.DOTALL))
        elif mock.fault == "hang":
            self.wait_for_hang_up()
        elif "inputs" in body:
            self.send([{"generated_text": text}])
        elif self.path == "/api/chat":
            self.send({"message": {"role": "assistant", "content": text}, **self.ollama_ending()})
        else:
            message = {"content": None, "refusal": "No."} if mock.fault == "refusal" else {"content": text}
            message["role"] = "assistant"
            choice = {"message": message, "finish_reason": mock.finish_reason}
            self.send({"choices": [choice], "usage": {"prompt_tokens": 11, "completion_tokens": 7}})

    def stream(self, body, pieces):
        fault, reason, ollama = self.server.fault, self.server.finish_reason, self.path == "/api/chat"
        usage = {"prompt_tokens": 11, "completion_tokens": 7}
        if ollama:
            parts = [{"message": {"role": "assistant", "content": piece}} for piece in [*pieces, ""]]
            parts[-1].update(self.ollama_ending())
        elif "inputs" in body:
            parts = [{"index": 0, "token": {"id": 0, "text": piece, "special": False}} for piece in pieces]
        else:
            key = "refusal" if fault == "refusal" else "content"
            parts = [{"choices": [{"delta": {"role": "assistant", key: piece}}]} for piece in pieces]
            parts.append({"choices": [{"delta": {}, "finish_reason": reason}]})
            if body.get("stream_options"):
                parts[0]["usage"] = {**usage, "completion_tokens": 1}
                parts.append({"choices": [], "usage": usage})
        if fault in ("silence", "torn", "error", "hang"):
            parts = parts[:1] + [{"error": "Out of memory."}] * (fault == "error")
        self.start("text/event-stream", length=10**6 if fault == "torn" else None)
        for part in parts:
            self.wfile.write(
                (json.dumps(part) + "\n" if ollama else f"data: {json.dumps(part)}\n\n").encode()
            )
        if fault == "hang":
            self.wait_for_hang_up()

    def ollama_ending(self):
        return {
            "done": True,
            "done_reason": self.server.finish_reason,
            "prompt_eval_count": 11,
            "eval_count": 7,
        }

    def wait_for_hang_up(self):
        self.server.waiting.set()
        self.connection.settimeout(20)
        # A client that closes with bytes unread resets the connection.
        with suppress(ConnectionResetError):
            if self.connection.recv(1):
                return
        self.server.hung_up.set()

    def start(self, kind, status=200, length=None):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        if length:
            self.send_header("Content-Length", length)
        self.end_headers()

    def send(self, body, status=200):
        self.start("application/json", status)
        self.wfile.write(json.dumps(body).encode())
