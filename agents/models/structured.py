"""Structured replies: asking for a shape, and reading it back from imperfect JSON."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ponder.agents.models.calls import Completion
from ponder.agents.text.clean import well_formed


class Shape(BaseModel):
    """A structured reply. Its fields' descriptions are what the model is told."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)


ShapeT = TypeVar("ShapeT", bound=Shape)


def _refuse_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a whole number")
    return value


NotBoolean = BeforeValidator(_refuse_boolean)
"""For a number, which pydantic would otherwise make out of `true`."""


def short_text(length: int, enforced: bool) -> Any:
    """Text that a local model's grammar holds to a length: at its speed, words cost time."""
    if not enforced:
        return str
    mark_cut = AfterValidator(lambda text: f"{text}…" if len(text) == length else text)
    return Annotated[str, Field(json_schema_extra={"maxLength": length}), mark_cut]


class Unusable(Exception):
    """The reply is not the shape that was asked for. The text says why, to model and user."""


_OBJECT_START = re.compile(r"""\{\s*(?:["']|\w+\s*:)""")
_STRING_BODY = re.compile(r'[^"\\]*(?:\\.[^"\\]*)*', re.DOTALL)
# What the next piece may change: an escape, half of a surrogate pair, or a LaTeX command.
_UNFINISHED = re.compile(r"(?:\\u[dD][89abAB]\w\w)?\\+\w{0,10}\Z")
# Models write LaTeX into JSON with single backslashes. Some of those commands are invalid
# escapes, and the others, such as \frac and \times, would be read as control characters.
_BACKSLASH = re.compile(
    r"""\\(?:
        (?P<latex> (?=[bf][a-z]) | (?<=\ \\)(?=(?:neq?|to|top|tan)\b)
          | (?=(?:times|theta|tfrac|tilde|tau|text\w*\{|nabla|right|rho|rangle|rfloor|rceil)
               (?:(?<=\{)|arrow|(?![a-z]))))
      | (?P<json> ["'\\/bfnrt] | u[0-9a-fA-F]{4} )
      | )""",
    re.VERBOSE,
)


@cache
def schema_of(shape: type[Shape]) -> dict[str, Any]:
    """The JSON schema in the strict form that providers want: closed, with every key required."""
    schema = shape.model_json_schema()
    for part in (schema, *schema.get("$defs", {}).values()):
        part.pop("description", None)
        if "properties" in part:
            part |= {"required": list(part["properties"]), "additionalProperties": False}
            for field in part["properties"].values():
                # `instructions` has said all this, and it would be paid for twice.
                for key in ("default", "title", "description"):
                    field.pop(key, None)
    return schema


def instructions(shape: type[Shape]) -> str:
    """The shape in words, for servers that ignore or refuse a schema."""
    return "\n".join(["Reply with one JSON object and nothing else. Its keys:", *_keys_of(shape)])


def _keys_of(shape: type[Shape]) -> Iterator[str]:
    for name, field in shape.model_fields.items():
        line = f'- "{field.alias or name}": {field.description or ""}'.rstrip()
        item = get_args(field.annotation)[0] if get_origin(field.annotation) is list else None
        if isinstance(item, type) and issubclass(item, Shape):
            yield f"{line} (a list of objects, each with these keys)"
            yield from (f"  {each}" for each in _keys_of(item))
        else:
            yield line


def correction(fault: Unusable) -> str:
    return f"That reply was unusable: {fault}. Send the whole JSON object again, corrected."


def parse(completion: Completion, shape: type[ShapeT]) -> ShapeT:
    """Read a reply, repairing its syntax but never its values."""
    text = _json_part(completion.text)
    if not text:
        raise Unusable("it held no JSON object")
    try:
        value, _ = json.JSONDecoder(strict=False).raw_decode(text)
    except (ValueError, RecursionError):
        # The repair would happily close a reply that stopped mid-sentence.
        if completion.cut_off or not _is_closed(text):
            raise Unusable("it ended before the JSON object did") from None
        value = _repair(text[: text.rindex("}") + 1])
    try:
        return shape.model_validate_json(well_formed(json.dumps(value, ensure_ascii=False)))
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"])) or "the object"
        reason = first["msg"].removeprefix("Value error, ")
        raise Unusable(f"{key}: {reason[0].lower()}{reason[1:]}") from None


class FieldStream:
    """Picks one text field out of a reply as it arrives. For display only: never decide on it."""

    def __init__(self, key: str) -> None:
        self._opening = re.compile(rf'"{key}"\s*:\s*"')
        self._unread = ""
        self._state: Literal["before", "within", "after"] = "before"

    def feed(self, piece: str) -> str:
        """The text that this piece of the reply adds to the field."""
        self._unread += piece
        if self._state == "before" and (opening := self._opening.search(self._unread)):
            self._state, self._unread = "within", opening.string[opening.end() :]
        if self._state != "within":
            return ""
        body = _STRING_BODY.match(self._unread)
        assert body is not None
        text = body[0]
        if self._unread[body.end() :].startswith('"'):
            self._state = "after"
        elif unfinished := _UNFINISHED.search(text):
            text = text[: unfinished.start()]
        self._unread = self._unread[len(text) :]
        try:
            return well_formed(json.loads(f'"{_escape_latex(text)}"', strict=False))
        except ValueError:
            return text


def _json_part(text: str) -> str:
    start = _OBJECT_START.search(text)
    return _escape_latex(text[start.start() :]) if start else ""


def _escape_latex(text: str) -> str:
    return _BACKSLASH.sub(lambda match: match[0] if match["json"] else r"\\", text)


def _is_closed(text: str) -> bool:
    outside_strings = re.sub(r'"[^"\\]*(?:\\.[^"\\]*)*(?:"|\Z)', "", text, flags=re.DOTALL)
    return outside_strings.count("}") >= outside_strings.count("{") or bool(
        re.search(r"""(?:["'\d\]]|null|None)[\s,]*\}[\s`]*\Z""", text)
    )


def _repair(text: str) -> object:
    import json_repair  # Few replies need it, so launching does not pay for it.

    try:
        return json_repair.loads(text)
    except (ValueError, RecursionError):
        raise Unusable("its JSON could not be read") from None
