"""Gathers an attempt's evidence, and gives it a chance of being right if a calibration fits."""

from collections.abc import Sequence
from dataclasses import replace

from ponder.agents.checks.probability import token_evidence
from ponder.agents.checks.quotes import QUOTES
from ponder.agents.patterns.escalation.attempt import Attempt
from ponder.agents.patterns.escalation.calibration import Evidence
from ponder.agents.patterns.escalation.rungs import Rung
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.answers.agreement import agree_at_a_glance
from ponder.agents.text.answers.verdict import Verdict

_ECHOES = {Verdict.RIGHT: 1, Verdict.UNDECIDED: 0.5, Verdict.WRONG: 0}


def weighed(step: Turn, rung: Rung, attempt: Attempt, earlier: Sequence[Attempt]) -> Attempt:
    """Its step shows how it was rated."""
    answer, fit = attempt.answer, rung.fit(attempt.method)
    evidence = Evidence(source=rung.source(attempt.method), values=_values(rung, attempt, earlier))
    account = " ".join(signal.detail for signal in attempt.signals)
    if not (answer.is_passed_on or answer.kind == "open"):
        if fit is not None:
            attempt = replace(attempt, chance=fit.chance(evidence.values))
            account += f" Calibrated, its chance of being right is {attempt.chance:.0%}."
        elif rung.calibration is not None:
            step.notice(
                f"The saved calibration no longer fits {rung.label}. To refit it, run "
                "`ponder eval FILE --calibrate` on your questions."
            )
    details = {"Confidence": account, "Reasoning": answer.basis}
    if answer.kind == "open":
        step.report(data={"evidence": evidence})
    else:
        step.report(score=attempt.confidence, details=details, data={"evidence": evidence})
    return attempt


def _values(rung: Rung, attempt: Attempt, earlier: Sequence[Attempt]) -> dict[str, float]:
    """Its signals, and some that cost nothing, such as whether a lower tier said the same."""
    answer = attempt.answer
    values = {name: value for each in attempt.signals for name, value in each.values.items()}
    if answer.tokens and rung.way != "first line":
        values |= token_evidence(answer.tokens)
    if others := [each.answer.text for each in earlier if not each.answer.is_passed_on]:
        verdicts = (agree_at_a_glance(answer.text, other, attempt.question) for other in others)
        values["echoed"] = max(_ECHOES[verdict] for verdict in verdicts)
    values["cut_off"] = answer.cut_off
    if answer.is_passed_on:
        values["passed"] = 1
    for quotes in (each for each in attempt.results if each.check == QUOTES):
        values |= {"cites": 1, "false_quotes": quotes.verdict == "failed"}
    return {name: round(float(value), 4) for name, value in values.items()}
