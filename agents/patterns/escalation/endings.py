"""The reply that a climb ends with."""

from collections.abc import Sequence

from ponder.agents.patterns.escalation.attempt import Attempt
from ponder.agents.patterns.escalation.policy import Decision, best_of
from ponder.agents.patterns.escalation.rungs import Rung
from ponder.agents.runtime.replies import NO_RIGHT_ANSWER, Reply
from ponder.agents.runtime.turn import Turn


def ending_with(
    step: Turn, attempt: Attempt, decision: Decision, rung: Rung, above: Sequence[Rung]
) -> Reply:
    next_tier = above[0].label if above else None
    is_unsure_poem = attempt.has_no_right_answer and attempt.confidence < rung.threshold
    if attempt.answer.lacks:
        reply = _reply(attempt, next_tier, without_confidence=decision.reason)
        reply.needs_access = attempt.answer.lacks
    elif attempt.answer.kind == "open" or is_unsure_poem:
        return _with_no_right_answer(step, attempt, next_tier)
    else:
        reply = _reply(attempt, next_tier)
    if decision.action == "ask":
        reply.outcome = "unsure"
        reasons = [f"{rung.label}: {decision.reason}", decision.why_not_climb]
        reply.reasons = reply.reasons or list(filter(None, reasons))
        step.report(status="unsure", note=decision.reason)
    else:
        step.report(note=decision.reason)
    return reply


def with_no_sure_tier(
    step: Turn, written: Sequence[Attempt], reasons: list[str], by_confidence: bool
) -> Reply:
    """`step` is that of the last tier that wrote an answer."""
    last = written[-1]
    if not (last.signals or last.is_doubted):
        step.notice(f"This answer is unrated. {last.why_unrated}")
        step.report(status="done")
        return _reply(last, without_confidence="unrated")
    if last.has_no_right_answer and not last.is_doubted:
        return _with_no_right_answer(step, last)
    reply = _reply(best_of(written, by_confidence))
    is_disputed = any(each.verdict == "failed" for each in reply.checks)
    own = [each for each in reasons if each.startswith(f"{reply.by}: ")]
    reply.outcome = "unsure"
    # The tiers below a disputed answer have their own lines in the chat.
    reply.reasons = reasons[reasons.index(own[-1]) if is_disputed and own else 0 :]
    return reply


def _with_no_right_answer(step: Turn, attempt: Attempt, next_tier: str | None = None) -> Reply:
    step.report(status="done", note="No answer to this could be wrong.")
    return _reply(attempt, next_tier, without_confidence=NO_RIGHT_ANSWER)


def _reply(attempt: Attempt, next_tier: str | None = None, without_confidence: str = "") -> Reply:
    """`without_confidence` is the reason for which it has none."""
    answer = attempt.answer
    reply = Reply(
        text=answer.text,
        by=attempt.label,
        model=answer.label,
        step=attempt.path,
        checks=attempt.checks,
        cut_off=answer.cut_off,
        preface=answer.preface,
        reasons=[without_confidence] if without_confidence else [],
    )
    if not without_confidence:
        reply.confidence, reply.confidence_method = attempt.confidence, attempt.method or None
        reply.calibrated = attempt.chance is not None
    return reply.with_keys(next_tier=next_tier)
