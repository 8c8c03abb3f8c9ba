"""Which optional parts of a request a server accepts, and what to drop when it refuses one."""

import re
from collections.abc import Collection
from typing import NamedTuple

# Ponder's own options. Any other is one of the user's settings, under its name in the config.
USAGE, LOGPROBS = "<usage>", "<logprobs>"
SUMMARIES, BREAKPOINTS = "<summaries>", "<cache breakpoints>"
TOOLS, TOOL_ROUNDS, EARLIER_IMAGES = "<tools>", "<tool rounds>", "<earlier images>"
THINKING, THINKING_FIELDS, PHASES = "<earlier thinking>", "<thinking fields>", "<phases>"
SCHEMA, JSON_MODE, NO_THINKING = "<schema>", "<JSON mode>", "<no thinking>"
EFFORT = "reasoning_effort"

_JSON = (
    r"(response|output)[_. ]?(format|config\.format|mime|schema)|json[_ ](schema|object|mode)"
    r"|invalid format|structured output|tool_choice"
)
_EFFORT = r"effort|thinking|\bthink\b"
_THINKING = (
    r"reasoning_(content|details)|thought.?signature|extra_content|.reasoning. (is|item)"
    r"|thinking.{0,30}block"
)
_UNKNOWN_FIELD = r"unsupported|unrecogni[sz]ed|unknown|not (permitted|allowed|supported)"
# How providers and litellm name each. A refusal that names two is taken to mean the first.
_NAMED_BEFORE_SETTINGS = {
    USAGE: r"stream_options|include_usage",
    LOGPROBS: r"log_?probs",
    SUMMARIES: r"reasoning.summar|include_?thoughts|thinking\.(adaptive\.)?display|adaptive think",
    BREAKPOINTS: r"cache_control|cache_breakpoint|prompt cach",
    PHASES: r"\bphase\b",
    THINKING_FIELDS: rf"(?s)\A(?=.*({_UNKNOWN_FIELD})).*({_THINKING})",
    THINKING: _THINKING,
    TOOL_ROUNDS: _THINKING,
    TOOLS: r"does not support tools",
    EARLIER_IMAGES: r"image|multimodal|\bvision",
    SCHEMA: _JSON,
    JSON_MODE: _JSON,
}
_NAMED_AFTER_SETTINGS = {NO_THINKING: _EFFORT, EFFORT: _EFFORT}
_GUESSES = (LOGPROBS, SCHEMA, JSON_MODE, EARLIER_IMAGES)
# One bad picture, or one signature that no longer fits, says nothing of the next conversation.
_OF_ONE_CONVERSATION = (EARLIER_IMAGES, THINKING, TOOL_ROUNDS)


class Dropped(NamedTuple):
    option: str
    is_certain: bool
    """Whether the refusal shows that the server lacks it. Only then is it remembered."""


def option_to_drop(used: Collection[str], refusal: str) -> Dropped | None:
    """The option that the refusal names, or else the next guess. None if nothing is left."""
    settings = {
        name: rf"\b{re.escape(name).replace('_', '_?')}\b"
        for name in sorted(used)
        if not name.startswith("<") and name != EFFORT
    }
    for option, pattern in (_NAMED_BEFORE_SETTINGS | settings | _NAMED_AFTER_SETTINGS).items():
        if option in used and re.search(pattern, refusal, re.IGNORECASE):
            return Dropped(option, is_certain=option not in _OF_ONE_CONVERSATION)
    return next((Dropped(option, False) for option in _GUESSES if option in used), None)


def names_an_option(refusal: str) -> bool:
    """Some servers refuse an option with a status that does not say so."""
    options = (USAGE, LOGPROBS, SUMMARIES, SCHEMA)
    return any(re.search(_NAMED_BEFORE_SETTINGS[each], refusal, re.IGNORECASE) for each in options)
