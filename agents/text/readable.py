"""JSON and identifiers, as a person would write them."""

import json
from textwrap import indent

from pydantic import JsonValue

from ponder.agents.text.clean import well_formed


def in_words(name: str) -> str:
    """`run_python` gives "run python". Any other text stays as it is."""
    return name.replace("_", " ").strip() or name if name.isidentifier() else name


def readable(value: JsonValue) -> str:
    """Keys and items on lines of their own, with no quotes, escapes or brackets."""
    if value in ([], {}, None):
        return "—"
    if isinstance(value, dict):
        return "\n".join(_under(f"{key}:", readable(each)) for key, each in value.items())
    if not isinstance(value, list):
        return value if isinstance(value, str) else json.dumps(value)
    if not any(isinstance(each, dict | list) for each in value):
        return "; ".join(map(readable, value))
    return "\n".join(f"- {indent(readable(each), '  ').lstrip()}" for each in value)


def without_json(text: str) -> str:
    """A text that is all one object or array, made readable. Any other stays as it is."""
    try:
        return well_formed(readable(json.loads(text))) if text.startswith(("{", "[")) else text
    except (ValueError, RecursionError):
        return text


def _under(key: str, text: str) -> str:
    return f"{key}\n{indent(text, '  ')}" if "\n" in text else f"{key} {text}"
