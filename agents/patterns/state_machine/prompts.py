"""What the model is told when it chooses a transition or fills in an action."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import zip_longest
from types import GenericAlias
from typing import Annotated, Any

from pydantic import Field, StringConstraints, create_model

from ponder.agents.models.messages import Message, assistant, user
from ponder.agents.models.structured import Shape, short_text

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_SHORT_QUESTION, _SHORT_KEY, _SHORT_SUGGESTION = 200, 40, 60  # In characters.

CHOOSE = (
    "You decide an assistant's next move. Ask only for what the user alone can tell, and only when "
    "the answer depends on it."
)
ASK = "You write the one question that the user must answer before their request can be met."
ASK_SEVERAL = (
    "You write what the user must answer before their request can be met: one question, or up to "
    "three if the answer depends on each. Ask nothing that a sensible assumption would settle."
)
STORE = "You note down the facts in the user's reply to a question."
RETRIEVE = "You pick the stored facts that the user's request needs."


class Gap(Shape):
    question: Words
    key: Words
    suggestions: list[str] | None = None


class Clarification(Gap):
    @property
    def further(self) -> list[Gap]:
        return getattr(self, "more_questions", None) or []


class Fact(Shape):
    key: Words
    value: Words


class Facts(Shape):
    value: str | None = Field(
        description="the answer to the question, in as few of the user's words as will do; "
        "null if they did not answer it"
    )
    other_facts: list[Fact] | None = Field(
        default=None,
        description='any further facts in the reply, each a dotted "key" and a "value"',
    )


class Answers(Shape):
    answers: list[Fact] = Field(
        description='for each question that the reply answers, its "key", and as "value" the '
        "answer in as few of the user's own words as will do"
    )


class Keys(Shape):
    keys: list[str] = Field(min_length=1, description="the keys to look up")


@lru_cache(64)
def choice_shape(meanings: tuple[tuple[str, str], ...], terse: bool) -> type[Shape]:
    """A small model chooses far better when it must first say which move's meaning fits."""
    # The lists are for servers that enforce them. An illegal choice from the others is fed back.
    triggers: dict[str, Any] = {"enum": list(dict(meanings))}
    reasons: dict[str, Any] = {"enum": list(dict(meanings).values())} if terse else {}
    return create_model(
        "Choice",
        __base__=Shape,
        reason=(
            str if terse else str | None,
            Field(None, description="why, in a few words", json_schema_extra=reasons),
        ),
        trigger=(str, Field(description="the name of one move", json_schema_extra=triggers)),
    )


@lru_cache(2)
def clarification_shape(terse: bool) -> type[Clarification]:
    def words(description: str, length: int) -> Any:
        limit: dict[str, Any] = {"maxLength": length} if terse else {}
        return Field(description=description, json_schema_extra=limit)

    few: dict[str, Any] = {"maxItems": 3} if terse else {}
    texts: Any = GenericAlias(list, short_text(_SHORT_SUGGESTION, terse))
    further = 'up to two further ones, each with "question", "key" and "suggestions"; often none'
    more: dict[str, Any] = {"more_questions": (list[Gap] | None, Field(None, description=further))}
    return create_model(
        "Clarification",
        __base__=Clarification,
        question=(Words, words("one short question, about one fact", _SHORT_QUESTION)),
        key=(
            Words,
            words("a short dotted name for that fact, such as trip.destination", _SHORT_KEY),
        ),
        suggestions=(
            texts,
            Field(
                [], description="up to three likely short answers, or none", json_schema_extra=few
            ),
        ),
        **({} if terse else more),
    )


def stored_keys(keys: list[str]) -> str | None:
    return (
        f"Facts are stored under these keys, but not yet retrieved: {', '.join(keys)}"
        if keys
        else None
    )


def moves(meanings: Mapping[str, str]) -> str:
    return "\n".join(
        ["Choose the next move:", *(f"- {name}: {text}" for name, text in meanings.items())]
    )


def shown(examples: Mapping[str, list[str]], meanings: Mapping[str, str]) -> list[Message]:
    """The machine's examples as exchanges, with the moves taking turns."""
    pairs = (
        (request, trigger)
        for row in zip_longest(*examples.values())
        for trigger, request in zip(examples, row, strict=True)
        if request is not None
    )
    messages = []
    for example, trigger in pairs:
        request, newline, exchanges = example.partition("\n")
        messages += [
            user(f'Request: "{request}"{newline}{exchanges}'),
            assistant(json.dumps({"reason": meanings[trigger], "trigger": trigger})),
        ]
    return messages


def situation(
    known: Iterable[str | None],
    history: Sequence[Message],
    talk: Sequence[Message],
    known_last: bool,
) -> str:
    """The conversation quoted, since a small model would answer one that it was part of."""
    earlier = [f"Earlier, {message.role}: {message.content}" for message in history]
    request, *since = talk
    asked = [f"{'Asked' if m.role == 'assistant' else 'Reply'}: {m.content}" for m in since]
    said, facts = [*earlier, f'Request: "{request.content}"', *asked], list(filter(None, known))
    return "\n".join([*said, *facts] if known_last else [*facts, *said])


ASK_EXAMPLES = [
    user('Request: "How far is it from X to Y?"'),
    assistant('{"question": "Which place is X?", "key": "place.x", "suggestions": []}'),
    user('Request: "How far is it from X to Y?"\nAsked: Which place is X?\nReply: X is Lisbon'),
    assistant('{"question": "Which place is Y?", "key": "place.y", "suggestions": []}'),
    user('Request: "Order a pizza."'),
    assistant(
        '{"question": "Which size?", "key": "pizza.size", "suggestions": ["Small", "Large"]}'
    ),
    user('Request: "How much does it weigh?"'),
    assistant('{"question": "Which thing do you mean?", "key": "thing", "suggestions": []}'),
]
STORE_EXAMPLES = [
    user("Question: Which place is X?\nReply: X is Lisbon"),
    assistant('{"value": "Lisbon", "other_facts": []}'),
]


def illegal(choice: str, triggers: Mapping[str, str]) -> str:
    return f'"{choice}" is not possible now. Choose one of: {", ".join(triggers)}.'


def already_held(key: str, value: object) -> str:
    return f"Do not ask that: {key} is known to be {value}. Ask for a fact that is still missing."


def replies_to_store(gaps: Iterable[Gap], reply: str) -> str:
    asked = (f"{n}. {gap.question} (key: {gap.key})" for n, gap in enumerate(gaps, 1))
    return "\n".join(["Questions:", *asked, f"Reply: {reply}"])


def reply_to_store(question: str, reply: str) -> str:
    return f"Question: {question}\nReply: {reply}"
