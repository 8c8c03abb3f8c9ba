"""Notices a server that reads only part of a long request, and answers as if it had read all."""

import re
from collections.abc import Sequence

from ponder.agents.models.calls import Usage
from ponder.agents.models.gateway.faults import Fault, Remedy
from ponder.agents.models.messages import Message
from ponder.agents.models.tokens import size_of

_SMALLEST_WINDOW = 1000  # In tokens. A lower count is that of what a cache lacked, or is made up.
# Bytes are no guide: padding, rules and some scripts take very few tokens for their length.
_AT_LEAST_A_TOKEN = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,2}|\w\S{0,11}")
_MARGIN = 0.75


class SilentCut(Fault):
    def __init__(self, label: str, tokens: int) -> None:
        cause = f"The message is too long for {label}, which read only {tokens:,} tokens of it."
        cure = "Shorten the message, or use a model with a larger window."
        super().__init__(cause, cure, Remedy.SHORTEN, kind="too_long")
        self.tokens = tokens
        self.notice = (
            f"{label} read only {tokens:,} tokens of a longer request, so that reply was not used. "
            "Set its context_window."
        )


def was_cut(messages: Sequence[Message], usage: Usage) -> bool:
    """Whether the server counted well under the fewest tokens that the messages can have."""
    counted = usage.input_tokens + usage.cached_tokens  # Not all servers include the second.
    if not _SMALLEST_WINDOW <= counted < size_of(messages) / 2:
        return False
    # Some servers count only what their cache lacked, which starts at the last reply.
    last_reply = max((n for n, each in enumerate(messages) if each.role == "assistant"), default=0)
    new = messages[last_reply:]
    is_of_the_new = _fewest_tokens(new[1:]) * _MARGIN <= counted <= size_of(new) * 1.5
    return counted < _fewest_tokens(messages) * _MARGIN and not (last_reply and is_of_the_new)


def _fewest_tokens(messages: Sequence[Message]) -> int:
    return sum(len(_AT_LEAST_A_TOKEN.findall(each.content)) for each in messages)
