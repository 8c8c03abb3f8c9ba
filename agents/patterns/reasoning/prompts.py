"""What the thinker, the grader, the executor and the writer are told."""

from collections.abc import Sequence
from functools import cache
from types import GenericAlias
from typing import Annotated, Any

from pydantic import AfterValidator, Field, create_model, model_validator

from ponder.agents.checks.by_claim import Assertion
from ponder.agents.models.structured import NotBoolean, Shape, short_text
from ponder.agents.patterns.reasoning.nodes import Node
from ponder.agents.patterns.reasoning.standings import described
from ponder.agents.tools.sandbox import ABILITIES

PLANNER = "You work out the user's request one step at a time, and offer choices for the next step."
"""The thinker's part where an executor carries the steps out."""
TERSE_THINKER = (
    "You work out the user's request one step at a time. A step states a new finding: a "
    "calculation with its result, or a fact with its reason. It is never a plan. "
    'Write "The boxes hold 4 * 6 = 24", and not "Calculate what the boxes hold".'
)
"""Without the example, a small model only plans."""
THINKER = """\
You work on the user's request one step at a time, and write rival versions of the next step. \
A step does its work: it makes the calculation, the argument or the design, and says what it \
found. It never just says what should be done.
If the request is for a decision, the first steps are the rival options, each argued at its best. \
Later steps stay with their option: they attack it with the strongest objection, or test it \
against the user's situation, and say whether it survives."""
THINKER_CODE = f"A step may hold a ```python block, which is run. {ABILITIES}"
TERSE_GRADER = "You are a strict grader of proposed steps. Wrong, vague or repeated work rates low."
GRADER = (
    f"{TERSE_GRADER} Redo each calculation, and attack each argument. An option for a decision "
    "rates by how well it would serve this user, and not by how well it is put."
)
EXECUTOR = "Carry out only the last of the listed steps, and give its result in a few lines."
EXECUTOR_CODE = f"To compute, reply with one ```python block alone, which is run. {ABILITIES}"
WRITER = (
    "Answer the user. Use the notes where they are sound, mend them where they are not, "
    "and do not mention them."
)

MOST_LESSONS = 5


_DISTINCT = AfterValidator(lambda texts: list(dict.fromkeys(filter(None, map(str.strip, texts)))))
Texts = Annotated[list[str], _DISTINCT]


class Thoughts(Shape):
    reflection: str = ""
    steps: list[str] = []
    finished: bool = False

    @model_validator(mode="after")
    def _goes_on_or_ends(self) -> "Thoughts":
        if not self.steps and not self.finished:
            raise ValueError("give at least one step, or set finished to true")
        return self


class Graded(Shape):
    comment: str = ""


class Rating(Graded):
    rating: int


class Ratings(Shape):
    ratings: list[Any]


def texts_field(meaning: str, terse: bool, fewest: int, most: int, default: Any = ...) -> Any:
    count: dict[str, Any] = {"minItems": fewest, "maxItems": most} if terse else {}
    texts = Annotated[GenericAlias(list, short_text(160, terse)), _DISTINCT]  # type: ignore[valid-type]
    return texts, Field(default, description=meaning, json_schema_extra=count)


def sum_fields(wanted: bool) -> dict[str, Any]:
    """Those by which a grader hands a calculation over to a program."""
    fields = {name: Assertion.model_fields[name] for name in ("sum", "result") if wanted}
    return {name: (field.annotation, field) for name, field in fields.items()}


@cache
def thoughts_shape(branching: int, terse: bool, plans: bool) -> type[Thoughts]:
    if plans:
        each = "a short sentence"
    elif terse:
        each = "one finding, with any numbers worked out"
    else:
        each = "a short paragraph whose first sentence says what it finds"
    steps = f"a list of {branching} different choices for the very next step, each {each}"
    return create_model(
        "Thoughts",
        __base__=Thoughts,
        reflection=(
            short_text(120, terse),
            Field("", description="one sentence on what is still needed"),
        ),
        steps=texts_field(steps, terse, branching, branching, []),
        finished=(bool, Field(False, description="true only if the steps so far already solve it")),
    )


@cache
def rating_shape(scale: int, terse: bool, with_sums: bool) -> type[Rating]:
    meaning = f"a whole number from 1 (wrong or useless) to {scale} (right and useful)"
    why = "a few words on why" if terse else "a sentence or two: its worst flaw, or why it holds"
    return create_model(
        "Rating",
        __base__=Rating,
        comment=(short_text(80, terse), Field("", description=why)),
        rating=(Annotated[int, Field(ge=1, le=scale), NotBoolean], Field(description=meaning)),
        **sum_fields(with_sums),
    )


