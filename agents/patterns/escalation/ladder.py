"""The ladder's table: its tiers, and what decides between them. `climb.py` runs it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from ponder.agents.models.settings import OrName
from ponder.agents.patterns.diagram import Arrow, Box, Diagram
from ponder.agents.patterns.escalation import views
from ponder.agents.patterns.escalation.calibration import Calibration
from ponder.agents.patterns.escalation.calibration_files import read_calibrations
from ponder.agents.patterns.escalation.climb import Climber
from ponder.agents.patterns.escalation.tiers import Signals, Threshold, Tier
from ponder.agents.patterns.escalation.views import TIER
from ponder.agents.patterns.pattern import Pattern
from ponder.agents.runtime.replies import HUMAN, Reply
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn import Turn
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.views import TurnView
from ponder.agents.tools.tool import NamedTool

if TYPE_CHECKING:
    from ponder.agents.evaluation.study import Study


class Escalation(Pattern):
    briefs = True

    tiers: list[Annotated[Tier, OrName]] = Field(min_length=1)
    threshold: Threshold = 8
    confidence: Signals = ["auto"]
    verifier: str | None = None
    share_attempts: bool | None = None
    """Unset, it is off for `auto`, for `spend`, and for tiny models, which copy what they see."""
    spend: float | None = Field(default=None, gt=0, le=1, repr=False)
    audit: float = Field(default=0, ge=0, le=0.5, repr=False)
    audit_usd: float = Field(default=0.25, gt=0, repr=False)
    """The most that audits may cost in a day."""

    def named_models(self) -> dict[str, str]:
        own = {f"tiers[{n}].verifier": tier.verifier for n, tier in enumerate(self.tiers)}
        return {key: name for key, name in (own | {"verifier": self.verifier}).items() if name}

    def slots(self) -> dict[str, str]:
        return {f"tiers[{index}]": tier.name for index, tier in enumerate(self.tiers)}

    def named_tools(self) -> dict[str, Sequence[NamedTool]]:
        own = {f"tiers[{n}].tools": tier.tools for n, tier in enumerate(self.tiers)}
        return {"tools": self.tools, **own}

    def load_saved(self, name: str) -> list[Calibration]:
        return read_calibrations([name])[name]

    @classmethod
    def turn_view(cls, turn: TurnRecord) -> TurnView | None:
        return views.turn_view(turn)

    def is_writing_the_answer(self, turn: TurnRecord, team: Team) -> bool:
        """The top tier is, if no other has written a text that could stand in its place."""
        top = self.tiers[-1]
        writers = [step.label for step in turn.steps.values() if step.kind == TIER and step.text]
        is_plain = top.name in team.models and (top.confidence or self.confidence) == ["auto"]
        return is_plain and writers == [top.label]

    def diagram(self, name: str) -> Diagram:
        names = [*(tier.label for tier in self.tiers), HUMAN]
        arrows = [
            Arrow(tier.label, above, f"confidence below {tier.threshold or self.threshold}")
            for tier, above in zip(self.tiers, names[1:], strict=True)
        ]
        return Diagram(
            [Box(each, each, is_start=each == names[0]) for each in dict.fromkeys(names)], arrows
        )

    async def reply(self, turn: Turn) -> Reply:
        return await Climber(self, turn).reply()

    def study(self, name: str) -> "Study":
        # Imported here because it loads numpy, which would slow every launch.
        from ponder.agents.patterns.escalation.study.ladder_study import LadderStudy

        return LadderStudy(name, self)
