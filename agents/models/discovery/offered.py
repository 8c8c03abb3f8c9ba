"""The chat models that a model's endpoint offers."""

import asyncio
import re
from functools import partial

from ponder.agents.files.saved_keys import key_named
from ponder.agents.models.address import base_of, protocol_of
from ponder.agents.models.credentials import NO_KEY, key_of
from ponder.agents.models.discovery import ollama
from ponder.agents.models.discovery.listing import bearer, read_listing, too_slow
from ponder.agents.models.providers import PROVIDERS, address_in_environment
from ponder.agents.models.settings import Model
from ponder.agents.text.clean import printable

_PATIENCE = 8.0
# These providers do not list their models, or list names that cannot be called.
_UNLISTED = ("azure", "bedrock", "cohere", "cohere_chat", "local", "vertex_ai")
# OpenAI's list does not say what a model is for, so that is judged by its name.
_NOT_FOR_CHAT = re.compile(
    r"embed|rerank|whisper|transcribe|moderation|dall-e|gpt-image|realtime|\b(tts|bge|sora)\b",
    re.IGNORECASE,
)


async def offered_beside(model: Model) -> list[Model]:
    """Return the chat models at `model`'s endpoint, including itself if it is listed there.

    Each has `model`'s address, key and concurrency. Raises `Failure` if the listing fails.
    """
    provider = protocol_of(model)
    address = base_of(model) or _providers_address(model)
    if model.is_ollama:
        address = ollama.address_of(model)
        list_names = ollama.chat_models
    elif address and provider not in _UNLISTED:
        list_names = partial(_chat_models, provider)
    else:
        return []
    key = _key(model, provider)
    try:
        async with asyncio.timeout(_PATIENCE):
            names = await asyncio.to_thread(list_names, address, key, _PATIENCE)
    except TimeoutError:
        raise too_slow(address, _PATIENCE) from None
    shared = model.model_dump(include={"api_base", "api_key_env", "max_concurrency"})
    return [Model(model=name, **shared) for name in names if name == printable(name)]


def _providers_address(model: Model) -> str | None:
    """None without a key, as the provider would then refuse."""
    variable = f"{model.model.partition('/')[0].upper()}_API_KEY"
    if variable not in PROVIDERS or not key_named(model.api_key_env or variable):
        return None
    address = address_in_environment(model) or PROVIDERS[variable].address
    return base_of(model.model_copy(update={"api_base": address.rstrip("/")}))


def _chat_models(provider: str, address: str, key: str | None, patience: float) -> list[str]:
    if provider == "gemini":
        url, headers = f"{address}/models?pageSize=1000", {"x-goog-api-key": key or ""}
        ids: list[object] = [
            str(entry.get("name", "")).removeprefix("models/")
            for entry in read_listing(url, "models", headers, patience)
            if "generateContent" in str(entry.get("supportedGenerationMethods"))
        ]
    else:
        url, headers = f"{address}/models", bearer(key)
        if provider == "anthropic":
            url = f"{address}/v1/models?limit=1000"
            headers = {"x-api-key": key or "", "anthropic-version": "2023-06-01"}
        ids = [entry.get("id") for entry in read_listing(url, "data", headers, patience)]
    chats = {id for id in ids if id and isinstance(id, str) and not _NOT_FOR_CHAT.search(id)}
    return [f"{provider}/{id}" for id in sorted(chats)]


def _key(model: Model, provider: str) -> str | None:
    """Return the key that calls to this model use, so that the server is shown no other."""
    if (key := key_of(model)) or model.is_ollama:
        return None if key == NO_KEY else key
    return key_named(f"{provider.upper()}_API_KEY")
