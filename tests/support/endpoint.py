"""A scripted model behind a real HTTP server on loopback, which speaks OpenAI's chat API."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from answering import answer


class _Handler(BaseHTTPRequestHandler):
    """A reading takes the next of `readings`, and a reply the next of `drafts`.

    A mapping is the picks of an answer, text is sent as it is, a number is an HTTP status, bytes are the whole body,
    and a function is called for one of those.
    """

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.asked.append(request)
        schema = request.get("response_format", {}).get("json_schema", {}).get("schema")
        script, usual = (self.server.readings, {}) if schema else (self.server.drafts, "")
        step = script.pop(0) if script else usual
        step = step() if callable(step) else step
        message = {"role": "assistant", "content": json.dumps(answer(schema, **step)) if type(step) is dict else step}
        body = {"id": "1", "object": "chat.completion", "created": 1, "model": request["model"]}
        body["choices"] = [{"index": 0, "finish_reason": "stop", "message": message}]
        body["usage"] = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        with suppress(ConnectionError):
            self.send_response(step if type(step) is int else 200)
            self.send_header("content-type", "application/json")
            self.send_header("x-should-retry", "false")
            self.end_headers()
            self.wfile.write(step if type(step) is bytes else json.dumps(body).encode())

    def log_message(self, *_arguments):
        pass


@contextmanager
def serving(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.asked, server.readings, server.drafts = [], [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.setenv(name, "127.0.0.1")
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
