"""A scripted provider on loopback that speaks OpenAI's protocol, or another of `providers`."""

import json
import re
import threading
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from http.server import ThreadingHTTPServer

from ponder.agents.patterns.escalation.sorting import SORTING
from tests.support.protocols.openai import OpenAI


@dataclass
class Say:
    text: str
    probabilities: dict[str, float] | None = None
    """By word; 0.999999 for the others. With None, the server gives no log-probabilities."""
    finish: str | None = "stop"
    """None drops the connection instead, and "unfinished" closes it in good order."""
    hold_at: str | None = None
    """The stream pauses before this text until `release` is set."""
    release: threading.Event = field(default_factory=threading.Event)
    reasoning: str = ""
    commentary: str = ""
    """In the Responses API: a message of that phase, before the text."""
    calls: list[tuple[str, str]] = field(default_factory=list)
    """Tool calls, each a name and its arguments."""
    error: "Refuse | None" = None
    """Sent within the stream, after the text."""
    junk: str = ""
    """Written into the stream as it is, after the text."""
    for_ever: str | Callable[[int], str] | None = None
    """After the text: "keep-alives", or the chunk that this gives for each number."""
    piece: str = r"\s*\S+|\s+"
    """The pattern of the text in one chunk."""
    keeps_alive: bool = False
    """Whether keep-alives are sent during the pause."""
    category: str | None = None
    """Anthropic's, for a refusal."""
    deltas: list[dict] = field(default_factory=list)
    beside: dict = field(default_factory=dict)
    usage: dict = field(default_factory=dict)
    """In OpenAI's protocol: deltas before the text, more keys of each chunk, more of the usage."""

    def pieces(self, text):
        return re.findall(self.piece, text)


@dataclass
class Refuse:
    status: int
    message: str = "scripted error"
    retry_after: str | None = "0"
    code: str | None = None
    is_page: bool = False
    """The message is the whole body, as from a proxy or a web server."""
    metadata: dict | None = None
    """OpenRouter's."""


class Considered(str):
    """A tier's reply in JSON, which the provider rewrites for a tier that wants a first line."""

    def with_first_line(self):
        said = json.loads(self)
        if question := said.get("question_for_user"):
            return f"[ask]\n{question}"
        if lacks := said.get("needs_access"):
            return f"[needs access: {lacks}]\n{said['answer']}"
        if said.get("no_right_answer"):
            return f"[open]\n{said['answer']}"
        reason = f": {said['escalation_reason']}" if said["escalation_reason"] else ""
        return f"[sure {said['confidence']}{reason}]\n{said['answer']}"


def considered(answer, confidence, reason=None, **more):
    """A tier's reply, in whichever form it is asked for."""
    fields = {"answer": answer, "confidence": confidence, "basis": f"Thought about {answer}"}
    return Considered(json.dumps(fields | {"escalation_reason": reason} | more))


def asking(question):
    return considered("", 1, question_for_user=question)


def wants_a_first_line(request):
    return "[sure N]" in told(request)


def calling(name, /, **arguments):
    return Say("", calls=[(name, json.dumps(arguments))])


def shape_of(request):
    return request.get("response_format", {}).get("json_schema", {}).get("name")


def told(request):
    return "\n".join(_text_of(message.get("content") or "") for message in request["messages"])


def _text_of(content):
    is_marked = isinstance(content, list) and all("text" in block for block in content)
    return "\n\n".join(block["text"] for block in content) if is_marked else str(content)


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

    def __init__(self, protocol=OpenAI, minds_paths=False):
        super().__init__(("127.0.0.1", 0), protocol)
        self.protocol = protocol
        self.minds_paths = minds_paths
        self.strays = []
        """The paths that were refused, as the protocol has no such route."""
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.rule = None
        """A function from a request to a reply, or to None for the next scripted one."""
        self.sort = "fact"
        """What a small model calls each message. Those requests are kept apart, in `sortings`."""
        self.sortings = []
        self.otherwise = lambda request: Refuse(418, "nothing was scripted")
        self.pages = {}
        self.listings = []
        self.listing_key = None
        """If it is set, a page is served only to its bearer."""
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

    def talk(self):
        """The text of the last request, without its system message."""
        return told(
            {"messages": [m for m in self.requests[-1]["messages"] if m["role"] != "system"]}
        )

    def answer(self, handler):
        reply = self.reply_to(handler.sent)
        (handler.refuse if isinstance(reply, Refuse) else handler.stream)(reply)

    def reply_to(self, request):
        if told(request).startswith(SORTING):
            self.sortings.append(request)
            return Say(f"Kind: {self.sort}")
        self.requests.append(request)
        if fault := fault_in(request["messages"]):
            return Refuse(418, fault)
        reply, queue = self.rule and self.rule(request), self._scripts[request["model"]]
        if reply is None:
            reply = queue.popleft() if queue else self.otherwise(request)
        reply = Say(reply) if isinstance(reply, str) else reply
        if isinstance(getattr(reply, "text", None), Considered) and wants_a_first_line(request):
            return replace(reply, text=reply.text.with_first_line())
        return reply

    def use_tls(self, context):
        self.url, accept = self.url.replace("http", "https"), self.get_request

        def get_request():
            connection, address = accept()
            return context.wrap_socket(connection, server_side=True), address

        self.get_request = get_request

    def close(self):
        self.closing = True
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""
