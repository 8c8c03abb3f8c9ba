"""The HTTP side of a scripted provider, and the order in which any of them plays a reply."""

import itertools
import json
import re
import select
from http.server import BaseHTTPRequestHandler


class Handler(BaseHTTPRequestHandler):
    """A subclass gives one protocol's words for each step of `stream` and `refuse`.

    Its `understand` puts a request in OpenAI's form, so that one script serves every protocol.
    """

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    content_type = "text/event-stream"

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        path, key = self.path.partition("?")[0], self.server.listing_key
        self.server.listings.append({"headers": self.headers})
        if key and self.headers["Authorization"] != f"Bearer {key}":
            self._whole(401, "{}")
            return
        self._whole(
            200 if path in self.server.pages else 404, json.dumps(self.server.pages.get(path))
        )

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.minds_paths and not re.fullmatch(self.route, self.path):
            self.server.strays.append(self.path)
            self._whole(404, "404 page not found", "text/plain")
            return
        self.sent = {"path": self.path, "key": self.headers.get("Authorization")}
        self.sent |= self.understand(body) | {"raw": body, "headers": self.headers}
        try:
            self.server.answer(self)
        except ConnectionError:  # A hang-up can come before any write, and not only in a pause.
            self.server.hung_up.set()
            raise

    def refuse(self, refusal):
        if refusal.is_page:
            self._whole(refusal.status, refusal.message, "text/html")
        else:
            body = json.dumps(self.error(refusal), indent=2)
            self._whole(refusal.status, body, retry_after=self.retry_after(refusal))

    def retry_after(self, refusal):
        return refusal.retry_after

    def stream(self, say):
        self.say = say
        self.send_response(200)
        self.send_header("Content-Type", self.content_type)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.begin()
        if say.reasoning:
            self.think(say.reasoning)
        hold = say.text.index(say.hold_at) if say.hold_at is not None else len(say.text)
        self._words(say.text[:hold])
        if say.hold_at is not None and not self._wait(say.release):
            self.close_connection = True
            return
        self._words(say.text[hold:])
        for index, (name, arguments) in enumerate(say.calls):
            self.call(index, f"id{len(self.server.requests)}-{index}", name, arguments)
        if say.junk:
            self.write(say.junk)
        if say.for_ever:
            self._go_on(say.for_ever)
        if say.finish is None or say.for_ever:
            self.close_connection = True
            return
        if say.error:
            self.fail(say.error)
        elif say.finish != "unfinished":
            self.end(say.finish)
        self.write("")

    def begin(self):
        pass

    def keep_alive(self):
        self.write(": still here\n\n")

    def fail(self, refusal):
        self.event(self.error(refusal))

    def event(self, data):
        self.write(f"data: {json.dumps(data)}\n\n")

    def write(self, text):
        data = text.encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _words(self, text):
        for word in self.say.pieces(text):
            self.word(word)

    def _go_on(self, filler):
        for number in itertools.count():
            if self.server.closing or self._has_hung_up(0.02):
                return
            if filler == "keep-alives":
                self.keep_alive()
            else:
                self.word(filler(number))

    def _wait(self, release):
        """False if the client hung up first."""
        while not release.wait(0.01) and not self.server.closing:
            if self._has_hung_up(0):
                return False
            if self.say.keeps_alive:
                self.keep_alive()
        return True

    def _has_hung_up(self, patience):
        if gone := bool(select.select([self.connection], [], [], patience)[0]):
            self.server.hung_up.set()
        return gone

    def _whole(self, status, text, content_type="application/json", retry_after=None):
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        if retry_after is not None:
            self.send_header("Retry-After", retry_after)
        self.end_headers()
        self.wfile.write(data)


def said(role, content, calls=(), call_id=None):
    """A message in OpenAI's form. Each call is an id, a name and its arguments."""
    message = {"role": role, "content": content}
    if calls:
        message["tool_calls"] = [
            {"id": id, "function": {"name": name, "arguments": json.dumps(arguments)}}
            for id, name, arguments in calls
        ]
    return message | ({"tool_call_id": call_id} if role == "tool" else {})


def json_format(schema):
    """OpenAI's `response_format`: for this schema, or without one for any object."""
    if schema is None:
        return {"type": "json_object"}
    return {"type": "json_schema", "json_schema": {"name": schema.get("title"), "schema": schema}}
