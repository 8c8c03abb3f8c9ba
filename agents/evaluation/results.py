"""How one question went."""

from dataclasses import dataclass

from ponder.agents.evaluation.ladder.results import LadderResult
from ponder.agents.evaluation.questions import LabelledQuestion
from ponder.agents.runtime.turn_record import TurnRecord


@dataclass(frozen=True)
class Result:
    question: LabelledQuestion
    turn: TurnRecord
    asked: bool
    """Whether the agent asked the user to clarify."""
    right: bool
    has_the_answer: bool
    """Whether the reply gives an accepted answer. A needless question still makes it wrong."""
    is_undecided: bool = False
    """Whether the rules could not tell if it does. It then counts as not right."""
    tried: LadderResult | None = None
    """For a ladder, what each of its tiers made of the question."""
