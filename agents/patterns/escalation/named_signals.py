"""The signals that a config's `confidence` names."""

from collections.abc import Sequence
from functools import partial

from ponder.agents.checks.check import Check, Signal
from ponder.agents.checks.program import program
from ponder.agents.checks.samples import samples
from ponder.agents.checks.second_opinion import SECOND_OPINION, second_opinion
from ponder.agents.checks.shape import works_out_a_number
from ponder.agents.checks.stated import self_rating, verifier_rating
from ponder.agents.errors import Declined, Failure
from ponder.agents.patterns.escalation.answering import plain_messages
from ponder.agents.patterns.escalation.attempt import Attempt
from ponder.agents.patterns.escalation.rungs import Rung, is_same_model
from ponder.agents.patterns.escalation.tier_answer import Task, TierAnswer
from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.turn import Turn


async def named_signals(
    step: Turn, rung: Rung, task: Task, answer: TierAnswer, known: Sequence[CheckResult]
) -> list[CheckResult]:
    """One that cannot be had is named, and so is what stands in."""
    names = [each.name for each in known if isinstance(each, Signal)]
    results: list[CheckResult] = []
    gaps = []

    async def add(name: str, check: Check) -> None:
        try:
            if result := await check(step, answer):
                results.append(result)
                names.append(name)
        except Declined:
            raise
        except Failure as failure:
            if name == "stated" and not names:
                results.append(CheckResult("unknown", failure.problem.cause, Attempt.RATING))
            gaps.append(
                f"{rung.tier.name} has no {name} signal ({failure.problem.cause.rstrip('.')})"
            )

    if "logprobs" in rung.signals and "logprobs" not in names:
        gaps.append(f"{answer.label or rung.tier.name} gives no token probabilities")
    if "agreement" in rung.signals:
        afresh = partial(samples, plain_messages(step, answer.model, task.told))
        await add("agreement", program if works_out_a_number(answer.text, step.prompt) else afresh)
    if "verifier" in rung.signals and rung.verifier:
        await add("verifier", partial(verifier_rating, rung.verifier))
    elif "verifier" in rung.signals:
        gaps.append(f"{rung.tier.name} has no other model to verify it")
    is_other = not is_same_model(rung.model, step.team.models.get(rung.verifier or ""))
    if SECOND_OPINION in rung.signals and rung.verifier and is_other:
        await add(SECOND_OPINION, partial(second_opinion, rung.verifier))
    elif SECOND_OPINION in rung.signals:
        gaps.append(f"{rung.tier.name} has no other model to give a second opinion")
    if not names or ("stated" in rung.signals and rung.model and "stated" not in names):
        await add("stated", self_rating)
    instead = "it rates its own answer" if names == ["stated"] else f"{'+'.join(names)} is used"
    for gap in gaps if names else ():
        step.notice(f"{gap}, so {instead}.")
    return results
