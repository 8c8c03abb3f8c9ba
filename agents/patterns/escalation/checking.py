"""Which checks a tier's answer gets."""

from collections.abc import Sequence
from functools import partial

from ponder.agents.checks import probability
from ponder.agents.checks.check import Answer, Check, Signal, registered_results, try_check
from ponder.agents.checks.program import ProgramResult, program, works_out_a_number
from ponder.agents.checks.quotes import find_sources, quotes_result
from ponder.agents.checks.same_answer import is_same_answer
from ponder.agents.checks.samples import samples
from ponder.agents.checks.stated import self_rating, stated, verifier_rating
from ponder.agents.errors import Declined, Failure
from ponder.agents.models.calls import Source
from ponder.agents.patterns.escalation.answering import Task, TierAnswer, plain_messages
from ponder.agents.patterns.escalation.attempt import Attempt
from ponder.agents.patterns.escalation.rungs import Rung
from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.turn import Turn


async def results_for(
    step: Turn,
    rung: Rung,
    task: Task,
    answer: TierAnswer,
    earlier: Sequence[Attempt],
    registered: Sequence[str] | None,
) -> list[CheckResult]:
    """Unless a rating fails, there is a signal among them."""
    if answer.lacks or answer.is_passed_on or answer.kind == "open":  # Nothing is worth paying for.
        return [answer.statement or stated(10, None, "It gave no answer that could be wrong.")]
    sources = await find_sources(step, answer)
    found: list[CheckResult | None] = [answer.statement, quotes_result(sources)]
    if rung.way == "tag":
        found += await _of_a_small_model(step, answer, sources, earlier)
    else:
        found.append(probability.of_the_answer(step, answer, or_of_all=rung.way == "plain"))
    signals = [each.confidence for each in found if isinstance(each, Signal)]
    is_kept = task.passes_below is not None and min(signals, default=0) >= task.passes_below
    if rung.way == "first line" and answer.kind == "calculation" and is_kept:
        found.append(await try_check("program", program, step, answer))
    results = [each for each in found if each is not None]
    results += await _named_signals(step, rung, task, answer, results)
    return [*results, *await registered_results(step, answer, registered)]


async def _of_a_small_model(
    step: Turn, answer: Answer, sources: Sequence[Source], earlier: Sequence[Attempt]
) -> list[CheckResult | None]:
    """It cannot judge itself, so the kind of question chooses the check."""
    result = None
    programs = [(a, r) for a in earlier for r in a.results if isinstance(r, ProgramResult)]
    if step.services.material.is_at_hand and answer.kind != "calculation":
        return [_by_shared_words(sources)]
    if programs:
        result = await try_check("agreement", partial(_seconded, *programs[-1]), step, answer)
    elif answer.kind == "calculation" and not answer.cut_off:
        result = await try_check("program", program, step, answer)
    if isinstance(result, Signal):
        return [result]
    return [probability.of_the_answer(step, answer) or probability.of_prose(answer)]


def _by_shared_words(sources: Sequence[Source]) -> Signal:
    """A sentence with the answer's words may say its opposite, so it never makes that sure."""
    if sources:
        detail = "Compare it with the closest passage, which may say otherwise."
        return Signal("unknown", detail, name="quote", confidence=5)
    return Signal("unknown", "No sentence of your material says this.", name="quote", confidence=3)


async def _seconded(lower: Attempt, ran: ProgramResult, step: Turn, answer: Answer) -> Signal:
    """A lower tier's working and its program differed. Whichever this repeats is likely right."""
    signal = partial(Signal, "unknown", name="agreement")
    for way, other in (("program", ran.printed), ("working", lower.answer.text)):
        if other and await is_same_answer(step, answer.text, other, answer.model):
            detail = f"It agrees with the {way} of {lower.label}."
            return signal(detail, confidence=9, values={"seconded": 1})
    detail = f"Neither the working nor the program of {lower.label} gave this answer."
    return signal(detail, confidence=5, values={"seconded": 0})


async def _named_signals(
    step: Turn, rung: Rung, task: Task, answer: TierAnswer, known: Sequence[CheckResult]
) -> list[CheckResult]:
    """Those that the config names. One that cannot be had is named, and so is what stands in."""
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
    if not names or ("stated" in rung.signals and rung.model and "stated" not in names):
        await add("stated", self_rating)
    instead = "it rates its own answer" if names == ["stated"] else f"{'+'.join(names)} is used"
    for gap in gaps if names else ():
        step.notice(f"{gap}, so {instead}.")
    return results