@cache
def ratings_shape(count: int, each: type[Graded]) -> type[Ratings]:
    ratings = Field(min_length=count, max_length=count, description="one for each, in order")
    name = f"{each.__name__}s"
    return create_model(name, __base__=Ratings, ratings=(list[each], ratings))  # type: ignore[valid-type]


def _name(node: Node) -> str:
    return "Answer" if node.thought.is_answer else f"Step {node.depth}"


def steps_of(node: Node, with_comments: bool = False) -> str:
    lines = []
    for each in node.line:
        thought = each.thought
        lines.append(f"{_name(each)}: {thought.content}")
        if thought.code is not None and thought.code not in thought.content:
            lines.append(f"```python\n{thought.code}\n```")
        if thought.output is not None:
            lines.append(f"Result: {thought.output}")
        if with_comments and thought.comment:
            lines.append(f"Review ({thought.score}/10): {thought.comment}")
    return "\n".join(lines)


def so_far(node: Node, with_comments: bool = False) -> str:
    return f"Steps so far:\n{steps_of(node, with_comments)}" if node.parent else "No steps so far."


def next_steps(node: Node, lessons: Sequence[str], number: int, with_comments: bool) -> str:
    """`number` is that of the tree in its forest. Equal prompts could grow equal trees."""
    parts = ["Earlier tries, to learn from:", *lessons] if lessons else []
    if number > 1 and node.parent is None:
        parts.append(f"This is try {number}. Others take the obvious routes, so prefer another.")
    parts.append(so_far(node, with_comments))
    if tried := [
        f"- {child.thought.content}" for child in node.children if not child.thought.is_answer
    ]:
        parts.append("\n".join(["Offer something other than:", *tried]))
    return "\n\n".join(
        [*parts, "What could the next step be? Do not repeat a step or the request."]
    )


def lesson(answer: Node, with_comments: bool) -> str:
    """How one simulation went, for the thinker in the next."""
    lines = [steps_of(answer)]
    for node in answer.line:
        if node.thought.value is not None:
            comment = node.thought.comment if with_comments else ""
            lines.append(f"{_name(node)} scored {node.thought.score}/10. {comment}".strip())
    return "\n".join(lines)


def with_additions(additions: Sequence[str], task: str) -> str:
    """The task, after the thoughts and constraints that the user has added to the search."""
    lead = "I added this while you worked. It is binding: a step or answer that breaks it is wrong."
    return "\n".join([lead, *(f"- {text}" for text in additions), "", task]) if additions else task


def ground_truth(truth: str | None) -> str | None:
    return truth and f"Grade against this correct solution:\n{truth}"


def rate_one(node: Node) -> str:
    if node.thought.role == "option":
        return f"Option: {described(node)}\n\nRate how well it would serve me."
    what = "answer" if node.thought.is_answer else "last step, in the light of those before it"
    return f"{steps_of(node)}\n\nRate the {what}."


def rate_all(nodes: Sequence[Node]) -> str:
    if nodes[0].thought.role == "option":
        lines = [f"Option {number}: {described(node)}" for number, node in enumerate(nodes, 1)]
        return "\n".join(
            [*lines, f"\nRate each of the {len(nodes)} by how well it would serve me."]
        )
    lines, parent = [], None
    for number, node in enumerate(nodes, 1):
        if node.parent is not None and node.parent is not parent:
            parent = node.parent
            lines.append(f"\n{so_far(parent)}")
        lines.append(f"Candidate {number} for the next step: {node.thought.content}")
    return "\n".join([*lines, f"\nRate each of the {len(nodes)} candidates."]).strip()


def answer_from(tips: Sequence[Node], rivals: Sequence[str], with_comments: bool) -> str:
    notes = [f"Notes:\n{steps_of(tip, with_comments)}" for tip in tips if tip.parent]
    order = ["The notes come best first."] if len(notes) > 1 else []
    return "\n\n".join(
        [*notes, *order, *rivals, "Now carry the work through, and give the answer."]
    )


def merge(answers: Sequence[str]) -> str:
    notes = [f"Notes, from an independent try:\n{answer}" for answer in answers]
    return "\n\n".join(
        [*notes, "Where they disagree, work out which is right. Now give one answer."]
    )
