"""What a tier is asked to do, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ponder.agents.checks.check import Answer, Kind
from ponder.agents.checks.probability import tokens_after
from ponder.agents.checks.program import Program
from ponder.agents.checks.stated import Stated
from ponder.agents.models.calls import Completion
from ponder.agents.models.messages import Message

Instructions = list[str | None]


@dataclass(frozen=True, kw_only=True)
class TierAnswer(Answer):
    label: str | None = None
    """That of the model which wrote it, which may be a fallback."""
    statement: Stated | None = None
    """How sure its writer said that it was."""
    basis: str = ""
    preface: str = ""
    """Its first line, as it was written."""
    lacks: str = ""
    """The material to which it has no access."""
    is_easy: bool = False
    """Whether its writer thinks that a lower tier would have done."""
    sort: str = ""
    """A small model's word for the message."""
    program: Program | None = None
    """The one that a small model wrote first. If that has a result, it is the answer."""

    @staticmethod
    def of(said: Completion, model: str, preface: str = "") -> "TierAnswer":
        return TierAnswer(
            text=said.text.removeprefix(preface),
            model=model,
            tokens=tokens_after(preface, said.tokens),
            cut_off=said.cut_off,
            label=said.model,
            preface=preface,
        )

    @property
    def is_by_a_program(self) -> bool:
        return bool(self.program and self.program.result)

    @property
    def is_passed_on(self) -> bool:
        """Whether it left the answer to a higher tier, and wrote none."""
        return bool(self.preface) and not self.text.strip()


@dataclass(frozen=True)
class Task:
    told: Instructions
    passes_below: int | None = None
    """The confidence below which it need not write a long answer. None if it must."""
    holds_the_thread: bool = False
    on_first_line: Callable[[Kind, int | None], object] = lambda kind, confidence: None
    """Is told what the tier has decided, before it writes the rest."""
    is_an_opinion: bool = False
    """Whether it answers only to be compared with another tier."""
    afterwards: Sequence[Message] = ()
    """Its own answer and what is wrong with it, if it is to mend that. Or a word on a program."""
    before: TierAnswer | None = None
    """The answer before this one. It is not shown it, but a small model chooses its way by it."""
    may_compute: bool = True
    """Whether a small model may answer by a program."""
