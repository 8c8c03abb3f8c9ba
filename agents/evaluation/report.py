"""The figures that every agent gets. Their fields are keys of `ponder eval --json`."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from ponder.agents.evaluation import statistics
from ponder.agents.evaluation.results import Result
from ponder.agents.evaluation.statistics import Estimate, Share
from ponder.agents.models.calls import Usage
from ponder.agents.runtime.replies import Record
from ponder.agents.text.answers.verdict import Verdict


class ShownAnswer(NamedTuple):
    confidence: int
    """From 1 to 10, or 0 if the answer has none."""
    as_sure: bool
    verdict: Verdict


class ConfidenceFigures(Record):
    auroc: Estimate | None
    calibration_error: float | None
    shown_as_sure: Share
    right_when_sure: Share


class Clarification(Record):
    asked_when_vague: Share
    answered_when_clear: Share
    balanced_accuracy: Estimate | None


class Quotes(Record):
    verified: Share
    answers_with_one: Share
    """Those with a verified quote."""


class Report(Record):
    name: str
    questions: int
    accuracy: float | None
    interval: tuple[float, float]
    failed: int
    undecided: int
    usage: Usage
    seconds: float
    """The time of all calls added up, though several run at once."""
    confidence: ConfidenceFigures | None
    clarification: Clarification | None
    quotes: Quotes | None


def report_on(name: str, results: Sequence[Result]) -> Report:
    verdicts = [result.verdict for result in results]
    accuracy = statistics.accuracy_of(verdicts)
    turns = [result.turn for result in results]
    return Report(
        name=name,
        questions=len(results),
        accuracy=accuracy.value if results else None,
        interval=accuracy.interval,
        failed=sum(turn.problem is not None for turn in turns),
        undecided=verdicts.count(Verdict.UNDECIDED),
        usage=Usage.total(turn.usage for turn in turns),
        seconds=sum(charge.seconds for turn in turns for charge in turn.charges.values()),
        confidence=confidence_figures(shown_answers(results)),
        clarification=_clarification(results),
        quotes=_quotes(results),
    )


def shown_answers(results: Sequence[Result]) -> list[ShownAnswer]:
    return [
        ShownAnswer(reply.confidence or 0, reply.outcome == "done", result.answer_verdict)
        for result in results
        if (reply := result.turn.reply) and result.question.expects_an_answer
    ]


def confidence_figures(answers: Sequence[ShownAnswer]) -> ConfidenceFigures | None:
    """Return None if no answer has a confidence. An undecided one says nothing of its worth."""
    rated = [answer for answer in answers if answer.confidence]
    if not rated:
        return None
    decided = [answer for answer in rated if answer.verdict is not Verdict.UNDECIDED]
    outcomes = [(answer.confidence, answer.verdict is Verdict.RIGHT) for answer in decided]
    return ConfidenceFigures(
        auroc=statistics.auroc(outcomes),
        calibration_error=statistics.calibration_error(outcomes),
        shown_as_sure=Share.counted(sum(answer.as_sure for answer in rated), len(answers)),
        right_when_sure=Share.among(it.verdict is Verdict.RIGHT for it in decided if it.as_sure),
    )


def _quotes(results: Sequence[Result]) -> Quotes | None:
    checks = [
        [each.verified for each in result.turn.sources if each.verified or each.has_failed]
        for result in results
    ]
    if not any(checks):
        return None
    return Quotes(
        verified=Share.among(chain.from_iterable(checks)),
        answers_with_one=Share.among(map(any, checks)),
    )


def _clarification(results: Sequence[Result]) -> Clarification | None:
    vague = [result for result in results if result.question.needs_clarification]
    clear = [result for result in results if result.question.needs_clarification is False]
    if not (vague or clear):
        return None
    asked = Share.among(result.asked for result in vague)
    answered = Share.among(not result.asked for result in clear)
    return Clarification(
        asked_when_vague=asked,
        answered_when_clear=answered,
        balanced_accuracy=statistics.balanced(asked, answered) if vague and clear else None,
    )
