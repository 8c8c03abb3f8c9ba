"""Reads a config file, and reports what is wrong in it by file, key and nearest valid choice."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import ErrorDetails

from ponder.agents.errors import BadInput, suggest
from ponder.agents.folders import read_text
from ponder.agents.models.settings import Model, Settings

SettingsT = TypeVar("SettingsT", bound=Settings)


class Interface(Settings):
    theme: str | None = None
    ascii: bool = False


class ConfigFile(Settings):
    default_agent: str = "escalate"
    ui: Interface = Field(default_factory=Interface)
    models: dict[str, Model] = Field(default_factory=dict)
    agents: dict[str, dict[str, Any]] = Field(default_factory=dict)


def read_config(path: Path) -> ConfigFile:
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{path}: is not valid TOML: {error}.") from None
    return validate(ConfigFile, table, path)


def validate(settings: type[SettingsT], table: object, path: Path | str, at: str = "") -> SettingsT:
    try:
        return settings.model_validate(table)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the news.
        fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        key = at + "".join(
            f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]
        )
        raise wrong(path, key.lstrip("."), _explain(fault, settings)) from None


def wrong(path: Path | str, key: str, explanation: str) -> BadInput:
    return BadInput(": ".join(filter(None, [str(path), key, explanation])))


def _explain(fault: ErrorDetails, settings: type[BaseModel]) -> str:
    value = fault["input"]
    match fault["type"]:
        case "extra_forbidden":
            *tables, key = fault["loc"]
            for table in tables:
                if isinstance(table, str) and table in settings.model_fields:
                    settings = _table_in(settings.model_fields[table].annotation) or settings
            return f"unknown key. {suggest(str(key), settings.model_fields)}"
        case "missing":
            return "this key is required."
        case "literal_error":
            choices = re.findall(r"'(.*?)'", fault.get("ctx", {})["expected"])
            return f'"{value}" is not a choice. {suggest(str(value), choices)}'
        case "value_error":  # The value is left out, since it may be a key pasted by mistake.
            return fault["msg"].removeprefix("Value error, ") + "."
        case "too_short" | "string_too_short":
            return "must not be empty."
        case "model_type" | "dict_type":
            return "should be a table."
    return f"{fault['msg'].removeprefix('Input ')}, not {value!r}."


def _table_in(annotation: object) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_table_in, get_args(annotation))), None)
