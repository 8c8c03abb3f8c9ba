"""Turns whatever a provider or litellm raised into a `Fault`."""

import re

from ponder.agents.models.address import without_password
from ponder.agents.models.gateway.capabilities import names_an_option
from ponder.agents.models.gateway.endpoint import Endpoint
from ponder.agents.models.gateway.error_text import ErrorText
from ponder.agents.models.gateway.faults import Fault, NotFound, Remedy, Stall, declined
from ponder.agents.models.gateway.raw_reply import RawReply
from ponder.agents.text.config_secrets import header_secrets
from ponder.agents.text.env_references import REFERENCE

_OVERFLOW = re.compile(
    r"context.{0,20}(length|window|size|limit)|(prompt|input|messages) (is )?too long"
    r"|input tokens? (count|exceeded)|too.many.(prompt.)?tokens",
    re.I,
)
_NO_SUCH_MODEL = re.compile(
    r"model_not_found|model identifier is invalid|not a valid model|invalid model name", re.I
)
_UNREACHABLE = re.compile(r"connection error|cannot connect|connection refused", re.I)
_BAD_KEY = re.compile(
    r"(missing|must be set|not set).{0,40}(key|credentials)|api_key client"
    r"|api key (not valid|expired)|(incorrect|invalid) api key",  # Some say so with a 400.
    re.I,
)
_ABOUT_THE_KEY = re.compile(r"api.?key|token|credential|authenticat|unauthori|signature", re.I)
_MODERATED = re.compile(r"flagged|moderation|content.(management.|usage.)?(policy|filter)", re.I)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low|insufficient balance", re.I)
_SPENDING_LIMIT = re.compile(
    r"(usage|spend|spending|billing).(hard.)?(limit|cap)|budget.(has been.)?exceeded", re.I
)
_ABOUT_THE_ACCOUNT = re.compile(
    r"\b(your|this) (account|organi[sz]ation|workspace|project|plan|subscription|region|country)\b"
    r"|(location|country|region|territory) (is )?not supported|unsupported.(country|region)"
    r"|(enable|check|set up) billing|billing (account|details|is)|FAILED_PRECONDITION",
    re.I,
)
_DAILY_QUOTA = re.compile(r'"quotaId": *"[^"]*PerDay|free-models-per-day')
_NO_PRIVATE_HOST = re.compile(r"No endpoints .*data policy", re.I)
_AFFORDS = re.compile(r"can only afford (\d+)")
_NO_QUOTA = re.compile(r'limit: 0\b(?![.,]\d)|"quotaValue": *"0"')
_MISSING_PACKAGE = re.compile(r"No module named '(\w+)")
_PACKAGES = {"google": "google-cloud-aiplatform", "vertexai": "google-cloud-aiplatform"}
_UNTRUSTED = "SSLCertVerificationError"
_UNEXPECTED_FROM_OLLAMA = "Got unexpected response from Ollama"
_TIMED_OUT = {"TimeoutError", "TimeoutException", "APITimeoutError"}
_NOT_PARSED = {"ValueError", "TypeError", "AttributeError", "LookupError"}
_NOT_CONNECTED = {"ConnectError", "ConnectTimeout", "ClientConnectorError"}
_DISCONNECTED = {"TransportError", "ClientPayloadError", "ConnectionError", "StopAsyncIteration"}


def diagnose(error: Exception, endpoint: Endpoint, raw: RawReply, mid_reply: bool) -> Fault:
    error_text = ErrorText.of(error, endpoint.secrets, raw.error)
    if error_text.is_http:
        return _request_fault(error_text, endpoint)
    if missing := _MISSING_PACKAGE.search(str(error)):
        package = _PACKAGES.get(missing[1], missing[1])
        cure = f"Install it beside ponder, as with `pipx inject ponder {package}`."
        return Fault(f"{endpoint.model.model} needs the package {package}.", cure)
    is_about_the_request = raw.error is not None and error_text.status in (400, 402, 403)
    fault = None if is_about_the_request else _connection_fault(error_text, endpoint, mid_reply)
    return fault or _request_fault(error_text, endpoint)


