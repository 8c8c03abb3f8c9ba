"""Converts an AG2 `OAI_CONFIG_LIST` to models, which name a variable in place of each key."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ponder.agents.config.file import built_in_agents
from ponder.agents.config.roles import ROLES
from ponder.agents.errors import BadInput, suggest
from ponder.agents.files.contents import read_text
from ponder.agents.files.validation import validate, wrong
from ponder.agents.models.settings import Model
from ponder.agents.setup.naming import unused, variable_holding
from ponder.agents.text.api_keys import without_keys

VARIABLE = "OAI_CONFIG_LIST"

# litellm's provider for each api_type.
_PROVIDERS = {
    "openai": "openai",
    "responses": "openai",
    "azure": "azure",
    "anthropic": "anthropic",
    "bedrock": "bedrock",
    "cerebras": "cerebras",
    "cohere": "cohere_chat",
    "deepseek": "deepseek",
    "google": "gemini",
    "groq": "groq",
    "mistral": "mistral",
    "ollama": "ollama_chat",
    "together": "together_ai",
}
_ADDRESSES = ("base_url", "azure_endpoint", "client_host", "api_base")
_SAME = ("api_version", "temperature", "seed", "max_tokens", "timeout", "max_retries")
_MAPPED = {"model", "azure_deployment", "api_type", "api_key", "price", *_ADDRESSES, *_SAME}
# AG2 requires an api_key, so people write one of these for a server that needs none.
_PLACEHOLDERS = {"", "null", "none", "empty", "notrequired", "notneeded", "ollama", "lmstudio"}


@dataclass
class Converted:
    source: str
    models: dict[str, Model] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What the user still has to do, and what was left out."""


def read_source(path: Path) -> str:
    """The text of the file that `--from` names."""
    if str(path).lstrip().startswith(("[", "{")) and '"' in str(path):
        raise BadInput(f"--from takes a file. JSON itself goes in the variable {VARIABLE}.")
    return read_text(path)


def read_ag2_variable() -> Converted | None:
    """Convert the list that the variable holds or names. None if it is not set."""
    value = os.environ.get(VARIABLE, "").strip()
    if not value:
        return None
    if value.startswith(("[", "{")):
        return convert_ag2_list(value, f"the variable {VARIABLE}")
    # Unlike Path's methods, these do not raise on a value that is no path at all.
    if not os.path.isfile(file := os.path.expanduser(value)):  # noqa: PTH111, PTH113
        # The value is not shown, since it may hold a key.
        raise BadInput(f"{VARIABLE} holds neither a JSON list nor a file's path. Mend or unset it.")
    return convert_ag2_list(read_text(Path(file)), file)


def convert_ag2_list(text: str, source: str) -> Converted:
    entries = _entries(text, source)
    converted = Converted(source)
    variables: dict[str, str] = {}  # The name of the variable for each key.
    keys = [str(entry.get("api_key", "")).strip() for entry in entries]
    secrets = [key for key in keys if re.sub(r"[-_ ]", "", key.lower()) not in _PLACEHOLDERS]
    taken = [*ROLES, *built_in_agents()]
    for number, (entry, key) in enumerate(zip(entries, keys, strict=True), 1):
        place = f"{source}, entry {number}"
        try:
            model = _model(entry, place)
        except BadInput as error:
            raise BadInput(without_keys(str(error), secrets)) from None
        written = model.model_dump_json(exclude_defaults=True)
        if any(len(secret) >= 16 and secret in written for secret in secrets):
            raise wrong(place, "", "has a key outside api_key, which a config must not hold.")
        slug = re.sub(r"[^a-z0-9_]+", "-", model.label.lower()).strip("-") or "model"
        name = unused(slug, "-", [*taken, *converted.models]) if number > 1 else "intermediate"

        if key in secrets and key not in variables:
            variables[key] = variable_holding(key) or _new_variable(model, variables.values())
            if variables[key] not in os.environ:
                converted.notes.append(f"Set {variables[key]} to the api_key of entry {number}.")
        elif not key and model.api_base and model.model.startswith("openai/"):
            converted.notes.append(f"Entry {number} has no api_key. If need be, add api_key_env.")
        if left_out := sorted(entry.keys() - _MAPPED):
            converted.notes.append(f"Left out of entry {number}: {', '.join(left_out)}.")
        converted.models[name] = model.model_copy(update={"api_key_env": variables.get(key)})

    first, *later = converted.models
    converted.models[first] = converted.models[first].model_copy(update={"fallbacks": later})
    return converted


def _entries(text: str, source: str) -> list[dict[str, Any]]:
    try:
        entries = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{source}: is not valid JSON: {error}.") from None
    if not (entries and isinstance(entries, list) and all(isinstance(e, dict) for e in entries)):
        raise BadInput(f'{source}: should be a list of models, such as [{{"model": "gpt-4o"}}].')
    return [{key: value for key, value in each.items() if value is not None} for each in entries]


def _model(entry: dict[str, Any], place: str) -> Model:
    for key in ("model", "azure_deployment", "api_type", "api_key", *_ADDRESSES):
        if not isinstance(entry.get(key, ""), str):
            raise wrong(place, key, "should be text.")
    if "model_client_cls" in entry:
        raise wrong(place, "model_client_cls", "ponder cannot run a custom client. Remove it.")
    name = (entry.get("azure_deployment") or entry.get("model", "")).strip()
    if not name:
        raise wrong(place, "model", "this key is required.")
    kind = entry.get("api_type", "").lower() or "openai"
    if kind not in _PROVIDERS:
        raise wrong(place, "api_type", f'"{kind}" is not known. {suggest(kind, _PROVIDERS)}')
    address = next(filter(None, map(entry.get, _ADDRESSES)), None)
    if address and not address.startswith(("http://", "https://")):
        raise wrong(place, "base_url", "must start with http:// or https://.")
    if kind == "azure" and not (address and entry.get("api_version")):
        raise wrong(place, "api_version" if address else "base_url", "azure requires this key.")

    table = {key: entry[key] for key in _SAME if key in entry}
    table |= {"model": f"{_PROVIDERS[kind]}/{name}", "api_base": address}
    if kind == "ollama":  # ponder speaks Ollama's own protocol, which is not under /v1.
        table |= {"api_base": address and address.rstrip("/").removesuffix("/v1")}
        table |= {"max_concurrency": 1}
    if "price" in entry:
        table["price"] = _per_million(entry["price"], place)
    return validate(Model, table, place)


def _per_million(price: Any, place: str) -> dict[str, float]:
    pair = price if isinstance(price, list) else [price, price]
    if len(pair) != 2 or not all(type(each) in (int, float) and 0 <= each < 1e6 for each in pair):
        raise wrong(place, "price", "should be [input, output], in dollars per 1,000 tokens.")
    return {"input": round(pair[0] * 1000, 9), "output": round(pair[1] * 1000, 9)}


def _new_variable(model: Model, taken: Iterable[str]) -> str:
    provider = model.model.partition("/")[0].removesuffix("_chat").upper()
    # Other programs would send whatever is in the provider's usual variable to that provider.
    stem = "PONDER" if model.api_base and provider != "AZURE" else provider
    used = [name.removesuffix("_API_KEY") for name in (*os.environ, *taken) if "_API_KEY" in name]
    return f"{unused(stem, '_', used)}_API_KEY"
