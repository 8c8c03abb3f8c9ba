"""The earlier turns of a conversation, and the one rule for which of them are sent."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, takewhile
from typing import NamedTuple

from ponder.agents import limits
from ponder.agents.models.messages import ANY_MODEL, Image, Message, Text, user
from ponder.agents.models.tokens import size_of, size_of_part

_SHARE_FOR_FILES = 0.25
_START_OF_A_MESSAGE = 1000  # In characters.


class StoredImage(NamedTuple):
    name: str
    size: int
    load: Callable[[], str]


class StoredTurn(NamedTuple):
    """A turn as the store gives it. Its images are read only if they are to be sent."""

    number: int
    messages: Sequence[Message]
    images: Sequence[StoredImage] = ()


class Summary(NamedTuple):
    text: str
    turns: int
    """How many of the first turns it covers."""

    def as_message(self) -> Message:
        text = f"Notes on the earlier part of our conversation:\n<notes>\n{self.text}\n</notes>"
        return user(text).model_copy(update={"earlier_turn": 0, "stands_for": self.turns})


@dataclass(frozen=True)
class History:
    turns: Sequence[Sequence[Message]] = ()
    """Oldest first. A turn is kept or dropped whole, so no tool call is parted from its result."""
    images_left_out: Sequence[str] = field(default=(), compare=False)
    turns_left_out: int = 0
    """How many of the oldest were not read."""
    refused_turns: Sequence[int] = ()
    """The numbers of those that are left out because sending them again would fail again."""
    summary: Message | None = None
    """A model that has room for the turns that it covers gets those too."""

    @staticmethod
    def read(newest_first: Iterable[StoredTurn], tokens: float, after: int = 0) -> "History":
        """Read no more than fits, but always the last turn, whole. `after` is a turn's number."""
        left_out: list[str] = []
        refused: list[int] = []

        def answerable() -> Iterator[StoredTurn]:
            for turn in takewhile(lambda turn: turn.number > after, newest_first):
                if ANY_MODEL in turn.messages[0].refused_by:
                    refused.append(turn.number)
                else:
                    yield turn

        turns = _newest_that_fit(
            _with_images(answerable(), left_out), tokens, 1, max(tokens, 1) * _SHARE_FOR_FILES
        )
        first = number_of(turns[0]) if turns else 1
        too_old = len(set(range(1, first)).difference(refused))
        return History(turns, left_out[::-1], too_old, refused)

    @staticmethod
    def among(messages: Sequence[Message]) -> "History":
        earlier = (message for message in messages if message.earlier_turn)
        turns = [list(turn) for _, turn in groupby(earlier, lambda m: m.earlier_turn)]
        return History(turns, summary=next((each for each in messages if each.stands_for), None))

    @property
    def messages(self) -> list[Message]:
        return [*filter(None, [self.summary]), *(each for turn in self.turns for each in turn)]

    @property
    def summarised(self) -> int:
        """How many of the first turns the summary covers."""
        return self.summary.stands_for if self.summary else 0

    @property
    def last_exchange(self) -> str:
        """The last prompt and its answer, on which a follow-up may lean."""
        if not self.turns:
            return ""
        prompt, *rest = self.turns[-1]
        answers = [each.content for each in rest[-1:] if each.role == "assistant"]
        said = [prompt.all(Text)[-1].text, *answers]
        return "\n".join(text[:_START_OF_A_MESSAGE] for text in said)

    def with_summary(self, summary: Summary) -> "History":
        history = replace(self, summary=summary.as_message())
        return history.after(summary.turns) if self.turns_left_out else history

    def after(self, number: int) -> "History":
        return replace(self, turns=[turn for turn in self.turns if number_of(turn) > number])

    def within(self, tokens: float) -> "History":
        """The turns that the summary covers go first, then the oldest of the others."""
        if size_of(self.messages) <= tokens:
            return self
        if self.summary is None or (rest := tokens - size_of([self.summary])) < 0:
            return History(_newest_that_fit(reversed(self.turns), tokens), self.images_left_out)
        recent = self.after(self.summary.stands_for)
        return replace(recent, turns=_newest_that_fit(reversed(recent.turns), rest))

    def size_in(self, window: float) -> float:
        """In tokens, with each turn's attachments cut down to what will be sent of them."""
        turns = sum(_size(turn, window * _SHARE_FOR_FILES) for turn in self.turns)
        return turns + size_of(filter(None, [self.summary]))


def without_turns_refused_by(label: str, messages: Sequence[Message]) -> list[Message]:
    """A model that has declined a turn goes on declining any conversation that holds it."""
    refused = {each.earlier_turn for each in messages if label in each.refused_by} - {None}
    return [each for each in messages if each.earlier_turn not in refused]


def _newest_that_fit(
    newest_first: Iterable[Sequence[Message]],
    tokens: float,
    at_least: int = 0,
    most_for_files: float = math.inf,
) -> list[Sequence[Message]]:
    """The cut moves several turns at a time, so that a provider's prompt cache stays warm.

    If 40 turns would fit, those that are kept start at turn 1, 9, 17 and so on.
    """
    kept: list[Sequence[Message]] = []
    for turn in newest_first:
        tokens -= _size(turn, most_for_files)
        if tokens < 0 and len(kept) >= at_least:
            stride = 1 << max(len(kept).bit_length() - 3, int(len(kept) >= 4))
            while kept and (number_of(kept[-1]) - 1) % stride:
                kept.pop()
            break
        kept.append(turn)
    return kept[::-1]


def _size(turn: Sequence[Message], most_for_files: float) -> float:
    """Attachments that do not fit will be searched."""
    attached = sum(size_of_part(part) for part in turn[0].all(Text) if part.documents)
    return size_of(turn) - max(attached - most_for_files, 0)


def _with_images(
    newest_first: Iterable[StoredTurn], left_out: list[str]
) -> Iterator[list[Message]]:
    """Each turn's messages, with a note in place of every image that is past the limit."""
    image_bytes = 0
    for age, turn in enumerate(newest_first):
        parts: list[Image | Text] = []
        for image in reversed(turn.images):
            image_bytes += image.size
            if age and image_bytes > limits.HISTORY_IMAGE_BYTES:
                parts.insert(0, Text(text=f"(The image {image.name} is no longer sent.)"))
                left_out.append(image.name)
            else:
                parts.insert(0, Image(url=image.load(), name=image.name))
        prompt, *rest = turn.messages
        messages = [prompt.with_parts(*parts, *prompt.parts), *rest]
        yield [each.model_copy(update={"earlier_turn": turn.number}) for each in messages]


def number_of(turn: Sequence[Message]) -> int:
    return turn[0].earlier_turn or 1