def _connection_fault(error_text: ErrorText, endpoint: Endpoint, mid_reply: bool) -> Fault | None:
    """Diagnose a failure to connect or a broken stream. Return None for any other error."""
    name, said, classes = endpoint.model.label, error_text.message, error_text.class_names
    if classes & _NOT_CONNECTED:
        return _unreachable(error_text, endpoint)
    if classes & _TIMED_OUT:
        return Stall(name, endpoint.timeout)
    if "repeating the same chunk" in said:
        return Fault(f"{name} kept repeating itself.", "Retry, or rephrase the question.")
    if classes & _DISCONNECTED:
        said = "the connection was closed"
    elif _is_unreadable(error_text):
        said = "the server sent something unreadable"
    elif "raised a streaming error" in said:
        said = "the server reported an error"
    elif not mid_reply:
        return _unreachable(error_text, endpoint) if _UNREACHABLE.search(said) else None
    return Fault(f"The reply from {name} broke off ({said}).", "Retry.", Remedy.WAIT)


def _is_unreadable(error_text: ErrorText) -> bool:
    """Whether litellm could not parse a chunk. Each of its parsers raises a different error."""
    parse_errors = error_text.class_names & _NOT_PARSED
    in_stream = "MidStreamFallbackError" in error_text.class_names
    return bool(parse_errors and in_stream) or _UNEXPECTED_FROM_OLLAMA in error_text.message


def _request_fault(error_text: ErrorText, endpoint: Endpoint) -> Fault:
    name, model = endpoint.model.label, endpoint.model
    said, status, wait = error_text.message, error_text.status, error_text.retry_after
    if _UNEXPECTED_FROM_OLLAMA in error_text.body:
        status = 500  # litellm reports any error within Ollama's stream as a 400.

    if "LLM Provider NOT provided" in error_text.body:
        return Fault(
            f'"{model.model}" names no provider.',
            "Write it as provider/model, such as openai/gpt-6-luna or ollama_chat/llama3.2.",
        )
    if fault := _account_fault(error_text, endpoint):
        return fault
    if _NO_PRIVATE_HOST.search(error_text.whole_message):
        return Fault(
            f"OpenRouter has no host for {name} that meets the data policy ({said}).",
            "Use another model. To let hosts keep and train on your prompts, set this model's "
            'params = { provider = { data_collection = "allow" } }, and allow it at '
            "openrouter.ai/settings/privacy.",
        )
    if "tool_use_failed" in error_text.body:  # Groq checks the calls, and the next may be sound.
        return Fault(f"{name} wrote a malformed tool call ({said}).", "Retry.", Remedy.WAIT)
    if "Context size has been exceeded" in said:  # llama.cpp's calls share one window.
        return Fault(f"{name} had no room left beside its other calls.", "Retry.", Remedy.WAIT)
    is_too_long = "ContextWindowExceededError" in error_text.class_names or status == 413
    if is_too_long or _OVERFLOW.search(said):
        cause = f"The message is too long for {name} ({said})."
        cure = "Shorten the message, or use a model with a larger window."
        if model.is_ollama:
            cure = "Shorten the message, or raise this model's context_window."
        return Fault(cause, cure, Remedy.SHORTEN, kind="too_long")
    if status in (404, 405) or _NO_SUCH_MODEL.search(error_text.body):
        cure = "Check the model's name and its api_base in the config."
        if not re.search(r"\bmodels?\b", said, re.I):
            return NotFound(f"{name} was not found ({said}).", cure, Remedy.RELOCATE)
        pull = f" To fetch it: ollama pull {model.model.partition('/')[2]}"
        return NotFound(f"{name} was not found ({said}).", cure + pull if model.is_ollama else cure)
    if status == 400 and _ABOUT_THE_ACCOUNT.search(error_text.body) and not names_an_option(said):
        return _denied(name, said)
    if status in (400, 422) or names_an_option(said):
        cause = f"{name} refused the request ({said})."
        cure = "Check this model's settings in the config."
        return Fault(cause, cure, Remedy.SIMPLIFY, said=error_text.whole_message, kind="refused")
    if status is not None and (status >= 500 or status == 408):
        cure = "Retry in a moment, or use another model."
        return Fault(f"{name} had a server error ({said}).", cure, Remedy.WAIT, wait)
    return Fault(f"{name} failed ({said}).", "Retry, or use another model.")


