"""A scripted model that streams, for OpenClaw. It logs each request, and reads messages as readings.json says."""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from answering import answer

AGENT = "(the agent's words)"


def reply(request, folder):
    if "response_format" not in request:
        while (folder / "hold").exists():
            time.sleep(0.1)
        return AGENT
    schema, asked = request["response_format"]["json_schema"]["schema"], request["messages"][-1]["content"]
    readings = json.loads((folder / "readings.json").read_text())
    picks = next(each for text, each in readings.items() if asked.endswith(json.dumps(text)[1:]))
    if isinstance(picks, str):
        return picks
    return json.dumps(answer(schema, **{name: each for name, each in picks.items() if name in schema["properties"]}))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        with (self.server.folder / "requests.jsonl").open("a") as log:
            log.write(json.dumps(request) + "\n")
        words = {"role": "assistant", "content": reply(request, self.server.folder)}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for choice in ({"delta": words}, {"delta": {}, "finish_reason": "stop"}):
            chunk = {"id": "1", "model": request["model"], "choices": [{"index": 0, **choice}]}
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_arguments):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), Handler)
    server.folder = Path(sys.argv[1])
    server.serve_forever()
