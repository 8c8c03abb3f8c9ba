"""Runs an evaluation's turns, and stands in for the user when one asks."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ponder.agents.errors import BadInput
from ponder.agents.evaluation.budget import OverBudget
from ponder.agents.evaluation.recording import RecordedGateway, Recording
from ponder.agents.patterns.pattern import AboutToAnswer
from ponder.agents.runtime.budget import cause_of
from ponder.agents.runtime.replies import ANSWER_ANYWAY, NO, YES, Question
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.sessions.session import Session
from ponder.agents.store.database import Store
from ponder.agents.store.ledger import Ledger

_MOST_QUESTIONS_IN_A_TURN = 20


@contextmanager
def scratch_store(ledger: Ledger) -> Iterator[Store]:
    """It keeps the turns out of the user's sessions. Their charges still reach the ledger."""
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Store(Path(folder, "turns.db"), ledger=ledger)) as store,
    ):
        yield store


@dataclass
class UnattendedTurns:
    store: Store
    recording: Recording
    allow_downloads: bool
    approve_tiers: bool
    shortfall: str = field(default="", init=False)
    """Which budget ran out."""

    async def run(
        self,
        team: Team,
        agent: str,
        prompt: str,
        folder: Path | None = None,
        needs_the_answer: bool = True,
    ) -> TurnRecord:
        """If no answer is needed, stop at the first request to clarify."""
        session = Session(self.store, RecordedGateway(self.recording), team)
        session.allow_downloads = self.allow_downloads
        if folder is not None:
            session.set_folder(folder)
        with suppress(AboutToAnswer):
            turn = await session.send(prompt, agent)
            for _ in range(_MOST_QUESTIONS_IN_A_TURN):
                if turn.question is None or not (needs_the_answer or turn.question.is_approval):
                    break
                turn = await session.answer(self._answer_to(turn.question))
        return session.turns[-1]

    def _answer_to(self, question: Question) -> str:
        if question.kind == "download":
            raise BadInput(f"{question.text} Add --yes to allow that.")
        if question.kind == "tier" and not self.approve_tiers:
            raise BadInput(
                "A tier is set to ask first, and would get every question. Add --approve-tiers."
            )
        if question.kind == "tool":  # Nobody is there to check what the tool would do.
            return NO
        if question.kind == "budget":
            self.shortfall = cause_of(question)
            raise OverBudget
        return YES if question.is_approval else ANSWER_ANYWAY
