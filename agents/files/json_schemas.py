"""Whether a text fits a JSON schema that came from outside. Nothing that it names is fetched."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import regex
from jsonschema import Draft7Validator, Draft202012Validator, SchemaError, ValidationError
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator
from jsonschema.validators import extend, validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from ponder.agents.files.json_text import values_under
from ponder.agents.text.clean import one_line


def fault_in(text: str, schema: dict[str, Any]) -> str | None:
    """Raises `ValueError` for a schema that is not sound."""
    validator = _validator(json.dumps(schema))
    try:
        error = best_match(validator.iter_errors(json.loads(text, parse_constant=int)))
    except (ValueError, RecursionError) as not_json:  # `int` refuses NaN, as JSON does.
        return f"it is not JSON: {not_json}"
    return error and f"{error.json_path}: {one_line(error.message, 200)}"


@lru_cache(64)
def _validator(schema_text: str) -> Validator:
    schema = json.loads(schema_text)
    has_tuples = any(isinstance(each, list) for each in values_under("items", schema))
    usual = Draft7Validator if has_tuples else Draft202012Validator
    # Left in, it would bring the stock validator back at a `$ref` to the root.
    draft = validator_for({"$schema": str(schema.pop("$schema", ""))}, usual)
    try:
        draft.check_schema(schema, format_checker=None)
        resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
        for reference in _texts_under("$ref", schema):
            draft.check_schema(resolver.lookup(reference).contents, format_checker=None)
        for pattern in _texts_under("pattern", schema):
            regex.compile(pattern)
        for patterns in values_under("patternProperties", schema):
            re.compile("|".join(patterns))
        validator: Validator = extend(draft, {"pattern": _pattern})(schema, registry=Registry())
        validator.is_valid({})
    except (SchemaError, regex.error, re.error) as error:
        said = error.message if isinstance(error, SchemaError) else f"in a pattern, {error}"
        raise ValueError(f"is no JSON schema: {one_line(said, 200)}") from None
    except (Unresolvable, RecursionError):
        raise ValueError("has a $ref that leads to no schema within it") from None
    return validator


def _texts_under(key: str, schema: object) -> Iterator[str]:
    """A property may have a keyword's name, but its value is then a schema."""
    return (each for each in values_under(key, schema) if isinstance(each, str))


def _pattern(_: Validator, pattern: str, value: object, __: object) -> Iterator[ValidationError]:
    r"""Python's own patterns lack `\p{L}`."""
    if isinstance(value, str) and not regex.search(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")
