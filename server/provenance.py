"""What a client is told about an answer: who gave it, how sure, on what evidence, at what cost."""

from typing import Literal

from pydantic import BaseModel

from ponder.agents.formats.byline import signature_of
from ponder.agents.runtime.check_result import CheckVerdict, Standing
from ponder.agents.runtime.replies import Outcome, QuestionKind
from ponder.agents.runtime.turn_record import TurnRecord


class WaitingQuestion(BaseModel):
    kind: QuestionKind
    text: str
    options: list[str]


class Citation(BaseModel):
    number: int
    source: str
    location: str
    quote: str
    verified: bool
    title: str


class CheckMade(BaseModel):
    check: str
    verdict: CheckVerdict
    detail: str


class Provenance(BaseModel):
    session: str | None
    turn: int
    status: Literal["answered", "needs_human"]
    outcome: Outcome | None = None
    agent: str
    answered_by: str | None
    model: str | None = None
    standing: Standing | None = None
    checks: list[CheckMade] = []
    confidence: int | None = None
    confidence_method: str | None = None
    calibrated: bool = False
    reasons: list[str] = []
    question: WaitingQuestion | None
    sources: list[Citation]
    notices: list[str]
    calls: int
    cost_usd: float | None
    top_tier_usd: float | None


def provenance_of(turn: TurnRecord, session: str | None) -> Provenance:
    """`turn` has finished, or waits on a question."""
    of_the_reply = {"outcome", "model", "confidence", "confidence_method", "calibrated", "reasons"}
    of_the_reply |= {"standing", "checks"}
    return Provenance(
        session=session,
        turn=turn.number,
        status="needs_human" if turn.question or turn.is_unsure else "answered",
        agent=turn.agent,
        answered_by=signature_of(turn) if turn.reply else None,
        question=WaitingQuestion(**dict(turn.question)) if turn.question else None,
        sources=[Citation(**dict(source)) for source in turn.sources],
        notices=turn.notices,
        calls=turn.usage.calls,
        cost_usd=turn.usage.cost_usd,
        top_tier_usd=turn.top_tier_usd,
        **(turn.reply.model_dump(include=of_the_reply) if turn.reply else {}),
    )
