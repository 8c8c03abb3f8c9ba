"""The ladder's table in a config, and that of each tier."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from ponder.agents.checks.check import CheckNames
from ponder.agents.models.settings import Effort, OrName, Settings
from ponder.agents.patterns.pattern import Pattern
from ponder.agents.runtime.agent import ToolList
from ponder.agents.tools.tool import NamedTool

Threshold = Annotated[int, Field(ge=1, le=10)]
Signals = Annotated[
    list[Literal["auto", "stated", "logprobs", "agreement", "verifier", "second_opinion"]],
    BeforeValidator(lambda one: [one] if isinstance(one, str) else one),
    Field(min_length=1),
]


class Tier(Settings):
    name: str
    system_message: str | None = None
    threshold: Threshold | None = None
    confidence: Signals | None = None
    verifier: str | None = None
    ask_first: bool = False
    tools: ToolList = []
    reasoning_effort: Effort | None = None

    @property
    def label(self) -> str:
        """One model may stand on several tiers, at rising effort."""
        return f"{self.name}_{self.reasoning_effort}" if self.reasoning_effort else self.name


class LadderTable(Pattern):
    tiers: list[Annotated[Tier, OrName]] = Field(min_length=1)
    threshold: Threshold = 8
    confidence: Signals = ["auto"]
    checks: CheckNames | None = None
    verifier: str | None = None
    share_attempts: bool | None = None
    """Unset, it is off for `auto`, for `spend`, and for small models, which copy what they see."""
    spend: float | None = Field(default=None, gt=0, le=1)
    audit: float = Field(default=0, ge=0, le=0.5)
    audit_usd: float = Field(default=0.25, gt=0)
    """The most that audits may cost in a day."""

    def wants(self, check: str) -> bool:
        return self.checks is None or check in self.checks

    def named_models(self) -> dict[str, str]:
        own = {f"tiers[{n}].verifier": tier.verifier for n, tier in enumerate(self.tiers)}
        return {key: name for key, name in (own | {"verifier": self.verifier}).items() if name}

    def asks_first(self) -> Sequence[str]:
        return [tier.name for tier in self.tiers if tier.ask_first]

    def slots(self) -> dict[str, str]:
        return {f"tiers[{index}]": tier.name for index, tier in enumerate(self.tiers)}

    def named_tools(self) -> dict[str, Sequence[NamedTool]]:
        own = {f"tiers[{n}].tools": tier.tools for n, tier in enumerate(self.tiers)}
        return {"tools": self.tools, **own}
