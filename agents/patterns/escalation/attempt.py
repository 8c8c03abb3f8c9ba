"""A tier's answer with the results of its checks, and how sure they make it."""

import zlib
from dataclasses import dataclass
from typing import ClassVar

from ponder.agents.checks.check import FAILED_CONFIDENCE, Signal
from ponder.agents.checks.second_opinion import Compared, Opinion
from ponder.agents.checks.shape import is_short
from ponder.agents.checks.stated import Stated
from ponder.agents.patterns.escalation.calibration import out_of_ten
from ponder.agents.patterns.escalation.tier_answer import TierAnswer
from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.replies import CUT_OFF


@dataclass(frozen=True)
class Attempt:
    RATING: ClassVar[str] = "rating"
    """The check whose result says why an answer has no signal."""

    label: str
    path: str
    """That of its tier's step."""
    question: str
    answer: TierAnswer
    threshold: int
    results: tuple[CheckResult, ...] = ()
    chance: float | None = None
    """Of being right, where its tier is calibrated."""
    is_doubted: bool = False
    """Whether the human has asked for the next tier."""

    @property
    def signals(self) -> list[Signal]:
        return [each for each in self.results if isinstance(each, Signal)]

    @property
    def failure(self) -> CheckResult | None:
        """The first failed check that is no signal, and so cannot be outweighed."""
        plain = (each for each in self.results if not isinstance(each, Signal))
        return next((each for each in plain if each.verdict == "failed"), None)

    @property
    def checks(self) -> list[CheckResult]:
        """The results that are more than a model's opinion of itself."""
        return [each.plain() for each in self.results if each.check not in ("", self.RATING)]

    @property
    def compared(self) -> Compared | None:
        return next((each for each in self.results if isinstance(each, Compared)), None)

    @property
    def is_sure_of_itself(self) -> bool:
        """Whatever its checks found."""
        own = [each.confidence for each in self.signals if not each.check]
        return min(own, default=self.threshold) >= self.threshold and not self.answer.cut_off

    @property
    def opinions(self) -> list[Opinion]:
        """Its own short answer, and the one that was bought to check that, the lower first."""
        own = Opinion(self.answer.label or self.label, self.answer.text, self.is_sure_of_itself)
        bought = self.compared and self.compared.opinion
        both = [own] * is_short(self.answer) + ([bought] if bought else [])
        return sorted(both, key=lambda each: not each.is_from_below)

    @property
    def why_unrated(self) -> str:
        return next((each.detail for each in self.results if each.check == self.RATING), "")

    @property
    def has_no_right_answer(self) -> bool:
        return any(isinstance(each, Stated) and each.no_right_answer for each in self.results)

    @property
    def weakest(self) -> Signal:
        return min(self.signals, key=lambda signal: signal.confidence)

    @property
    def method(self) -> str:
        return "+".join(signal.name for signal in self.signals)

    @property
    def confidence(self) -> int:
        # A model that loops is very sure of each token, as one without access may be of that.
        if self.answer.cut_off or self.answer.lacks or not self.signals:
            return 1
        own = self.weakest.confidence if self.chance is None else out_of_ten(self.chance)
        return min(own, FAILED_CONFIDENCE) if self.failure else own

    @property
    def is_sound(self) -> bool:
        answer = self.answer
        return bool(self.signals) and not (answer.cut_off or answer.is_passed_on or self.failure)

    @property
    def rank(self) -> float:
        """Orders it among the same tier's other answers, more finely than its confidence does."""
        if not self.is_sound:
            return 0
        levels = [each.confidence if each.level is None else each.level for each in self.signals]
        own = min(levels) + sum(levels) / 100 if self.chance is None else self.chance * 10
        # Many answers are rated alike, and a share of them can only be taken if they have an order.
        return max(own, 0.01) + zlib.crc32(self.question.encode()) / 2**32 * 1e-6

    @property
    def doubt(self) -> str:
        """Why it is not sure."""
        if self.is_doubted:
            return "You asked for the next tier."
        if not self.signals:
            return f"Its answer could not be rated. {self.why_unrated}"
        if self.answer.cut_off:
            return CUT_OFF
        if self.failure:
            return self.failure.detail
        if self.answer.lacks:
            return f"It has no access to {self.answer.lacks}."
        if self.chance is not None and self.weakest.confidence >= 8:
            return f"Answers like this are right {self.chance:.0%} of the time."
        return self.weakest.doubt or self.weakest.detail
