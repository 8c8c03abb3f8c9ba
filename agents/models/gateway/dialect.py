"""The optional parts of a request, which a weak server may refuse."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from ponder.agents.models.calls import Request


@dataclass(frozen=True)
class Dialect:
    json_mode: Literal["schema", "object", "words"] = "schema"
    logprobs: bool = True
    usage: bool = True

    def options(self, request: Request) -> dict[str, Any]:
        options: dict[str, Any] = {}
        if self.usage:
            options["stream_options"] = {"include_usage": True}
        if request.logprobs and self.logprobs:
            options["logprobs"] = True
        if request.json_schema and self.json_mode == "schema":
            name = request.json_schema.get("title", "Reply")
            schema = {"name": name, "schema": request.json_schema, "strict": True}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif request.json_schema and self.json_mode == "object":
            options["response_format"] = {"type": "json_object"}
        return options

    def plainer(self, request: Request, complaint: str) -> "Dialect | None":
        """The next dialect to try after a refusal, or None when nothing is left to drop."""
        options = self.options(request)
        if "stream_options" in options and "stream_options" in complaint:
            return replace(self, usage=False)
        if "logprobs" in options:
            return replace(self, logprobs=False)
        if "response_format" in options:
            return replace(self, json_mode="object" if self.json_mode == "schema" else "words")
        return None


def names_an_option(complaint: str) -> bool:
    return bool(
        re.search(r"response_format|json_schema|json_object|logprobs|stream_options", complaint)
    )
