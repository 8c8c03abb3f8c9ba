"""A JSON schema that the user wants the answer to fit, in OpenAI's `response_format`."""

import json
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, model_validator


class NamedSchema(BaseModel, defer_build=True, serialize_by_alias=True):
    name: str = "Reply"
    description: str | None = None
    definition: dict[str, Any] = Field(default={}, alias="schema")
    strict: bool | None = None


class ResponseFormat(BaseModel, defer_build=True):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: NamedSchema | None = None

    @model_validator(mode="after")
    def _has_a_sound_schema(self) -> Self:
        if self.type == "json_schema" and self.json_schema is None:
            raise ValueError("needs a json_schema")
        self.fault_in("{}")
        return self

    @property
    def definition(self) -> dict[str, Any]:
        return self.json_schema.definition if self.json_schema else {"type": "object"}

    @property
    def in_words(self) -> str:
        schema = json.dumps(self.definition, ensure_ascii=False)
        purpose = self.json_schema and self.json_schema.description
        told = f"Give the final answer as JSON alone, which fits this schema: {schema}"
        return f"{told}\n{purpose}" if purpose else told

    def fault_in(self, text: str) -> str | None:
        from ponder.agents.files.json_schemas import fault_in  # A launch has no need of it.

        return fault_in(text, self.definition)
