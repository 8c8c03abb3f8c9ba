"""Asks Ollama what a model can do, and what window the user has given it.

The window may be set in the model's own file, or on the server, where it shows only once the model
is loaded.
"""

import re
from contextlib import suppress
from typing import Any

from ponder.agents.models.discovery.listing import proxy_for
from ponder.agents.models.discovery.ollama import litellm_address
from ponder.agents.models.gateway.address import base_of
from ponder.agents.models.gateway.endpoint import Endpoint, headers_of, key_of
from ponder.agents.models.settings import Model

_SMALLEST_USUAL_WINDOW = 4096
_NUM_CTX = re.compile(r"^num_ctx\s+(\d+)", re.MULTILINE)
_PATIENCE, _LOADING_PATIENCE = 5.0, 300.0  # In seconds.


class OllamaModels:
    def __init__(self) -> None:
        self._shown: dict[object, dict[str, Any]] = {}
        self._windows: dict[object, int] = {}

    async def endpoint(self, litellm: Any, model: Model, prompt_tokens: int) -> Endpoint:
        name, key = model.model.partition("/")[2], model.identity.served_as
        # litellm's other Ollama route flattens the chat, and leaves a stopped stream open.
        route = f"ollama_chat/{name}"
        _register(litellm, route)
        if not self._shown.get(key):
            self._shown[key] = await _ask(model, "/api/show", {"model": name})
        can = self._shown[key].get("capabilities")
        sees, thinks = ("vision" in can, "thinking" in can) if can else (None, None)
        window = model.context_window or await self._window(model, name, prompt_tokens)
        vision = sees if model.vision is None else model.vision
        return Endpoint(model, route, base_of(model), key_of(model), window, {}, vision, thinks)

    async def _window(self, model: Model, name: str, prompt_tokens: int) -> int:
        key, shown = model.identity.served_as, self._shown[model.identity.served_as]
        if own := _NUM_CTX.search(str(shown.get("parameters", ""))):
            return int(own[1])
        if key not in self._windows and shown:
            window = await _loaded_window(model, name)
            if window is None and prompt_tokens > _SMALLEST_USUAL_WINDOW // 2:
                await _ask(model, "/api/generate", {"model": name}, _LOADING_PATIENCE)  # Loads it.
                window = await _loaded_window(model, name)
            if window is not None:
                self._windows[key] = window
        return self._windows.get(key, _SMALLEST_USUAL_WINDOW)


async def _loaded_window(model: Model, name: str) -> int | None:
    for each in (await _ask(model, "/api/ps")).get("models") or ():
        is_it = isinstance(each, dict) and each.get("name") in (name, f"{name}:latest")
        if is_it and isinstance(window := each.get("context_length"), int) and window > 0:
            return window
    return None


async def _ask(
    model: Model, path: str, body: object = None, patience: float = _PATIENCE
) -> dict[str, Any]:
    """Nothing, if that fails. The call that follows will then say what is wrong."""
    import httpx2

    url, key = (base_of(model) or litellm_address()) + path, key_of(model)
    headers = ({"Authorization": f"Bearer {key}"} if key else {}) | headers_of(model)
    with suppress(httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, ImportError):
        transport = httpx2.AsyncHTTPTransport(verify=url.startswith("https"), proxy=proxy_for(url))
        async with httpx2.AsyncClient(transport=transport, timeout=patience) as client:
            method = "GET" if body is None else "POST"
            response = await client.request(method, url, json=body, headers=headers)
            if isinstance(answer := response.raise_for_status().json(), dict):
                return answer
    return {}


def _register(litellm: Any, route: str) -> None:
    """Tell litellm of the model, or it asks the server with calls that block the event loop."""
    if route in litellm.model_cost:  # Registering takes over 10 ms, too long to repeat each call.
        return
    entry = {
        "litellm_provider": "ollama_chat",
        "mode": "chat",
        "max_tokens": _SMALLEST_USUAL_WINDOW,
        "input_cost_per_token": 0,
        "output_cost_per_token": 0,
    }
    litellm.register_model({route: entry})
