"""What MCP asks of a client when a reply is an error, a session expires or a list has pages."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.provider import calling


class Handler(BaseHTTPRequestHandler):
    """Revision 2025-11-25, the last with sessions. A tool gives its session's count of calls."""

    def do_POST(self):
        server, session = self.server, self.headers["mcp-session-id"]
        sent = json.loads(self.rfile.read(int(self.headers["content-length"])))
        method, params = sent["method"], sent.get("params") or {}
        reply = {"error": {"code": -32601, "message": "No such method"}}
        if method == "initialize":
            server.opened += 1
            server.calls[session := str(server.opened)] = 0
            info = {"name": "counter", "version": "1"}
            result = {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": info}
            reply = {"result": result}
        elif session and (session not in server.calls or method == server.always_expired_for):
            self.send_error(404)
            return
        elif method == "tools/list":
            names, cursor = server.pages[params.get("cursor")]
            tools = [{"name": name, "inputSchema": {"type": "object"}} for name in names]
            reply = {
                "result": {"tools": tools} | ({} if cursor is None else {"nextCursor": cursor})
            }
        elif method == "tools/call":
            server.calls[session] += 1
            counted = {
                "result": {"content": [{"type": "text", "text": str(server.calls[session])}]}
            }
            reply = params["arguments"] or counted
        self.send_response(200 if "id" in sent else 202)
        self.send_header("content-type", "application/json")
        if session:
            self.send_header("mcp-session-id", session)
        self.end_headers()
        self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": sent.get("id")} | reply).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.opened, server.calls, server.always_expired_for = 0, {}, None
        server.pages = {None: (["count"], None)}
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def chat(team, server):
    url = f"http://127.0.0.1:{server.server_port}/mcp"
    return team("chat", f"tools = ['a']\n[mcp.a]\nallow = ['*']\nurl = '{url}'")


def results(provider):
    return [each["content"] for each in provider.requests[-1]["messages"] if each["role"] == "tool"]


@pytest.mark.parametrize(
    "reply",
    [
        *({"error": {"code": code, "message": "no luck"}} for code in (-32603, -32602, -32000)),
        {"result": {"content": "no luck"}},
    ],
)
async def test_an_error_in_a_reply_leaves_the_server_what_it_holds(provider, chat, reply):
    count = calling("a_count")
    provider.script(middle=[count, calling("a_count", **reply), count, "Done"])
    await chat.send("Go")
    first, error, third = results(provider)
    assert (first, third) == ("1", "3") and "answered with an error" in error


async def test_an_expired_session_is_replaced_for_a_listing_and_for_a_call(provider, chat, server):
    provider.script(middle=["Hello", calling("a_count"), "Done"])
    await chat.send("Hi")
    server.calls.clear()
    provider.rule = lambda request: server.calls.clear()
    turn = await chat.send("Go")
    assert (turn.notices, results(provider), server.opened) == ([], ["1"], 3)


async def test_a_request_is_sent_again_only_once(provider, chat, server):
    server.always_expired_for = "tools/call"
    provider.script(middle=[calling("a_count"), "Sorry"])
    await chat.send("Go")
    assert "HTTP 404" in results(provider)[0] and server.opened == 2


@pytest.mark.parametrize(
    "pages",
    [
        {None: (["x"], "2"), "2": ([], ""), "": (["y"], None)},
        {None: (["x"], "2"), "2": (["y"], ""), "": (["x"], "2")},
    ],
)
async def test_an_empty_cursor_is_followed_but_not_in_circles(provider, chat, server, pages):
    server.pages = pages
    provider.script(middle="Done")
    await chat.send("Go")
    assert [tool["function"]["name"] for tool in provider.requests[0]["tools"]] == ["a_x", "a_y"]
