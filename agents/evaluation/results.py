"""How one question went."""

from dataclasses import dataclass

from ponder.agents.evaluation.ladder.results import LadderResult
from ponder.agents.evaluation.questions import LabelledQuestion
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.text.answers.verdict import Verdict


@dataclass(frozen=True)
class Result:
    question: LabelledQuestion
    turn: TurnRecord
    answer_verdict: Verdict
    """On the answer alone. It is right if none was expected and the turn did not fail."""
    tried: LadderResult | None
    """For a ladder, what each of its tiers made of the question."""

    @property
    def asked(self) -> bool:
        """Whether the agent asked the user to clarify."""
        questions = [*(exchange.question for exchange in self.turn.exchanges), self.turn.question]
        return any(each and not each.is_approval for each in questions)

    @property
    def verdict(self) -> Verdict:
        """A needless or a missing request to clarify makes the row wrong, whatever the answer."""
        is_as_expected = self.question.needs_clarification in (None, self.asked)
        return self.answer_verdict if is_as_expected else Verdict.WRONG
