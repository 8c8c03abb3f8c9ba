"""How often a calibrated ladder meets its target on new questions, and at what cost.

    .venv/bin/python benchmarks/calibration_margin.py [--worlds N] [QUESTIONS ...]

Each world has two or three simulated tiers, which state a confidence from 1 to 10. Their skill,
price, overconfidence and the noise in their confidence are random. The ladder is calibrated on a
sample, by the code that `ponder eval --calibrate` runs, and tested on 50,000 new questions. Its
cost is compared with that of the best thresholds: the cheapest that meet the target on those same
50,000 questions.
"""

import argparse
import itertools
from dataclasses import dataclass

import numpy as np

from ponder.agents.checks.stated import stated
from ponder.agents.evaluation.comparison import Cost
from ponder.agents.evaluation.ladder.calibrator import Calibrator
from ponder.agents.evaluation.ladder.results import LadderResult, TierResult
from ponder.agents.evaluation.ladder.thresholds import USUAL_LOSS, Answers, stop_for
from ponder.agents.patterns.escalation.calibration import Evidence
from ponder.agents.text.answers.verdict import Verdict

NEW_QUESTIONS = 50_000
VALUES = [stated(confidence, None, "").values for confidence in range(11)]


@dataclass
class World:
    rng: np.random.Generator

    def __post_init__(self):
        rng, self.tiers = self.rng, self.rng.integers(2, 4)
        self.skill = np.linspace(rng.uniform(0, 1.2), rng.uniform(2, 3.5), self.tiers)
        self.price = np.geomspace(1, rng.uniform(8, 40), self.tiers)
        self.noise = rng.uniform(0.5, 2, self.tiers)
        self.overconfidence = rng.uniform(0, 2, self.tiers)

    def ask(self, count):
        """Return which answers are right and their stated confidences, by question and tier."""
        rng, shape = self.rng, (count, self.tiers)
        ease = self.skill - rng.normal(0, 1.5, (count, 1)) + rng.normal(0, 1, shape)
        felt = ease + self.overconfidence + rng.normal(0, self.noise, shape)
        return ease + rng.logistic(0, 0.5, shape) > 0, np.ceil(10 / (1 + np.exp(-felt / 2)))

    def results(self, count):
        for number, (right, said) in enumerate(zip(*self.ask(count), strict=True)):
            tiers = [
                TierResult(
                    str(n),
                    Verdict.of(right[n]),
                    int(said[n]),
                    Evidence(source=str(n), values=VALUES[int(said[n])]),
                    Cost(self.price[n]),
                )
                for n in range(self.tiers)
            ]
            yield LadderResult(str(number), tiers, alone=tiers)


def trial(seed, questions, is_fixed):
    """Return whether the target is met, and the cost relative to the best and to the top tier."""
    world = World(np.random.default_rng(seed))
    right, said = world.ask(NEW_QUESTIONS)
    cost = np.broadcast_to(world.price, right.shape)
    target = right[:, -1].mean() - (0.05 if is_fixed else USUAL_LOSS)

    highest = np.broadcast_to(np.arange(world.tiers), right.shape)
    as_stated = Answers(right, said / 10, cost, highest)
    grid = itertools.product(np.arange(0.05, 1.1, 0.1), repeat=world.tiers - 1)
    climbs = (as_stated.climb([*stops, 0]) for stops in grid)
    best = min(climb.cost.mean() for climb in climbs if climb.right.mean() >= target)

    results = list(world.results(questions))
    calibrator = Calibrator(results, [], [8] * world.tiers, target if is_fixed else "top")
    calibration, _ = calibrator.calibration()
    fits = calibration.tiers
    table = np.array([[fit.chance(values) for values in VALUES] for fit in fits])
    chance = table[np.arange(world.tiers), said.astype(int)]
    stops = [*(fit.stop for fit in fits[:-1]), stop_for(8)]
    climb = Answers(right, chance, cost, chance).climb(stops)
    mean_cost = climb.cost.mean()
    return climb.right.mean() >= target, mean_cost / best, mean_cost / world.price[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", nargs="*", type=int, default=[300, 1000, 3000])
    parser.add_argument("--worlds", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=1000)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.worlds)
    print("target       questions  met   cost / best (median, mean)  cost / top tier alone")
    for is_fixed, questions in itertools.product([False, True], options.questions):
        met, over_best, over_top = np.array([trial(seed, questions, is_fixed) for seed in seeds]).T
        print(
            f"{'fixed number' if is_fixed else 'top':<13}{questions:>9}  {met.mean():>4.0%}"
            f"  {np.median(over_best):>11.2f}, {over_best.mean():.2f}{np.median(over_top):>22.2f}"
        )


if __name__ == "__main__":
    main()
