"""What OpenRouter is told beside the request: which hosts may get it, and which app sends it."""

from typing import Any
from urllib.parse import urlsplit

from ponder.agents.models.address import protocol_of
from ponder.agents.models.settings import Model

# OpenRouter knows an app by its address, and one without a site by a local address and a title.
APP_HEADERS = {"HTTP-Referer": "http://localhost/ponder", "X-Title": "ponder"}


def is_openrouter(model: Model) -> bool:
    host = urlsplit(model.api_base or "").hostname or ""
    return protocol_of(model) == "openrouter" or f".{host}".endswith(".openrouter.ai")


def host_preferences(model: Model) -> dict[str, Any]:
    """The body's `provider`. Hosts that collect prompts are denied, unless `params` allow them."""
    preferences: dict[str, Any] = {"data_collection": "deny"}
    for table in (model.params, model.params.get("extra_body")):
        if isinstance(table, dict) and isinstance(own := table.get("provider"), dict):
            preferences |= own
    return preferences
