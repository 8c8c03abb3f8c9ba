"""Where Ollama is, and what it says of its models."""

import asyncio
import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ponder.agents.errors import Failure
from ponder.agents.models.address import base_of
from ponder.agents.models.credentials import headers_of, key_of
from ponder.agents.models.discovery.listing import bearer, proxy_for, read_listing
from ponder.agents.models.settings import Model

_PORT = 11434
LISTING_PATIENCE = 2.0  # In seconds, as is the next.
_REST_FOR_A_SILENT_SERVER = 300.0


class Listed(NamedTuple):
    digest: str
    parameters: str
    """How many it has, as in 3.2B or 134.52M."""
    is_remote: bool


_listings: dict[str, dict[str, Listed]] = {}
_silent_until: dict[str, float] = {}


def is_present() -> bool:
    return bool(os.environ.get("OLLAMA_HOST") or shutil.which("ollama"))


def own_address() -> str:
    """Return the address that the `ollama` command itself would use."""
    host = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/") or "127.0.0.1"
    if "://" in host:
        return host
    # Ollama implies its default port only where no scheme is given.
    host = "127.0.0.1" + host if host.startswith(":") else host.replace("0.0.0.0", "127.0.0.1")
    after_ipv6_address = urlsplit(f"//{host}").netloc.rpartition("]")[2]
    has_port = ":" in after_ipv6_address
    return f"http://{host}" if has_port else f"http://{host}:{_PORT}"


def address_of(model: Model) -> str:
    """Return where litellm sends the model's calls. It ignores OLLAMA_HOST."""
    usual = os.environ.get("OLLAMA_API_BASE", "").rstrip("/") or f"http://localhost:{_PORT}"
    return base_of(model) or usual


def name_of(model: Model) -> str:
    """Return the name as Ollama lists it."""
    return _with_tag(model.model.partition("/")[2])


def listed(model: Model) -> Listed | None:
    """Return its entry, if `look_up` has found one. No server is asked."""
    return _listings.get(address_of(model), {}).get(name_of(model)) if model.is_ollama else None


def is_in_the_cloud(model: Model) -> bool:
    """Whether its Ollama only passes calls on. Until the listing is read, the name must tell."""
    entry = listed(model)
    is_named_so = model.is_ollama and name_of(model).endswith((":cloud", "-cloud"))
    return is_named_so or bool(entry and entry.is_remote)


async def look_up(models: Iterable[Model]) -> None:
    """Read the listing of each Ollama that has one of these models, unless that is known."""
    unknown = {address_of(each): each for each in models if each.is_ollama and not listed(each)}
    await asyncio.gather(*(_read_tags(address, model) for address, model in unknown.items()))


async def ask(model: Model, path: str, body: object = None, patience: float = 5) -> dict[str, Any]:
    """Nothing, if that fails. A call to the model will then say what is wrong."""
    import httpx2

    url, key = address_of(model) + path, key_of(model)
    headers = bearer(key) | headers_of(model)
    with suppress(httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, ImportError):
        transport = httpx2.AsyncHTTPTransport(verify=url.startswith("https"), proxy=proxy_for(url))
        async with httpx2.AsyncClient(transport=transport, timeout=patience) as client:
            method = "GET" if body is None else "POST"
            response = await client.request(method, url, json=body, headers=headers)
            if isinstance(answer := response.raise_for_status().json(), dict):
                return answer
    return {}


def chat_models(address: str, key: str | None, patience: float) -> list[str]:
    """Return the chat models' litellm names, smallest first. Blocks, and may raise `Failure`."""
    listed = filter(_can_chat, read_listing(f"{address}/api/tags", "models", bearer(key), patience))
    return [f"ollama_chat/{entry['name']}" for entry in sorted(listed, key=_size)]


async def _read_tags(address: str, model: Model) -> None:
    if time.monotonic() < _silent_until.get(address, 0):
        return
    try:
        async with asyncio.timeout(LISTING_PATIENCE):
            entries = (await ask(model, "/api/tags"))["models"]
        _listings[address] = {_with_tag(each["name"]): _listed(each) for each in entries}
    except TimeoutError:  # A machine that is switched off must not hold up every turn.
        _silent_until[address] = time.monotonic() + _REST_FOR_A_SILENT_SERVER
    except (Failure, LookupError, TypeError, AttributeError):
        pass  # Its key is not set, or it sent no listing. The model's name must then do.


def _listed(entry: dict[str, Any]) -> Listed:
    parameters = (entry.get("details") or {}).get("parameter_size", "")
    return Listed(str(entry.get("digest") or ""), str(parameters), bool(entry.get("remote_host")))


def _with_tag(name: str) -> str:
    return name if ":" in name.rpartition("/")[2] else f"{name}:latest"


def _size(entry: dict[str, Any]) -> float:
    return size if isinstance(size := entry.get("size"), int | float) else 0


def _can_chat(entry: dict[str, Any]) -> bool:
    if not isinstance(entry.get("name"), str):
        return False
    if entry.get("remote_host"):  # Ollama's cloud models have no size here, and run elsewhere.
        return False
    if isinstance(entry.get("capabilities"), list):
        return "completion" in entry["capabilities"]
    details = entry.get("details")
    family = details.get("family") if isinstance(details, dict) else ""
    return "embed" not in entry["name"] and "bert" not in str(family)
