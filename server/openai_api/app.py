"""The routes, and the life of one request: its limits, its stream, and a client that leaves."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from ponder.agents import limits
from ponder.agents.sessions.workspace import Workspace
from ponder.server.openai_api.body import read_body, validated
from ponder.server.openai_api.chat_completion import ChatCompletion, Json
from ponder.server.openai_api.chat_request import ChatRequest
from ponder.server.openai_api.conversations import Conversations
from ponder.server.openai_api.errors import ApiError, of_exception
from ponder.server.openai_api.guard import HEALTH
from ponder.server.openai_api.response import Response
from ponder.server.openai_api.response_request import ResponseRequest
from ponder.server.openai_api.served_turn import ServedTurn
from ponder.server.openai_api.turn_text import run_for_reasoning, run_in_pieces

OnAnswer = Callable[[ServedTurn], object]
Writer = ChatCompletion | Response
"""It holds a request, and writes the reply in the form of that request's route."""

_RESPONSES = "/v1/responses"
_KEEP_ALIVE = ": keep-alive\n\n"
_STREAM_HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),  # Otherwise nginx holds the chunks back.
]


def make_app(workspace: Workspace, saves: bool, on_answer: OnAnswer) -> Starlette:
    team, started = workspace.config.team, int(time.time())
    models = {
        name: {"id": name, "object": "model", "created": started, "owned_by": "ponder"}
        for name in team.agents
    }

    async def list_models(request: Request) -> JSONResponse:
        return JSONResponse({"object": "list", "data": list(models.values())})

    async def get_model(request: Request) -> JSONResponse:
        if model := models.get(request.path_params["name"]):
            return JSONResponse(model)
        return ApiError(404, "model_not_found", "There is no such agent.", "model").response()

    async def health(request: Request) -> JSONResponse:
        return JSONResponse({"status": "ok"})

    async def no_route(request: Request, error: Exception) -> JSONResponse:
        assert isinstance(error, HTTPException)
        message = "ponder serves GET /v1/models, POST /v1/chat/completions and POST /v1/responses."
        headers = dict(error.headers or {})
        return ApiError(error.status_code, "unknown_url", message, headers=headers).response()

    answers = Answers(Conversations(workspace, saves), on_answer)
    routes = [
        Route("/v1/chat/completions", answers, methods=["POST"]),
        Route(_RESPONSES, answers, methods=["POST"]),
        Route("/v1/models", list_models),
        Route("/v1/models/{name:path}", get_model),
        Route(HEALTH, health),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: no_route})


class Answers:
    def __init__(self, conversations: Conversations, on_answer: OnAnswer) -> None:
        self._conversations = conversations
        self._on_answer = on_answer
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        output = Output(scope, receive, send)
        self._in_flight += 1
        try:
            if self._in_flight > limits.REQUESTS_AT_ONCE:
                message = f"{limits.REQUESTS_AT_ONCE} requests are in flight, the limit."
                raise ApiError(429, "rate_limit_exceeded", message, headers={"retry-after": "1"})
            output.writer = writer = await self._read(Request(scope, receive))
            await output.end(await self._unless_it_leaves(writer, output, receive))
        except ClientDisconnect:
            pass
        except asyncio.CancelledError:
            await output.fail(ApiError(503, "server_stopped", "The server was stopped."))
        except Exception as error:
            await output.fail(of_exception(error))
        finally:
            self._in_flight -= 1

    async def _read(self, request: Request) -> Writer:
        body, store = await read_body(request), self._conversations.store
        if request.scope["path"] != _RESPONSES:
            return ChatCompletion(await validated(ChatRequest, body))
        asked = await validated(ResponseRequest, body)
        if store:
            await store.written()
        conversation = asked.conversation(store)
        fields = json.dumps(asked.chat_fields(conversation)).encode()
        return Response(asked, await validated(ChatRequest, fields), conversation, store)

    async def _unless_it_leaves(
        self, writer: Writer, output: "Output", receive: Receive
    ) -> Json | str:
        answering = asyncio.create_task(self._answer(writer, output))
        leaving: asyncio.Future[Any] = asyncio.ensure_future(receive())
        try:
            await asyncio.wait([answering, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            answering.cancel()
            await asyncio.wait([answering])
        if answering.cancelled():
            raise ClientDisconnect
        return answering.result()

    async def _answer(self, writer: Writer, output: "Output") -> Json | str:
        """Gives the body or the last events, to be sent once a follow-up can find this turn."""
        async with self._conversations.turn_for(writer.request) as served:
            if writer.request.stream:
                async with aclosing(run_in_pieces(served)) as pieces:
                    async for piece in pieces:
                        is_news = piece.text or not output.is_streaming
                        await output.write(writer.events_for(piece) if is_news else _KEEP_ALIVE)
                ending: Json | str = writer.last_events(served)
            else:
                ending = writer.whole(served, await run_for_reasoning(served))
            self._on_answer(served)
        return ending


class Output:
    """One JSON body, or else a stream of events from the first of those on."""

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._connection = (scope, receive, send)
        self._send = send
        self.is_streaming = False
        self.writer: Writer | None = None

    async def end(self, ending: Json | str) -> None:
        if isinstance(ending, str):
            await self.write(ending, is_last=True)
        else:
            await JSONResponse(ending)(*self._connection)

    async def fail(self, error: ApiError) -> None:
        if self.writer and self.is_streaming:
            await self.end(self.writer.events_of_failure(error))
        else:
            await error.response()(*self._connection)

    async def write(self, events: str, is_last: bool = False) -> None:
        body = {"type": "http.response.body", "body": events.encode()}
        with suppress(OSError):  # The client has left, which is noticed elsewhere.
            if not self.is_streaming:
                self.is_streaming = True
                start = {"type": "http.response.start", "status": 200, "headers": _STREAM_HEADERS}
                await self._send(start)
            await self._send(body | {"more_body": not is_last})
