"""A loopback provider. The last message says what to stream: `send-SHAPE-TOKENS-RATE`."""

import itertools
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FIRST, LAST = "QFIRSTQ", "QLASTQ"


def prose(n):
    return (
        f"## Stage {n}\n\nHere is **stage {n}** of the work, with a `name` in it and enough plain "
        "words that it has to wrap in a terminal of any common width, and then a few more.\n\n"
        "- one thing to keep in mind\n- another with some *stress*\n- and the last of them\n\n"
        f"```python\n{code(n)}```\n\n"
    )


def code(n):
    return (
        f"def stage_{n}(rows):\n    found = 0\n    for row in rows:\n"
        f"        found += row * {n}\n    return found\n"
    )


SHAPES = {
    "prose": ("", prose, ""),
    "code": ("```python\n", code, "\n```"),
    "table": (
        "| n | name | note |\n| --- | --- | --- |\n",
        "| {0} | row {0} | **fine** |\n".format,
        "",
    ),
}


def reply(shape, count):
    """Tokens of four characters, between two marks."""
    opening, part, closing = SHAPES[shape]
    text, numbers = opening, itertools.count(1)
    while len(text) + len(more := part(next(numbers))) <= 4 * count:
        text += more
    return [f"{FIRST}\n\n", *re.findall(".{1,4}", text + closing, re.DOTALL), f"\n\n{LAST}"]


class Provider(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.began = self.ended = None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request, client_address):
        """Apps are killed when they have been measured."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self.start("application/json")
        self.put(json.dumps({"data": [{"id": "mock", "object": "model"}], "models": []}))
        self.put("")

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        asked = re.search(r"send-(\w+)-(\d+)-(\d+)", str(request["messages"][-1]["content"]))
        tokens = reply(asked[1], int(asked[2])) if asked else [f"{FIRST} ", "hello"]
        self.start("text/event-stream")
        self.server.began = began = time.monotonic()
        for number, token in enumerate(tokens):
            time.sleep(max(began + number / int(asked[3]) - time.monotonic(), 0) if asked else 0)
            self.event({"role": "assistant", "content": token})
        self.server.ended = time.monotonic()
        self.event({}, "stop")
        self.put("data: [DONE]\n\n")
        self.put("")

    def start(self, kind):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()

    def event(self, delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "mock"}
        self.put(f"data: {json.dumps(chunk | {'choices': [choice]})}\n\n")

    def put(self, text):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(text.encode()), text.encode()))
