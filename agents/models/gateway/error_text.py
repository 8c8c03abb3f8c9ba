"""Extracts a provider's own error message from the exceptions in which litellm wraps it."""

import ast
import html
import json
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http.client import responses
from typing import Any

from ponder.agents.errors import Failure
from ponder.agents.text.api_keys import without_keys
from ponder.agents.text.clean import one_line

_LONGEST_QUOTE = 8000
_WRAPPING = re.compile(
    r"^(?:(?:litellm\.)?(?:\w+Exception )?\w*(?:Error|Exception|Timeout)(?::| -) *|[A-Z_]{4,} - )+"
    r"|\.? Handle with `litellm.*"
    r"| - finish_reason: .*|\s*Traceback \(most recent call last\).*",
    re.DOTALL,
)
_QUOTED_BODY = re.compile(r"""\bb['"].*['"]|\{.*\}""", re.DOTALL)
_PAGE = re.compile(r"\s*<(?:!doctype|html|head|body)", re.IGNORECASE)
_TITLE = re.compile(r"<title[^>]*>([^<]*)", re.IGNORECASE)
_RETRY_DELAY = re.compile(r'"retryDelay": *"(\d+(?:\.\d+)?)s"')


@dataclass(frozen=True)
class ErrorText:
    message: str
    """The provider's message as one printable line, with any key removed."""
    whole_message: str
    """The same, however long."""
    status: int | None
    """The HTTP status of the error response, or litellm's guess if there was no such response."""
    is_http: bool
    """Whether the server refused with that status, before any stream began."""
    body: str
    """The raw error, to search for error codes. Never show it: it may hold a key."""
    class_names: frozenset[str]
    """The classes and base classes of the exception, and of each exception that caused it."""
    retry_after: float | None

    @staticmethod
    def of(
        error: BaseException, keys: Iterable[str | None], event: dict[str, Any] | None
    ) -> "ErrorText":
        """`event` is the error that the provider sent within its stream, if it sent one."""
        chain: list[Any] = list(_causes(error))
        class_names = frozenset(cls.__name__ for each in chain for cls in type(each).__mro__)
        refusals = [each.response for each in chain if _is_http(each)]
        if refusals:
            status, headers = refusals[0].status_code, refusals[0].headers
            body = next(filter(None, map(_text_of, refusals)), "")
        elif event is not None:
            codes = (event.get("status_code"), event.get("code"), _status_of(chain[0]))
            status = next((code for code in codes if isinstance(code, int)), None)
            headers, body = {}, json.dumps(event, ensure_ascii=False)
        else:
            # The chain runs from litellm's wrappers down to the transport's errors. The innermost
            # exception that is not the transport's is closest to what the provider said.
            inner = next(filter(_is_from_client, reversed(chain)), chain[0])
            status = _status_of(chain[0])
            headers = getattr(inner, "litellm_response_headers", None) or {}
            body = str(getattr(inner, "message", None) or inner) or type(inner).__name__
        status = status if isinstance(status, int) else None
        whole = without_keys(_extract_message(body), keys)
        message = one_line(whole, 240).rstrip(".")
        return ErrorText(
            message=message or f"HTTP {status} {responses.get(status or 0, '')}".strip(),
            whole_message=whole,
            status=status,
            is_http=bool(refusals),
            body=body,
            class_names=class_names,
            retry_after=_retry_after(headers, body),
        )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen: set[int] = set()
    # Stop at a `Failure`: it belongs to an earlier model, whose fallback raised this error.
    while error is not None and id(error) not in seen and not isinstance(error, Failure):
        seen.add(id(error))
        yield error
        error = getattr(error, "original_exception", None) or error.__cause__ or error.__context__


def _status_of(error: BaseException) -> object:
    return getattr(error, "status_code", None)


def _is_http(error: BaseException) -> bool:
    return type(error).__name__.endswith("HTTPStatusError")


def _is_from_client(error: BaseException) -> bool:
    return type(error).__module__.startswith(("litellm", "openai"))


def _text_of(response: Any) -> str:
    try:
        return str(response.text)
    except RuntimeError:  # Its body was never read.
        return ""


def _extract_message(text: str, depth: int = 0) -> str:
    """Find the message in a body that is JSON, a web page, or Python's `repr` of either."""
    if _PAGE.match(text):
        return html.unescape(title[1]) if (title := _TITLE.search(text)) else ""
    whole = _parse(text) if text.lstrip().startswith(("{", "[", '"')) else None
    # A proxy may quote the body that it got from the provider behind it.
    quoted = _QUOTED_BODY.search(text, endpos=_LONGEST_QUOTE)
    value = _parse(quoted[0]) if whole is None and quoted else whole
    inner = value.decode(errors="replace") if isinstance(value, bytes) else _message_field(value)
    if inner and depth < 4:
        return _extract_message(inner, depth + 1)
    return "" if isinstance(whole, dict | list) else _WRAPPING.sub("", text[:_LONGEST_QUOTE])


def _parse(text: str) -> object:
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(text)
    return None


def _message_field(value: object) -> str:
    """Return the text in nested JSON such as `{"error": {"message": "busy"}}`."""
    for _ in range(6):
        if isinstance(value, list) and value:
            value = value[0]
        elif isinstance(value, dict):
            if upstream := _upstream_reason(value):
                return upstream
            fields = ("message", "error", "detail", "msg")
            value = next(filter(None, map(value.get, fields)), None)
    return value if isinstance(value, str) else ""


def _upstream_reason(error: dict[str, Any]) -> str | None:
    """OpenRouter's own message is only "Provider returned error"."""
    if not isinstance(metadata := error.get("metadata"), dict):
        return None
    if isinstance(reasons := metadata.get("reasons"), list):
        return f"flagged by moderation: {', '.join(map(str, reasons))}"
    raw = metadata.get("raw")
    return raw if isinstance(raw, str) or raw is None else json.dumps(raw, ensure_ascii=False)


def _retry_after(headers: Any, body: str) -> float | None:
    value = next((value for name, value in headers.items() if name.lower() == "retry-after"), None)
    if value is None:  # Gemini has no such header.
        return float(delay[1]) if (delay := _RETRY_DELAY.search(body)) else None
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None
