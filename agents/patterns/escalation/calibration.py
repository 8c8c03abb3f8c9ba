"""A calibration turns a tier's signals into the chance that its answer is right."""

import hashlib
import math
from collections.abc import Mapping

from pydantic import Field

from ponder.agents.runtime.replies import Record

NEVER = 2.0
"""A stop that no chance reaches. Its tier is not called."""
_NO_LONGER_MEASURED = {
    "computes",
    "least_new",
    "mean_new",
    "first_new",
    "quoted",
    "on_the_question",
}
"""A saved fit that weighs one of these would give wrong chances."""


class Evidence(Record):
    """The values of a tier's signals for one answer."""

    source: str
    """Names the model, instructions and signals. A fit applies only to the same source."""
    values: dict[str, float]


class TierFit(Record):
    source: str
    intercept: float
    weights: dict[str, float]
    stop: float | None = None
    """The chance of being right at which the climb ends. Unset, the ladder's threshold decides."""

    def chance(self, values: Mapping[str, float]) -> float:
        logit = self.intercept + sum(w * values.get(name, 0) for name, w in self.weights.items())
        return 1 / (1 + math.exp(-max(min(logit, 30), -30)))


class Calibration(Record):
    version: int = 1
    tiers: list[TierFit] = Field(default_factory=list)
    fitted_on: str = ""
    """The hashes of its questions, so that a report can warn when it is tested on them."""

    def fit_for(self, source: str) -> TierFit | None:
        fits = (fit for fit in self.tiers if fit.source == source)
        return next((fit for fit in fits if not _NO_LONGER_MEASURED & fit.weights.keys()), None)

    def for_a_ladder_of(self, tiers: int) -> "Calibration":
        """Its stops hold only for as many tiers as it was fitted on."""
        if len(self.tiers) == tiers:
            return self
        fits = [fit.model_copy(update={"stop": None}) for fit in self.tiers]
        return self.model_copy(update={"tiers": fits})


def question_hash(question: str) -> str:
    return hashlib.sha256(question.encode()).hexdigest()[:8]


def out_of_ten(chance: float) -> int:
    return max(1, int(chance * 10 + 0.5))
