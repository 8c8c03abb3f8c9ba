"""litellm's arguments for one request, without the options that its server has refused."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from ponder.agents.models.calls import Request
from ponder.agents.models.credentials import headers_of
from ponder.agents.models.gateway import capabilities as can
from ponder.agents.models.gateway.caching import cache_breakpoints
from ponder.agents.models.gateway.endpoint import Endpoint
from ponder.agents.models.gateway.gifs import with_gifs_as_pngs
from ponder.agents.models.gateway.openrouter import APP_HEADERS, host_preferences, is_openrouter
from ponder.agents.models.gateway.thinking_state import (
    for_model,
    has_thinking,
    with_phases,
    without_thinking,
)
from ponder.agents.models.gateway.wire import wire_messages, wire_tool
from ponder.agents.models.messages import Image, Message, ToolCall
from ponder.agents.models.simpler_messages import with_tools_as_text, without_earlier_images

_SAMPLING_TEMPERATURE = 1.0
_NO_TIMEOUT = 86_400.0  # `Silence` keeps the time.
_FOR_LITELLM = ("aws_", "vertex_", "azure_", "extra_", "allowed_")
"""The starts of `params` that litellm uses up itself."""


class Arguments:
    def __init__(self, endpoint: Endpoint, request: Request, dropped: Collection[str]) -> None:
        self._endpoint, self._model, self._request = endpoint, endpoint.model, request
        self._dropped = dropped
        self.used: set[str] = set()
        """The options that it holds, any of which a refusal may be about."""
        self.notices: list[str] = []
        self.values: dict[str, Any] = {
            "model": endpoint.route,
            "api_base": endpoint.api_base,
            "api_key": endpoint.api_key,
            "api_version": self._model.api_version,
            "extra_headers": headers_of(self._model) or None,
            "max_tokens": request.max_tokens or self._model.max_tokens,
            "stream": True,
            "timeout": _NO_TIMEOUT,
            "max_retries": 0,  # The gateway retries, where the user can see it.
        }
        self._add_tools()
        self._add_messages(request.messages)
        self._add_reply_options()
        self._add_thinking()
        self._add_settings()
        if is_openrouter(self._model):
            self.values["extra_headers"] = APP_HEADERS | (self.values["extra_headers"] or {})
            self._add_to_body(provider=host_preferences(self._model))
        self.values = {name: value for name, value in self.values.items() if value is not None}

    def settings_lost_in(self, body: bytes) -> Iterator[str]:
        """Notices of the settings that litellm left out of this body without a word."""
        settings = [name for name in self._settings() if name in self.used]
        is_users = can.EFFORT in self.used and not self._request.is_effort_optional
        effort = self._model.reasoning_effort if is_users else None
        if not (body.startswith(b"{") and (settings or effort)):
            return
        sent = dict(_options_in(json.loads(body)))
        for name in settings:
            # It may go under another name, as `stop` does under `stop_sequences`.
            is_sent = _plain(name) in sent or self.values[name] in sent.values()
            if not (is_sent or name.startswith(_FOR_LITELLM) or name in self._endpoint.own_params):
                yield self._cannot_take(name)
        if effort == "off" and "thinkinglevel" in sent:
            yield self._must_think()
        elif effort in ("low", "medium") and sent.get("think") is True:
            yield f"{self._model.label} has no levels of reasoning_effort. It thinks or does not."

    def _uses(self, option: str) -> bool:
        if option not in self._dropped:
            self.used.add(option)
        return option in self.used

    def _add_to_body(self, **fields: Any) -> None:
        self.values["extra_body"] = self.values.get("extra_body", {}) | fields

    def _add_tools(self) -> None:
        if self._request.tools and self._uses(can.TOOLS):
            tools = self._request.tools
            if any(tool.strict is not None for tool in tools) and not self._uses("strict"):
                tools = tuple(tool.model_copy(update={"strict": None}) for tool in tools)
                self.notices.append(f"{self._model.label} cannot take a tool's strict.")
            # Unless told otherwise, the Responses API makes optional arguments required.
            lenient = self._endpoint.may_use_responses
            self.values["tools"] = [wire_tool(tool, lenient) for tool in tools]
        elif self._request.tools:
            self.notices.append(f"{self._model.label} could not call tools, and answers without.")

    def _add_messages(self, messages: list[Message]) -> None:
        has_earlier_images = any(each.all(Image) and each.earlier_turn for each in messages)
        if has_earlier_images and not self._uses(can.EARLIER_IMAGES):
            messages = without_earlier_images(messages)
            self.notices.append(f"{self._model.label} refused the earlier images, now left out.")
        if "gemini" in self._endpoint.route:
            messages, has_lost_frames = with_gifs_as_pngs(messages)
            if has_lost_frames:
                self.notices.append(f"{self._model.label} is shown only a GIF's first frame.")
        messages = self._with_rounds_as_taken(messages)
        style = self._endpoint.cache_style
        ends = cache_breakpoints(messages, style.most) if style else []
        is_cached = style and ends and self._uses(can.BREAKPOINTS)
        breakpoints = dict.fromkeys(ends, style.breakpoint) if style and is_cached else {}
        self.values["messages"] = wire_messages(messages, breakpoints)
        has_replies = any(each.role == "assistant" for each in messages)
        if has_replies and self._endpoint.uses_responses and self._uses(can.PHASES):
            self.values["messages"] = with_phases(self.values["messages"])

    def _with_rounds_as_taken(self, messages: list[Message]) -> list[Message]:
        if can.THINKING in self._dropped:
            self.notices.append(f"{self._model.label} refused its earlier thinking, now left out.")
        has_rounds = any(each.all(ToolCall) for each in messages)
        if not (has_rounds and "tools" in self.values and self._uses(can.TOOL_ROUNDS)):
            return with_tools_as_text(messages)
        messages = for_model(messages, self._model.model)
        if not any(map(has_thinking, messages)):
            return messages
        if can.THINKING in self._dropped or can.THINKING_FIELDS in self._dropped:
            return list(map(without_thinking, messages))
        self.used |= {can.THINKING, can.THINKING_FIELDS}
        return messages

    def _add_reply_options(self) -> None:
        request, model = self._request, self._model
        if self._uses(can.USAGE):
            self.values["stream_options"] = {"include_usage": True}
        may_have_logprobs = self._endpoint.info.get("supports_logprobs") is not False
        if request.logprobs and may_have_logprobs and self._uses(can.LOGPROBS):
            if model.is_ollama:
                self._add_to_body(logprobs=True)
            elif engine := self._endpoint.engine:
                self._add_to_body(**engine.LOGPROBS)
            else:
                self.values["logprobs"] = True
        if model.json_schema:
            self._add_format()
        if model.is_ollama:
            # Any `num_ctx` would overrule the user's own. Told not to truncate, Ollama refuses.
            self.values["num_ctx"] = model.context_window
            self._add_to_body(truncate=False)

    def _add_format(self) -> None:
        given, schema = self._request.response_format, self._request.json_schema
        if given and self._uses(can.SCHEMA):
            self.values["response_format"] = given.model_dump(exclude_none=True)
        elif schema and self._uses(can.SCHEMA):
            named = {"name": schema.get("title", "Reply"), "schema": schema, "strict": True}
            self.values["response_format"] = {"type": "json_schema", "json_schema": named}
        elif (schema or (given and given.definition.get("type") == "object")) and self._uses(
            can.JSON_MODE
        ):
            self.values["response_format"] = {"type": "json_object"}

    def _add_thinking(self) -> None:
        endpoint, effort = self._endpoint, self._effort()
        if endpoint.engine:
            level = self._model.reasoning_effort if effort else None
            self._add_to_body(**endpoint.engine.fields_for(self._request, level))
            self.values |= endpoint.engine.sampling_for(level)  # The user's own are added later.
            return
        self.values["reasoning_effort"] = effort
        if endpoint.uses_responses:
            # As on the other routes, the provider is to keep no copy of the conversation.
            self.values |= {"store": False, "include": ["reasoning.encrypted_content"]}
        if effort == "none" or "thinking" in self._model.params:
            return
        # Given an effort, litellm asks Anthropic and Gemini for summaries itself.
        if endpoint.uses_responses and endpoint.thinks and self._uses(can.SUMMARIES):
            asked = {"effort": effort} if effort else {}
            self.values["reasoning_effort"] = asked | {"summary": "auto"}
        elif not effort and endpoint.summary_option and self._uses(can.SUMMARIES):
            self.values |= endpoint.summary_option

    def _effort(self) -> str | None:
        """In litellm's word for it."""
        effort = self._model.reasoning_effort
        if effort is None:
            return None
        if self._endpoint.thinks is False or not self._uses(can.EFFORT):
            if effort != "off" or self._endpoint.thinks is not False:
                self._tell_of_the_effort(self._cannot_take(can.EFFORT))
            return None
        if effort != "off":
            return effort
        if self._uses(can.NO_THINKING):
            return "none"
        self._tell_of_the_effort(self._must_think())
        return "low"

    def _tell_of_the_effort(self, notice: str) -> None:
        if not self._request.is_effort_optional:
            self.notices.append(notice)

    def _add_settings(self) -> None:
        settings = self._settings()
        for name, value in settings.items():
            if not self._uses(name):
                self.notices.append(self._cannot_take(name))
            elif name == "extra_body" and isinstance(value, dict):
                self._add_to_body(**value)
            else:
                self.values[name] = value
        if (sample := self._request.sample) is not None:
            fresh = {"temperature": _SAMPLING_TEMPERATURE, "seed": (self._model.seed or 0) + sample}
            self.values |= {name: value for name, value in fresh.items() if self._uses(name)}

    def _settings(self) -> dict[str, Any]:
        named = {"temperature": self._model.temperature, "seed": self._model.seed}
        chosen = {name: value for name, value in named.items() if value is not None}
        settings = chosen | self._model.params
        if is_openrouter(self._model):  # No refusal may take the choice of hosts out of a request.
            settings.pop("provider", None)
        return settings

    def _cannot_take(self, name: str) -> str:
        value = self._settings().get(name, self._model.reasoning_effort)
        return f"{self._model.label} cannot take {name} = {json.dumps(value)}, so it was left out."

    def _must_think(self) -> str:
        return f"{self._model.label} cannot take reasoning_effort off, so it thinks a little."


def _options_in(body: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in body.items():
        yield _plain(name), value
        if isinstance(value, dict):
            yield from _options_in(value)


def _plain(name: str) -> str:
    return name.replace("_", "").lower()
