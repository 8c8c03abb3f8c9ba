"""Fits a tier's signals to its chance of being right, by logistic regression."""

from collections.abc import Mapping, Sequence

import numpy as np

from ponder.agents.patterns.escalation.calibration import TierFit

# The precisions of Gaussian priors, on standardised signals. They keep the weights small while
# there are few examples.
_WEIGHT_PRIOR, _INTERCEPT_PRIOR = 2.0, 0.25
_NEWTON_STEPS = 12

Example = tuple[Mapping[str, float], bool]


def fit_tier(source: str, examples: Sequence[Example]) -> TierFit:
    names = sorted({name for values, _ in examples for name in values})
    raw = np.array([[values.get(name, 0) for name in names] for values, _ in examples])
    right = np.array([is_right for _, is_right in examples], dtype=float)
    # Without a minimum spread, a signal that hardly varies in the examples gets a huge weight.
    centre, spread = raw.mean(axis=0), np.maximum(raw.std(axis=0), 0.1)
    design = np.column_stack([np.ones(len(raw)), (raw - centre) / spread])
    prior = np.diag([_INTERCEPT_PRIOR, *[_WEIGHT_PRIOR] * len(names)])
    found = np.zeros(len(names) + 1)
    for _ in range(_NEWTON_STEPS):
        chance = 1 / (1 + np.exp(-np.clip(design @ found, -30, 30)))
        curvature = (design.T * (chance * (1 - chance))) @ design + prior
        found += np.linalg.solve(curvature, design.T @ (right - chance) - prior @ found)
    weights = found[1:] / spread
    return TierFit(
        source=source,
        intercept=round(found[0] - weights @ centre, 4),
        weights={
            name: round(w, 4) for name, w in zip(names, weights, strict=True) if abs(w) > 1e-4
        },
    )
