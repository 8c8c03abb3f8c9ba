"""`response_format`: any agent's answer as JSON that fits the client's schema."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, Self

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from pydantic import BaseModel, Field, InstanceOf, model_validator
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from ponder.agents.models.messages import assistant, user
from ponder.agents.patterns.pattern import Pattern
from ponder.agents.runtime.agent import Agent
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.scope import Scope
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.clean import one_line

_FENCED = re.compile(r"```(?:json)?\n(.*)\n```", re.DOTALL)


class NamedSchema(BaseModel):
    name: str = "Reply"
    description: str | None = None
    definition: dict[str, Any] = Field(default={}, alias="schema")
    strict: bool | None = None


class ResponseFormat(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: NamedSchema | None = None

    @model_validator(mode="after")
    def _has_a_sound_schema(self) -> Self:
        if self.type == "json_schema" and self.json_schema is None:
            raise ValueError("needs a json_schema")
        try:
            Draft202012Validator.check_schema(self.definition)
            # With a registry of its own, no schema that this one refers to is fetched.
            resolver = Registry().resolver_with_root(DRAFT202012.create_resource(self.definition))
            for reference in _references_in(self.definition):
                Draft202012Validator.check_schema(resolver.lookup(reference).contents)
            self.fault_in("{}")
        except SchemaError as error:
            raise ValueError(f"is no JSON schema: {one_line(error.message, 200)}") from None
        except (Unresolvable, RecursionError):
            raise ValueError("has a $ref that leads to no schema within it") from None
        return self

    @property
    def definition(self) -> dict[str, Any]:
        return self.json_schema.definition if self.json_schema else {"type": "object"}

    @property
    def in_words(self) -> str:
        schema = json.dumps(self.definition, ensure_ascii=False)
        return f"Give the final answer as JSON alone, which fits this schema: {schema}"

    def fault_in(self, text: str) -> str | None:
        validator = Draft202012Validator(self.definition, registry=Registry())
        try:
            error = best_match(validator.iter_errors(json.loads(text, parse_constant=int)))
        except ValueError as not_json:  # `int` refuses NaN, as JSON does.
            return f"it is not JSON: {not_json}"
        return error and f"{error.json_path}: {one_line(error.message, 200)}"


class InJson(Pattern):
    """Stands in for an agent. If its answer does not fit, one more call rewrites it."""

    agent: InstanceOf[Agent]
    format: InstanceOf[ResponseFormat]
    rewriter: str
    """A model whose settings ask its server for the format."""

    def equipped(self, scope: Scope) -> Scope:
        prompt = f"{scope.prompt}\n\n{self.format.in_words}"
        return self.agent.equipped(replace(scope, prompt=prompt))

    async def reply(self, turn: Turn) -> Reply:
        reply = await self.agent.reply(turn)
        text = _unfenced(reply.text)
        if (fault := self.format.fault_in(text)) and not reply.cut_off:
            with turn.step("rewrite as JSON", "call", aside=True) as step:
                asked = user(
                    f"That does not fit ({fault}). Send the same answer as JSON that does."
                )
                messages = [*step.conversation(), assistant(reply.text), asked]
                said = await step.call(self.rewriter, messages, use_tools=False)
                text = _unfenced(said.text)
                if said.cut_off:
                    return reply.model_copy(update={"text": text, "cut_off": True})
                if fault := self.format.fault_in(text):
                    cause = f"The answer does not fit response_format ({fault})."
                    raise step.effects.failure(cause, "Retry, or use a model that can write JSON.")
        return reply.model_copy(update={"text": text})


def _references_in(schema: object) -> Iterator[str]:
    if isinstance(schema, dict) and isinstance(schema.get("$ref"), str):
        yield schema["$ref"]
    if isinstance(schema, dict | list):
        for part in schema.values() if isinstance(schema, dict) else schema:
            yield from _references_in(part)


def _unfenced(text: str) -> str:
    fenced = _FENCED.fullmatch(text.strip())
    return fenced[1] if fenced else text
