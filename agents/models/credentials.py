"""The key and the headers that a model's server is sent."""

from urllib.parse import urlsplit

from ponder.agents.errors import Failure
from ponder.agents.files.saved_keys import key_in_environment, key_named
from ponder.agents.models.address import protocol_of
from ponder.agents.models.settings import Model, is_plain
from ponder.agents.text.env_references import expanded

NO_KEY = "none"


def key_of(model: Model, provider: str = "") -> str | None:
    """None leaves it to litellm. `provider` is that of a model whose name does not give one."""
    if model.api_key_env:
        return key_in(model.api_key_env, model.label)
    openai_route = protocol_of(model) == "openai"
    if openai_route and model.api_base and urlsplit(model.api_base).hostname != "api.openai.com":
        # Given no key, litellm would send OPENAI_API_KEY to this server, or fail if that is unset.
        return NO_KEY
    variable = f"{protocol_of(model) if '/' in model.model else provider}_API_KEY".upper()
    return None if key_in_environment(variable) else key_named(variable)


def key_in(variable: str, user: str) -> str:
    """`user` is what needs it, for the error."""
    if key := key_named(variable):
        return _sendable(key, f"The key in {variable}")
    cure = f"Set that environment variable, or run `ponder keys add {variable}`."
    raise Failure(f"{user} needs the key in {variable}, which is not set.", cure)


def headers_of(model: Model) -> dict[str, str]:
    """The model's headers, with their references filled in."""
    headers = {}
    for name, value in model.headers.items():
        header = f"The {name} header of {model.label}"
        try:
            headers[name] = _sendable(expanded(value).strip(), header)
        except LookupError as error:
            cure = "Set that environment variable and start ponder again."
            raise Failure(f"{header} has no value: {error}.", cure) from None
    return headers


def _sendable(value: str, what: str) -> str:
    if not is_plain(value):  # The HTTP client's error would quote it.
        cause = f"{what} holds a line break or another stray character."
        raise Failure(cause, "Copy it afresh, and start ponder again.")
    return value
