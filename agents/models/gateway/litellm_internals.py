"""Every use of a part of litellm that its makers do not promise to keep.

No call depends on these. If a release of litellm removes or changes one, its function here does
nothing, and ponder loses only what the docstring names.
"""

import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import wraps
from inspect import iscoroutinefunction
from pkgutil import resolve_name
from typing import Any

from ponder.agents.models.gateway.raw_reply import RawReply

_CHUNKS_KEPT_AT_EACH_END = 16
# Each of litellm's routes sends its request through one of these methods.
_SENDERS = {
    "custom_httpx.http_handler:AsyncHTTPHandler": "post",
    "openai.openai:OpenAIChatCompletion": "make_openai_chat_completion_request",
    "azure.azure:AzureChatCompletion": "make_azure_openai_chat_completion_request",
}
_reader: ContextVar[RawReply | None] = ContextVar("reader", default=None)


@contextmanager
def read_first_by(raw: RawReply) -> Iterator[None]:
    """Within this, what litellm receives passes through `raw`."""
    token = _reader.set(raw)
    try:
        yield
    finally:
        _reader.reset(token)


def expose_responses() -> None:
    """Make `read_first_by` work. Without it, calls lose what `RawReply` adds.

    litellm has no hook for a response, and wants another type of client for each route. So only
    the response to ponder's own request is changed: no HTTP client is, nor anyone else's call.
    """
    for path, name in _SENDERS.items():
        with suppress(ImportError, AttributeError):
            owner = resolve_name(f"litellm.llms.{path}")
            setattr(owner, name, _exposing(getattr(owner, name)))


def _exposing(send: Any) -> Any:
    @wraps(send)
    async def send_and_expose(*args: Any, **kwargs: Any) -> Any:
        if (raw := _reader.get()) is None:
            return await send(*args, **kwargs)
        raw.content_type = None  # A request for a token may have gone first.
        result = await send(*args, **kwargs)
        with suppress(AttributeError, LookupError):
            # The routes through OpenAI's library give the headers and a stream.
            _pass_through(raw, result[1].response if isinstance(result, tuple) else result)
        return result

    return send_and_expose


def _pass_through(raw: RawReply, response: Any) -> None:
    read = response.aiter_bytes

    async def read_through(chunk_size: int | None = None) -> AsyncIterator[bytes]:
        async for data in read(chunk_size):
            if data and (passed_on := raw.received(data)):
                yield passed_on
        if rest := raw.received(b""):
            yield rest

    response.aiter_bytes = read_through
    raw.content_type = response.headers.get("content-type", "")
    with suppress(RuntimeError):  # A request that was redirected or streamed keeps no body.
        raw.request = response.request.content


def skip_accounting() -> None:
    """Within `read_first_by`, litellm then neither prices a call nor prepares a record of it.

    ponder counts for itself, and that work would nearly double what a call costs the processor.
    """
    with suppress(ImportError, AttributeError):
        log = resolve_name("litellm.litellm_core_utils.litellm_logging:Logging")
        price, report = log.response_cost_calculator, log.dispatch_success_handlers

        def maybe_price(*args: Any, **kwargs: Any) -> Any:
            return None if _reader.get() else price(*args, **kwargs)

        async def maybe_report(*args: Any, **kwargs: Any) -> Any:
            return None if _reader.get() else await report(*args, **kwargs)

        if iscoroutinefunction(report) and not iscoroutinefunction(price):
            log.response_cost_calculator, log.dispatch_success_handlers = maybe_price, maybe_report


def forget_middle_chunks(stream: Any) -> None:
    """Drop the chunks that litellm has kept, except the first and last, which hold the usage.

    litellm would join them all into a reply that ponder does not use. On a long reply, that takes
    about 60% more CPU, and 3 MB for each thousand chunks.
    """
    chunks = getattr(stream, "chunks", None)
    if isinstance(chunks, list):
        del chunks[_CHUNKS_KEPT_AT_EACH_END:-_CHUNKS_KEPT_AT_EACH_END]


def trust_the_system() -> None:
    """Have litellm trust the system's certificate authorities too, which hold a company's own.

    Without this, it trusts only certifi's, or those in `SSL_CERT_FILE`. Its `ssl_verify` setting
    takes no context, and truststore's own switch would change TLS for the whole program.
    """
    with suppress(Exception):
        import truststore
        from litellm.llms.custom_httpx import http_handler

        create = http_handler._create_ssl_context

        def create_context(cafile: str | None = None, **hardening: Any) -> Any:
            if any(hardening.values()):
                return create(cafile=cafile, **hardening)
            context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            if cafile:
                context.load_verify_locations(cafile)
            return context

        setattr(http_handler, "_create_ssl_context", create_context)  # noqa: B010 - for mypy
        http_handler.get_ssl_configuration()  # Or the first call holds the event loop for 40 ms.