def _account_fault(error_text: ErrorText, endpoint: Endpoint) -> Fault | None:
    """Diagnose a fault of the key, the account or its quota, or a moderator's refusal."""
    name, body = endpoint.model.label, error_text.body
    said, status = error_text.message, error_text.status
    if status in (400, 403) and _MODERATED.search(said):
        return declined(name, said)
    if status == 401 or _BAD_KEY.search(said) or (status == 403 and _ABOUT_THE_KEY.search(said)):
        return Fault(f"{name} did not accept the API key ({said}).", _key_cure(endpoint))
    is_final = status in (400, 403) or "spend_limit_reached" in body  # Not a passing rate limit.
    if is_final and _SPENDING_LIMIT.search(body):
        cause = f"The account for {name} has reached its spending limit ({said})."
        return Fault(cause, "Raise that limit, or use another model.", kind="no_quota")
    if status == 403:
        return _denied(name, said)
    if status == 402 and (affords := _AFFORDS.search(body)):
        cause = f"The account's credit does not cover the longest reply from {name} ({said})."
        cure = f"Add credit, or set this model's max_tokens below {affords[1]}."
        return Fault(cause, cure, kind="no_quota")
    if status == 402 or _NO_CREDIT.search(body):
        cure = "Check the account's billing, or use another model."
        return Fault(f"The account for {name} is out of credit ({said}).", cure, kind="no_quota")
    if status == 429 and _NO_QUOTA.search(body):
        cure = "Turn on billing for the key, or use another model."
        return Fault(f"The key's quota for {name} is zero.", cure, kind="no_quota")
    if status == 429 and _DAILY_QUOTA.search(body):  # It names a short wait, which cannot help.
        cure = "Try again tomorrow, pay for a higher quota, or use another model."
        return Fault(f"The key's daily quota for {name} is used up.", cure, kind="no_quota")
    if status == 429:
        cure = "Wait and retry, or check the account's quota."
        return Fault(f"{name} is rate-limited ({said}).", cure, Remedy.WAIT, error_text.retry_after)
    return None


def _denied(name: str, said: str) -> Fault:
    cure = "Check that your account may use this model, and from where you are."
    return Fault(f"Access to {name} was denied ({said}).", cure)


def _unreachable(error_text: ErrorText, endpoint: Endpoint) -> Fault:
    model = endpoint.model
    where = f" at {without_password(model.api_base)}" if model.api_base else ""
    if _UNTRUSTED in error_text.class_names:
        cure = "If a private authority signed it, add that to the system's store or SSL_CERT_FILE."
        return Fault(f"The certificate of {model.label}{where} is not trusted.", cure)
    if "SSLError" in error_text.class_names:
        cure = "Check its certificate, and whether its address should start with http://."
        return Fault(f"No secure connection to {model.label} could be made{where}.", cure)
    cure = "Check the network, then retry."
    if where or model.is_ollama or model.is_local:
        cure = f"Check that {'Ollama' if model.is_ollama else 'the server'} is running."
    return Fault(f"{model.label} could not be reached{where}.", cure, Remedy.WAIT)


def _key_cure(endpoint: Endpoint) -> str:
    model = endpoint.model
    places = [model.api_key_env] if model.api_key_env else []
    for name, value in model.headers.items():
        if header_secrets(name, value):
            variables = " and ".join(variable for variable, _ in re.findall(REFERENCE, value))
            header = f"this model's {name} header"
            places.append(f"{variables}, for {header}" if variables else header)
    if places:
        return f"Check the key in {', and in '.join(places)}."
    if model.model.startswith("bedrock/"):
        return "Check your AWS credentials and region."
    if model.api_base:
        return "Set api_key_env for this model to the variable that holds its key."
    provider = model.model.partition("/")[0] if "/" in model.model else "PROVIDER"
    return f"Check the key in {provider.upper()}_API_KEY."
