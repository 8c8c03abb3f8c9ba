"""Turns whatever a provider or litellm raised into a cause, a cure and a way forward."""

import re
import time
from email.utils import parsedate_to_datetime
from enum import Enum, auto

from ponder.agents.errors import Failure
from ponder.agents.models.gateway.dialect import names_an_option
from ponder.agents.models.gateway.endpoint import Endpoint
from ponder.agents.text import one_line, without_keys


class Remedy(Enum):
    NONE = auto()
    WAIT = auto()
    """The same request may pass later."""
    SHORTEN = auto()
    SIMPLIFY = auto()
    """The request was refused, perhaps for an option that the server lacks."""


class Fault(Failure):
    def __init__(
        self, cause: str, cure: str, remedy: Remedy = Remedy.NONE, retry_after: float | None = None
    ) -> None:
        super().__init__(cause, cure)
        self.remedy = remedy
        self.retry_after = retry_after


class Stall(Fault):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(
            f"{endpoint.model.label} sent nothing for {endpoint.timeout:g} s.",
            "Retry, or raise this model's timeout in the config.",
            Remedy.WAIT,
        )


_OVERFLOW = re.compile(
    r"context.{0,20}(length|window|size)|prompt is too long|input token count", re.IGNORECASE
)
_UNREACHABLE = re.compile(
    r"connection error|cannot connect|connection refused|connect call failed|attempts failed",
    re.IGNORECASE,
)
_NO_KEY = re.compile(r"(missing|must be set|not set).{0,40}(key|credentials)|api_key client", re.I)
_WRAPPING = re.compile(r"^(?:(?:litellm\.)?\w*(?:Error|Exception|Timeout)(?::| -) *)+")


def diagnose(error: Exception, endpoint: Endpoint, *, mid_reply: bool) -> Fault:
    error = getattr(error, "original_exception", None) or error
    name, model = endpoint.model.label, endpoint.model
    said = _explanation(error, endpoint)
    status = getattr(error, "status_code", None)
    kind = type(error).__name__

    if isinstance(error, TimeoutError) or kind == "Timeout":
        return Stall(endpoint)
    if "repeating the same chunk" in said:
        return Fault(f"{name} kept repeating itself.", "Retry, or rephrase the question.")
    if mid_reply:
        return Fault(f"The reply from {name} broke off ({said}).", "Retry.", Remedy.WAIT)
    if "LLM Provider NOT provided" in said:
        return Fault(
            f'"{model.model}" names no provider.',
            "Write it as provider/model, such as openai/gpt-6-luna or ollama_chat/llama3.2.",
        )
    if status in (401, 403) or _NO_KEY.search(said):
        return Fault(f"{name} did not accept the API key ({said}).", _key_cure(endpoint))
    if status == 429:
        cure = "Wait and retry, or check the account's quota."
        remedy = Remedy.NONE if "insufficient_quota" in str(error) else Remedy.WAIT
        return Fault(f"{name} is rate-limited ({said}).", cure, remedy, _retry_after(error))
    if kind == "ContextWindowExceededError" or _OVERFLOW.search(said):
        cure = "Shorten the message, or use a model with a larger window."
        return Fault(f"The message is too long for {name} ({said}).", cure, Remedy.SHORTEN)
    if status == 404:
        cure = "Check the model's name and its api_base in the config."
        return Fault(f"{name} was not found ({said}).", cure)
    if _UNREACHABLE.search(said):
        where = f" at {model.api_base}" if model.api_base else ""
        cure = "Check that the server is running." if where else "Check the network, then retry."
        return Fault(f"{name} could not be reached{where}.", cure, Remedy.WAIT)
    if status in (400, 422) or names_an_option(said):
        cure = "Check this model's settings in the config."
        return Fault(f"{name} refused the request ({said}).", cure, Remedy.SIMPLIFY)
    if isinstance(status, int) and status >= 500:
        cure = "Retry in a moment, or use another model."
        return Fault(f"{name} had a server error ({said}).", cure, Remedy.WAIT, _retry_after(error))
    return Fault(f"{name} failed ({said}).", "Retry, or use another model.")


def _key_cure(endpoint: Endpoint) -> str:
    model = endpoint.model
    if model.api_key_env:
        return f"Check the key in {model.api_key_env}."
    if model.api_base:
        return "Set api_key_env for this model to the variable that holds its key."
    provider = model.model.partition("/")[0] if "/" in model.model else "PROVIDER"
    return f"Check the key in {provider.upper()}_API_KEY."


def _explanation(error: Exception, endpoint: Endpoint) -> str:
    """The provider's own words, without litellm's wrapping and without any key."""
    text = str(getattr(error, "message", None) or error) or type(error).__name__
    if quoted := re.search(r"""["']message["']: ?(["'])(.+?)(?<!\\)\1""", text):
        text = quoted[2]
    text = without_keys(text, [endpoint.api_key])
    return one_line(_WRAPPING.sub("", text), 240).rstrip(".")


def _retry_after(error: Exception) -> float | None:
    headers = getattr(error, "litellm_response_headers", None) or getattr(
        getattr(error, "response", None), "headers", {}
    )
    value = next((value for key, value in headers.items() if key.lower() == "retry-after"), None)
    if value is None:
        return None
    try:
        return max(0.0, float(value))
    except ValueError:
        try:
            return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
        except ValueError:
            return None
