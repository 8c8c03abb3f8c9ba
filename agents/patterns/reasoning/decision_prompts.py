"""What the thinker, the grader and the writer are told of a decision."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import Annotated, Literal

from pydantic import Field, create_model

from ponder.agents.models.structured import NotBoolean, Shape, short_text
from ponder.agents.patterns.reasoning.nodes import Node
from ponder.agents.patterns.reasoning.prompts import Graded, Texts, sum_fields, texts_field
from ponder.agents.patterns.reasoning.standings import described, options_text

LISTER = (
    "Tell what kind of request the user's last message is. A puzzle or a calculation has a right "
    "answer that can be worked out. A decision asks for advice on what to do, use or buy."
)
NAME_THE_OPTIONS = "That is a decision. Name its options, at least two."
OBJECTOR = (
    "You test one option for the user's decision. Find what would go wrong with it in their "
    "situation. Each objection is a separate problem, and invents no fact about them."
)
GRADERS: dict[str | None, str] = {
    "option": "You are a strict grader of the options for the user's decision. An option rates by "
    "how well it would serve this user, and not by how well it is put. One that breaks a "
    "constraint of theirs rates 1.",
    "objection": "You are a strict grader of objections to the options for the user's decision. "
    "Their costs are added up and taken off an option's rating, so count no problem twice.",
}
_MOST_TERSE_OPTIONS = 5


class Choices(Shape):
    kind: Literal["puzzle", "calculation", "decision", "other"] = Field(
        description="puzzle, calculation, decision or other"
    )
    """Asked only whether it is a decision, a small model takes a puzzle for one."""
    options: Texts = []


class Objections(Shape):
    objections: Texts


class Weight(Graded):
    cost: int


@cache
def choices_shape(terse: bool, fewest: int = 0) -> type[Choices]:
    # A small model that gives reasons lists an option once for each.
    each = "its name alone" if terse else "a text with its name, a colon, and what speaks for it"
    meaning = (
        "for a decision, a list of each option that the user names and any better one that they "
        f"miss, or the best four if they name none. For each, {each}. Otherwise an empty list"
    )
    options = texts_field(meaning, terse, fewest, _MOST_TERSE_OPTIONS, [])
    return create_model("Choices", __base__=Choices, options=options)


@cache
def objections_shape(most: int, terse: bool) -> type[Objections]:
    meaning = f"a list of up to {most} that matter, the gravest first, each a sentence or two"
    return create_model(
        "Objections", __base__=Objections, objections=texts_field(meaning, terse, 0, most)
    )


@cache
def weight_shape(terse: bool, with_sums: bool) -> type[Weight]:
    meaning = (
        "the points that it costs its option: 0 if it is false, slight or allowed for already, 1 "
        "for a chore, 3 for a serious drawback, 9 if it rules the option out"
    )
    return create_model(
        "Weight",
        __base__=Weight,
        comment=(short_text(80, terse), Field("", description="whether it is true, and matters")),
        cost=(Annotated[int, Field(ge=0, le=9), NotBoolean], Field(description=meaning)),
        **sum_fields(with_sums),
    )


def _listed(lead: str, nodes: Sequence[Node]) -> list[str]:
    return [lead, *(f"- {node.thought.content}" for node in nodes)] if nodes else []


def list_options(root: Node) -> str:
    if not root.options:
        return "What kind of request is that? If it is a decision, what are the options?"
    more = "List only further options that I have named or that could beat these, if any."
    return "\n".join([*_listed("It is a decision, with these options:", root.options), more])


def object_to(option: Node, with_comments: bool) -> str:
    thought, rivals = option.thought, option.parent.options if option.parent else []
    lines = _listed("Its rivals:", [each for each in rivals if each is not option and each.is_live])
    lines.append(f"The option: {described(option)}")
    if with_comments and thought.comment:
        lines.append(f"Allowed for already: {thought.comment}")
    lines += _listed("Raised already:", [c for c in option.children if c.thought.is_objection])
    return "\n".join([*lines, "What else counts against this option, and not against all alike?"])


def weigh_all(objections: Sequence[Node]) -> str:
    lines = []
    for option, own in groupby(objections, lambda node: node.line[0]):
        lines.append(f"\nOption: {described(option)}")
        lines.append(f"Its rating allows for this: {option.thought.comment or 'nothing'}")
        lines += _listed("Counted already:", [c for c in option.objections if c not in objections])
        lines += [f"Objection {objections.index(each) + 1}: {each.thought.content}" for each in own]
    return "\n".join([*lines, f"\nWeigh each of the {len(objections)} objections."]).strip()


def decide(root: Node, with_comments: bool) -> str:
    return (
        f"Notes on the options, best first:\n{options_text(root, with_comments)}\n\n"
        "Now give the answer. Choose the option that stands highest, unless its notes are wrong, "
        "and never one that I dropped. One that has met no objections would probably fall as the "
        "others did. Unless another form was asked for, give the choice and its main reason, then "
        "a small table of all the options, and last what would change the choice."
    )
