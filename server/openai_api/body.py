"""Reads a request's body, within the limits, and without holding up other requests."""

import asyncio
import json
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from starlette.requests import Request

from ponder.agents import limits
from ponder.agents.files.json_text import well_formed_value
from ponder.server.openai_api.errors import ApiError, invalid

ShapeT = TypeVar("ShapeT", bound=BaseModel)

_LONG = 50_000  # In bytes.


async def read_body(request: Request) -> bytes:
    _check_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async with asyncio.timeout(limits.REQUEST_SECONDS):
            async for piece in request.stream():
                body += piece
                _check_size(len(body))
    except TimeoutError:
        message = f"The body did not arrive within {limits.REQUEST_SECONDS} seconds."
        raise ApiError(408, "request_timeout", message) from None
    return bytes(body)


def _check_size(size: int) -> None:
    if size > limits.REQUEST_BYTES:
        limit = f"{limits.REQUEST_BYTES // limits.MB} MB"
        raise ApiError(413, "request_too_large", f"The body is larger than {limit}, the limit.")


async def validated(shape: type[ShapeT], body: bytes) -> ShapeT:
    def validate() -> ShapeT:
        return shape.model_validate(well_formed_value(json.loads(body)))

    try:
        return await asyncio.to_thread(validate) if len(body) > _LONG else validate()
    except ValidationError as error:
        first = error.errors()[0]
        param = ".".join(map(str, first["loc"])) or None
        message = first["msg"].removeprefix("Value error, ")
        raise invalid(f"{param}: {message}." if param else f"{message}.", param) from None
    except (ValueError, RecursionError) as error:
        raise invalid(f"The body is not JSON ({error}).") from None
