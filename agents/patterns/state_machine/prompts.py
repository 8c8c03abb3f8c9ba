"""What the model is told when it chooses a transition or fills in an action."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any

from pydantic import Field, StringConstraints, create_model

from ponder.agents.models.structured import Shape, short_text

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

CHOOSE = (
    "You decide an assistant's next move. Ask only for what the user alone can tell, and only when "
    "the answer depends on it."
)
ASK = "You write the one question that the user must answer before their request can be met."
STORE = "You note down the facts in the user's reply to a question."
RETRIEVE = "You pick the stored facts that the user's request needs."


class Choice(Shape):
    reason: str | None = None
    trigger: str


class Clarification(Shape):
    question: Words
    key: Words
    suggestions: list[str] | None = None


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


class Keys(Shape):
    keys: list[str] = Field(min_length=1, description="the keys to look up")


@lru_cache(64)
def choice_shape(triggers: tuple[str, ...], terse: bool) -> type[Choice]:
    # The list is for servers that enforce it. An illegal choice from the others is fed back.
    listed: dict[str, Any] = {"enum": list(triggers)}
    return create_model(
        "Choice",
        __base__=Choice,
        reason=(
            short_text(100, terse) | None,
            Field(None, description="what is unclear in the request, if anything"),
        ),
        trigger=(str, Field(description="the name of one move", json_schema_extra=listed)),
    )


@lru_cache(2)
def clarification_shape(terse: bool) -> type[Clarification]:
    few: dict[str, Any] = {"maxItems": 3} if terse else {}
    return create_model(
        "Clarification",
        __base__=Clarification,
        question=(Words, Field(description="one short question, about one fact")),
        key=(
            Words,
            Field(description="a short dotted name for that fact, such as trip.destination"),
        ),
        suggestions=(
            list[str],
            Field(
                [], description="up to three likely short answers, or none", json_schema_extra=few
            ),
        ),
    )


def stored_keys(keys: list[str]) -> str | None:
    return (
        f"Facts are stored under these keys, but not yet retrieved: {', '.join(keys)}"
        if keys
        else None
    )


def choose(done: list[str], moves: Mapping[str, str]) -> str:
    lines = [f"Moves so far: {', '.join(done)}"] if done else []
    lines += ["Choose the next move:", *(f"- {name}: {meaning}" for name, meaning in moves.items())]
    return "\n".join(lines)


def illegal(choice: str, triggers: Mapping[str, str]) -> str:
    return f'"{choice}" is not possible now. Choose one of: {", ".join(triggers)}.'


def already_held(key: str, value: object) -> str:
    return f"Do not ask that: {key} is known to be {value}. Ask for a fact that is still missing."


def reply_to_store(question: str, reply: str) -> str:
    return f"Question: {question}\nReply: {reply}"
