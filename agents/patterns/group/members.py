"""A member of a group, and the ways in which it hands over."""

from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from ponder.agents.models.settings import Settings
from ponder.agents.runtime.conditions import Condition, Lookup

STAY, USER, END = "stay", "user", "end"
ENDINGS = (STAY, USER, END)


class Handoff(Settings):
    target: str
    condition: Annotated[str, AfterValidator(lambda text: Condition(text).text)] | None = None
    when: str | None = None
    """Left to the model to judge. With a condition too, it is offered only while that holds."""

    @model_validator(mode="after")
    def _has_a_reason(self) -> Self:
        if not (self.condition or self.when):
            raise ValueError(
                'needs a "condition" over variables, or a "when" for the model to judge'
            )
        return self

    def is_open(self, lookup: Lookup) -> bool:
        return self.condition is None or Condition(self.condition).holds(lookup)


class Member(Settings):
    name: str
    system_message: str | None = None
    handoffs: list[Handoff] = []
    after_work: str | None = None

    def forced(self, lookup: Lookup) -> Handoff | None:
        """The first context condition that holds."""
        return next(
            (each for each in self.handoffs if not each.when and each.is_open(lookup)), None
        )

    def choices(self, lookup: Lookup) -> dict[str, str]:
        """Whom the model may hand over to now, and when it should."""
        choices: dict[str, list[str]] = {}
        for each in self.handoffs:
            if each.when and each.is_open(lookup):
                choices.setdefault(each.target, []).append(each.when)
        return {target: "; or ".join(whens) for target, whens in choices.items()}

    def targets(self) -> Iterator[str]:
        yield from (handoff.target for handoff in self.handoffs)
        yield from filter(None, [self.after_work])
