"""Decides what follows a tier's answer. It is all that decides, and it has no effects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ponder.agents.checks.computed import COMPUTED
from ponder.agents.checks.quotes import QUOTES
from ponder.agents.checks.reader import READER
from ponder.agents.checks.thorough import FREE_CHECKS
from ponder.agents.patterns.escalation.attempt import Attempt


@dataclass(frozen=True)
class Terms:
    """What holds for one tier: by the config, its calibration, and the ladder's past bills."""

    threshold: int
    can_climb: bool = True
    above_knows_more: bool = True
    """False if all that is left is the same model, thinking harder."""
    above_has_access: bool = False
    """Whether a higher tier has tools that this one was not given."""
    calibrated_stop: float | None = None
    audit_floor: float = 0
    """The rank up to which its answers have differed too often from the top tier's."""
    spend_floor: float | None = None
    """The rank from which `spend` keeps its answers."""
    spend: float | None = None
    share_passed_on: float = 0
    may_mend: bool = False


class Decision(NamedTuple):
    action: Literal["stop", "mend", "climb", "ask"]
    """To ask is to give the human an answer that is unsure."""
    reason: str = ""
    """What is wrong with the answer, or why it is kept."""
    why_not_climb: str = ""
    """For an unsure answer that is kept though a tier is left."""


def decide(attempt: Attempt, terms: Terms) -> Decision:
    answer = attempt.answer
    onward = Decision("climb" if terms.can_climb else "ask", attempt.doubt)
    if attempt.is_doubted or answer.is_passed_on or not attempt.signals:
        return onward
    if answer.lacks:  # A larger model would lack it too.
        return onward if terms.above_has_access else Decision("ask", attempt.doubt)
    if answer.kind == "open" and not answer.cut_off:
        return Decision("stop")
    is_sure = attempt.confidence >= terms.threshold
    failed = attempt.failure.check if attempt.failure and attempt.is_sure_of_itself else None
    if failed == QUOTES and terms.may_mend:  # That costs less than sending all the material on.
        return Decision("mend", attempt.doubt)
    if terms.may_mend and answer.sort and attempt.failure and attempt.failure.check in FREE_CHECKS:
        return Decision("mend", attempt.doubt)  # Thinking would not tell a small model its fault.
    if failed == READER:  # Another tier's long answer would have faults of its own.
        return Decision("ask", attempt.doubt)
    if terms.can_climb and is_sure and (pair := attempt.compared) and pair.verdict != "passed":
        return Decision("climb", pair.detail)

    stop = Decision("stop", _why_it_stands(attempt, terms.threshold))

    def kept(because: str) -> Decision:
        is_fine = is_sure or attempt.has_no_right_answer
        return stop if is_fine else Decision("ask", attempt.doubt, because)

    if terms.can_climb and not terms.above_knows_more:
        if answer.kind == "fact":
            return kept("Thinking would not give it the fact.")
        if answer.sort and any(each.check == COMPUTED for each in attempt.checks):
            return kept("Thinking harder does not help this model to read a table.")
    if not (terms.can_climb and attempt.is_sound):
        return stop if is_sure else onward
    if terms.calibrated_stop is not None and (attempt.chance or 0) < terms.calibrated_stop:
        return onward
    if attempt.rank <= terms.audit_floor:
        why = "In audits, answers no surer than this often differed from the top tier's."
        return Decision("climb", why) if is_sure else onward
    if terms.spend_floor is not None:
        if attempt.rank >= terms.spend_floor:
            return kept(f"spend = {terms.spend:g} does not reach to passing it on.")
        why = f"It is among the least sure {terms.share_passed_on:.0%}, which spend passes on."
        return Decision("climb", why) if is_sure else onward
    if terms.calibrated_stop is not None:
        return kept("By its calibration, going on does not pay.")
    return stop if is_sure else onward


def _why_it_stands(attempt: Attempt, threshold: int) -> str:
    if any(each.verdict == "passed" for each in attempt.checks):
        return "A check passed it."
    return f"No check passed it, but it is sure enough ({threshold}/10 is needed)."


def best_of(attempts: Sequence[Attempt], by_confidence: bool) -> Attempt:
    """If none is sure: the highest that the human has not refused, or else the most confident."""
    standing = [each for each in attempts if not each.is_doubted] or [attempts[-1]]
    standing = [each for each in standing if each.signals] or standing
    if by_confidence and all(each.method == "stated" and each.chance is None for each in standing):
        return max(reversed(standing), key=lambda attempt: attempt.confidence)
    return max(reversed(standing), key=lambda attempt: not attempt.answer.cut_off)
