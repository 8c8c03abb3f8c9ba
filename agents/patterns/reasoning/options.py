"""How a search is set up, and what that can take."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field, model_validator

from ponder.agents.models.calls import Usage
from ponder.agents.patterns.pattern import Pattern
from ponder.agents.patterns.reasoning.forecast import most_usage
from ponder.agents.text.format import plural
from ponder.agents.tools.sandbox import SandboxLimits

MAX_DEPTH = 50


@dataclass(frozen=True)
class Line:
    """A line of thought, as a grading function sees it."""

    question: str
    steps: list[str]
    outputs: list[str | None]
    """What carrying out each step gave, where that was done."""
    answer: str | None
    """Set when it is a written answer that is being graded, and not the last step."""
    ground_truth: str | None


Grade = float | tuple[float, str]
"""A reward from 0 to 1, alone or with a comment."""


class Options(Pattern):
    model: str = "intermediate"
    grader_model: str | None = None
    answer_model: str | None = None
    grader: Callable[[Line], Grade | Awaitable[Grade]] | None = None
    scope: str | None = None

    method: Literal["beam_search", "dfs", "mcts", "lats", "weigh"] = "beam_search"
    max_depth: int = Field(default=4, ge=1, le=MAX_DEPTH)
    branching: int = Field(default=4, ge=1, le=20)
    forest_size: int = Field(default=1, ge=1, le=50)
    rating_scale: int = Field(default=10, ge=2, le=1000)
    batch_grading: bool = False
    seed: int = 0

    beam_size: int = Field(default=3, ge=1, le=200)
    answer_approach: Literal["pool", "best"] = "pool"

    nsim: int = Field(default=3, ge=1, le=5000)
    wave_size: int = Field(default=3, ge=1)
    exploration_constant: float = Field(default=1.41, ge=0, allow_inf_nan=False)

    interim_execution: bool = False
    code_execution_config: SandboxLimits | bool = False

    @model_validator(mode="after")
    def _code_runs_in_steps(self) -> Self:
        if self.code_execution_config and not self.interim_execution:
            raise ValueError("code_execution_config needs interim_execution = true")
        return self

    def named_models(self) -> dict[str, str]:
        named = {"model": self.model, "grader_model": self.rater}
        return named | ({"answer_model": self.answer_model} if self.answer_model else {})

    @property
    def rater(self) -> str:
        return self.grader_model or self.model

    @property
    def writer(self) -> str:
        return self.answer_model or self.model

    @property
    def simulates(self) -> bool:
        return self.method in ("mcts", "lats")

    @property
    def width(self) -> int:
        return 1 if self.method == "dfs" else self.beam_size

    @property
    def sandbox(self) -> SandboxLimits | None:
        config = self.code_execution_config
        return config if isinstance(config, SandboxLimits) else SandboxLimits() if config else None

    def tunable_options(self) -> dict[str, bool]:
        has_a_beam = not self.simulates
        return {
            "method": True,
            "max_depth": True,
            "branching": True,
            "beam_size": self.method in ("beam_search", "weigh"),
            "answer_approach": has_a_beam,
            "nsim": self.simulates,
            "wave_size": self.method == "mcts",
            "exploration_constant": self.simulates,
            "seed": self.simulates,
            "forest_size": True,
            "batch_grading": has_a_beam or self.method == "lats",
            "rating_scale": True,
            "interim_execution": True,
            "code_execution_config": True,
            "model": True,
            "grader_model": True,
            "answer_model": True,
            "scope": True,
            "system_message": True,
        }

    def forecast(self) -> str:
        more = ", besides checks and objections" if self.method == "weigh" else ""
        return f"Up to {plural(self.most_calls(), 'call')} a question{more}"

    def forecast_usage(self, talk_tokens: int) -> dict[str, Usage]:
        return most_usage(self, talk_tokens)

    def most_calls(self) -> int:
        return sum(usage.calls for usage in most_usage(self, 0).values())
