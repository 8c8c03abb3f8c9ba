"""Asks Ollama what a model can do, and what window the user has given it.

The window may be set in the model's own file, or on the server, where it shows only once the model
is loaded.
"""

import re
from collections.abc import Iterator
from typing import Any

from ponder.agents.models.address import base_of
from ponder.agents.models.calls import Request
from ponder.agents.models.credentials import key_of
from ponder.agents.models.discovery.ollama import ask, name_of
from ponder.agents.models.gateway.endpoint import Endpoint, register
from ponder.agents.models.settings import Model
from ponder.agents.models.tokens import size_of_request

_SMALLEST_USUAL_WINDOW = 4096
_NUM_CTX = re.compile(r"^num_ctx\s+(\d+)", re.MULTILINE)
_LOADING_PATIENCE = 300.0  # In seconds.


class OllamaModels:
    def __init__(self) -> None:
        self._shown: dict[object, dict[str, Any]] = {}
        self._windows: dict[object, int] = {}

    async def endpoint(self, litellm: Any, model: Model, prompt_tokens: int | None) -> Endpoint:
        """Without a prompt, a window that is not known is not guessed either."""
        name, key = model.model.partition("/")[2], model.identity.served_as
        # litellm's other Ollama route flattens the chat, and leaves a stopped stream open.
        route = f"ollama_chat/{name}"
        # Of a model that it does not know, litellm asks the server, and blocks the event loop.
        free = {"input_cost_per_token": 0, "output_cost_per_token": 0}
        register(litellm, route, max_tokens=_SMALLEST_USUAL_WINDOW, **free)
        if not self._shown.get(key):
            self._shown[key] = await ask(model, "/api/show", {"model": name})
        can = self._shown[key].get("capabilities")
        sees, thinks = ("vision" in can, "thinking" in can) if can else (None, None)
        window = model.context_window or await self._window(model, name, prompt_tokens)
        vision = sees if model.vision is None else model.vision
        return Endpoint(model, route, base_of(model), key_of(model), window, {}, vision, thinks)

    async def _window(self, model: Model, name: str, prompt_tokens: int | None) -> int | None:
        key, shown = model.identity.served_as, self._shown[model.identity.served_as]
        if own := _NUM_CTX.search(str(shown.get("parameters", ""))):
            return int(own[1])
        if key not in self._windows and shown:
            window = await _loaded_window(model, name)
            if window is None and (prompt_tokens or 0) > _SMALLEST_USUAL_WINDOW // 2:
                await ask(model, "/api/generate", {"model": name}, _LOADING_PATIENCE)  # Loads it.
                window = await _loaded_window(model, name)
            if window is not None:
                self._windows[key] = window
        return self._windows.get(key, None if prompt_tokens is None else _SMALLEST_USUAL_WINDOW)


def overflow_notices(endpoint: Endpoint, sent: Request) -> Iterator[str]:
    """An old Ollama cuts a prompt that is too long, even if told not to, and says nothing."""
    if endpoint.model.is_ollama and endpoint.window and size_of_request(sent) > endpoint.window:
        yield (
            f"The message seems longer than {endpoint.model.label}'s window, so Ollama may have "
            "read only part of it. Raise its context_window."
        )


async def _loaded_window(model: Model, name: str) -> int | None:
    for each in (await ask(model, "/api/ps")).get("models") or ():
        is_it = isinstance(each, dict) and each.get("name") in (name, name_of(model))
        if is_it and isinstance(window := each.get("context_length"), int) and window > 0:
            return window
    return None
