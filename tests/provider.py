"""A scripted provider on loopback that speaks OpenAI's streaming protocol."""

import json
import math
import re
import select
import threading
from collections import defaultdict, deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    text: str
    probabilities: dict[str, float] | None = None
    """By word; 0.99 for the others. With None, the server gives no log-probabilities."""
    finish: str | None = "stop"
    """None drops the connection instead."""
    hold_at: str | None = None
    """The stream pauses before this text until `release` is set."""
    release: threading.Event = field(default_factory=threading.Event)
    reasoning: str = ""
    calls: list[tuple[str, str]] = field(default_factory=list)
    """Tool calls, each a name and its arguments."""


@dataclass
class Refuse:
    status: int
    message: str = "scripted error"
    retry_after: str | None = "0"


def considered(answer, confidence, reason=None, **more):
    """A tier's structured reply."""
    fields = {"answer": answer, "confidence": confidence, "reasoning": f"Thought about {answer}"}
    return json.dumps(fields | {"escalation_reason": reason} | more)


def asking(question):
    return considered("", 1, question_for_user=question)


def calling(name, /, **arguments):
    return Say("", calls=[(name, json.dumps(arguments))])


def shape_of(request):
    return request.get("response_format", {}).get("json_schema", {}).get("name")


def told(request):
    return "\n".join(str(message["content"] or "") for message in request["messages"])


def fault_in(messages):
    """What the strictest servers refuse. This one does too, so every test checks for it."""
    roles = "".join(message["role"][0] for message in messages)
    if not re.fullmatch(r"s?u(au|at+)*", roles):
        return f"roles do not alternate: {roles}"
    called = [call["id"] for each in messages for call in each.get("tool_calls", ())]
    if called != [each["tool_call_id"] for each in messages if each["role"] == "tool"]:
        return "a tool call and its result are parted"
    return None


class Provider(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.rule = None
        """A function from a request to a reply, or to None for the next scripted one."""
        self.otherwise = lambda request: Refuse(418, "nothing was scripted")
        self.pages = {}
        self.hung_up = threading.Event()
        self.closing = False
        self._scripts = defaultdict(deque)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, **replies):
        """Queue replies by model: a text, a `Say`, a `Refuse`, or a list of those."""
        for model, queued in replies.items():
            self._scripts[model] += queued if isinstance(queued, list) else [queued]

    @property
    def models_called(self):
        return [request["model"] for request in self.requests]

    def told(self, index=-1):
        """All the text of one request."""
        return told(self.requests[index])

    def reply_to(self, request):
        self.requests.append(request)
        if fault := fault_in(request["messages"]):
            return Refuse(418, fault)
        reply, queue = self.rule and self.rule(request), self._scripts[request["model"]]
        if reply is None:
            reply = queue.popleft() if queue else self.otherwise(request)
        return Say(reply) if isinstance(reply, str) else reply

    def close(self):
        self.closing = True
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self._json(200 if self.path in self.server.pages else 404, self.server.pages.get(self.path))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request |= {"path": self.path, "key": self.headers.get("Authorization")}
        reply = self.server.reply_to(request)
        if isinstance(reply, Refuse):
            self._json(reply.status, {"error": {"message": reply.message}}, reply.retry_after)
        else:
            self._stream(reply, request)

    def _json(self, status, body, retry_after=None):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        if retry_after is not None:
            self.send_header("Retry-After", retry_after)
        self.end_headers()
        self.wfile.write(data)

    def _stream(self, say, request):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        if say.reasoning:
            self._chunk(choices=[{"index": 0, "delta": {"reasoning_content": say.reasoning}}])
        hold = say.text.index(say.hold_at) if say.hold_at is not None else len(say.text)
        self._words(say.text[:hold], say, request)
        if say.hold_at is not None and not self._wait(say.release):
            self.close_connection = True
            return
        self._words(say.text[hold:], say, request)
        for index, (name, arguments) in enumerate(say.calls):
            head = {"index": index, "id": f"id{len(self.server.requests)}-{index}"}
            pieces = [head | {"type": "function", "function": {"name": name, "arguments": ""}}]
            pieces += [
                {"index": index, "function": {"arguments": part}}
                for part in (arguments[:3], arguments[3:])
            ]
            for piece in pieces:
                self._chunk(choices=[{"index": 0, "delta": {"tool_calls": [piece]}}])
        if say.finish is None:
            self.close_connection = True
            return
        self._chunk(choices=[{"index": 0, "delta": {}, "finish_reason": say.finish}])
        self._chunk(choices=[], usage={"prompt_tokens": 100, "completion_tokens": 20})
        self._event("[DONE]")
        self.wfile.write(b"0\r\n\r\n")

    def _words(self, text, say, request):
        for word in re.findall(r"\s*\S+|\s+", text):
            choice = {"index": 0, "delta": {"content": word}}
            if say.probabilities is not None and request.get("logprobs"):
                logprob = math.log(say.probabilities.get(word.strip(), 0.99))
                token = {"token": word, "logprob": logprob, "bytes": None, "top_logprobs": []}
                choice["logprobs"] = {"content": [token]}
            self._chunk(choices=[choice])

    def _wait(self, release):
        """False if the client hung up first."""
        while not release.wait(0.01) and not self.server.closing:
            if select.select([self.connection], [], [], 0)[0]:
                self.server.hung_up.set()
                return False
        return True

    def _chunk(self, **fields):
        head = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
        self._event(json.dumps(head | fields))

    def _event(self, data):
        event = f"data: {data}\n\n".encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(event), event))
