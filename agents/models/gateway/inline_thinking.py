"""Separates a reply from the thinking that some models write into it, between tags."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from ponder.agents.models.gateway.endpoint import Endpoint
from ponder.agents.models.messages import Message, Text
from ponder.agents.text.clean import partial_match_at

_PLAIN_WORDS = ("thinking", "thought", "reasoning")
_TAGS = {
    **{f"<{name}>": f"</{name}>" for name in ("think", "seed:think", *_PLAIN_WORDS)},
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
}
_HARMONY_TURN = "<|end|><|start|>assistant"

# Where the server's template has opened the block, the reply only closes it. That tag starts a
# line or ends a word, and an answer follows it. Any other is one that the reply talks about.
_LONE_CLOSE = re.compile(
    r"^</think>(?=\s*\S)|(?<=[\w.!?。])</think>(?=\n\s*\S|[\w#*\[{])", re.MULTILINE
)


def thinking_tags(messages: Sequence[Message], endpoint: Endpoint) -> dict[str, str]:
    """The opening tags that mean thinking in the reply, each with its closing tag.

    A tag that the user names is part of the answer, as they may have asked for it.
    """
    if not endpoint.may_think_inline:
        return {}
    words = [
        (message, part.text.lower())
        for message in messages
        for part in message.all(Text)
        if message.role in ("system", "user") and not part.documents
    ]
    named = {
        opening
        for message, text in words
        for opening, closing in _TAGS.items()
        # An earlier turn may have set a form for all answers. It would not use a model's own mark.
        if message.earlier_turn is None or opening.strip("<>") in _PLAIN_WORDS
        if opening.lower() in text or closing.lower() in text
    }
    if not endpoint.thinks:  # "Put your reasoning in an element" names the tag too.
        prompt = next((text for each, text in reversed(words) if each.role == "user"), "")
        named |= {f"<{word}>" for word in _PLAIN_WORDS if word in prompt}
    return {opening: closing for opening, closing in _TAGS.items() if opening not in named}


class ThinkingSplitter:
    def __init__(self, tags: Mapping[str, str] = _TAGS) -> None:
        self._tags = tags
        self._state: Literal["start", "thinking", "gap", "answer"] = "start"
        self._held = self._close = ""

    def feed(self, piece: str) -> tuple[str, str]:
        """Return the thinking and the answer that this piece adds. A partial tag is held back."""
        if self._state == "answer":
            return "", piece
        text = self._held + piece
        self._held = thinking = ""
        if self._state == "start":
            start = text.lstrip()
            if opening := next(filter(start.startswith, self._tags), None):
                self._state, self._close = "thinking", self._tags[opening]
                text = start.removeprefix(opening)
            elif not start or any(tag.startswith(start) for tag in self._tags):
                self._held, text = text, ""
            else:
                self._state, text = "answer", text.lstrip("\n")
        if self._state == "thinking":
            thinking, closed, text = text.replace(_HARMONY_TURN, "").partition(self._close)
            if closed:
                self._state = "gap"
            else:
                cut = min(partial_match_at(thinking, tag) for tag in (self._close, _HARMONY_TURN))
                thinking, self._held = thinking[:cut], thinking[cut:]
        if self._state == "gap":  # White space between the closing tag and the answer is dropped.
            text = text.lstrip()
            if text:
                self._state = "answer"
        return thinking, text

    def finish(self) -> tuple[str, str]:
        return (self._held, "") if self._state == "thinking" else ("", self._held)


def split_at_lone_close(text: str) -> tuple[str, str] | None:
    """The thinking and the answer of a text that closes a block which it never opened."""
    if (close := _LONE_CLOSE.search(text)) is None:
        return None
    before = text[: close.start()]
    line = before.rpartition("\n")[2]
    is_fenced = before.count("```") % 2 or before.count("~~~") % 2
    is_in_code = is_fenced or line.count("`") % 2 or line.startswith(("    ", "\t"))
    return None if is_in_code or "<think>" in before else (before, text[close.end() :].lstrip())
