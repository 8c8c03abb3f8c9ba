"""A part of the question, as its step holds it and as models are told of it."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from ponder.agents.models.calls import Source
from ponder.agents.runtime.step import Step
from ponder.agents.text.clean import one_line

PLAN, PART = "research plan", "research part"
"""Kinds of step. The parts are the children of the plan."""
State = Literal["in work", "supported", "unchecked", "open", "pruned", "stopped"]


class Part(NamedTuple):
    question: str
    state: State = "in work"
    note: str = ""
    """What the checks said, or why it has no findings."""
    findings: str = ""
    """With their quotes. Those that failed a check are not kept."""
    sources: Sequence[Source] = ()

    @staticmethod
    def of(step: Step) -> "Part":
        state, findings = step.data.get("state", "in work"), step.data.get("findings", "")
        return Part(step.label, state, step.note, findings, step.sources)

    @property
    def is_open(self) -> bool:
        return self.state in ("in work", "open", "stopped")

    @property
    def summary(self) -> str:
        return f"{one_line(self.question)} ({self.note.rstrip('.')})"


def parts_in(steps: Iterable[Step]) -> list[Part]:
    return [Part.of(step) for step in steps if step.kind == PART]


def findings_text(parts: Sequence[Part]) -> str:
    """For the writer, and for later turns. What was said of an open part may be from memory."""

    def told(part: Part) -> str:
        if part.state == "pruned":
            return "The user has dropped this part, so leave it out."
        if part.is_open:
            return f"Still open. {part.note}"
        if part.state == "unchecked":
            return f"Unchecked. {part.note}\n{part.findings}"
        return part.findings

    blocks = "\n\n".join(f"Part: {each.question}\n{told(each)}" for each in parts)
    return f"<findings>\n{blocks}\n</findings>"
