"""What the ladder's past climbs say of this one, through `spend` and the audits."""

from collections.abc import Sequence
from typing import Any

from ponder.agents.patterns.escalation import audit
from ponder.agents.patterns.escalation.rungs import Rung
from ponder.agents.patterns.escalation.spend import CLIMBS_JUDGED, PastClimb, Shares, shares_for
from ponder.agents.patterns.escalation.tiers import LadderTable
from ponder.agents.runtime.replies import Record
from ponder.agents.runtime.turn import Turn


class Floors(Record):
    """The ranks below which each tier's answers are passed on."""

    shares: Shares | None = None
    audit: dict[str, float] = {}
    audited_usd: float = 0
    """Today's."""


async def floors_for(turn: Turn, table: LadderTable, ladder: str, rungs: Sequence[Rung]) -> Floors:
    """Journaled, since other turns add to the climbs that it rests on."""
    tiers, spend = [rung.label for rung in rungs], table.spend

    async def from_past_climbs() -> Any:
        tallies = turn.services.tallies.recent(turn.author, audit.CLIMBS_REMEMBERED)
        known = [(each, PastClimb.model_validate(each.data)) for each in tallies if each.data]
        own = [(tally, climb) for tally, climb in known if climb.ladder == ladder]
        floors = Floors(audited_usd=audit.spent_today(known))
        if table.audit:
            floors.audit = {tier: audit.floor_of(tier, own) for tier in tiers[:-1]}
        if spend is not None:
            forced = {
                rung.label: max(floors.audit.get(rung.label, 0), (rung.calibrated_stop or 0) * 10)
                for rung in rungs[:-1]
            }
            latest = [climb for _, climb in own[:CLIMBS_JUDGED]]
            floors.shares = shares_for(spend, table.audit, tiers, forced, latest)
        return floors.model_dump(mode="json")

    if len(tiers) == 1 or not (spend or table.audit):
        return Floors()
    floors = Floors.model_validate(await turn.effects.run(("floors", ladder), from_past_climbs))
    if floors.shares and (least := floors.shares.least_cost):
        turn.notice(
            f"spend = {spend:g} is out of reach. The lower tiers, and the answers that must be "
            f"passed on, cost about {round(least * 20) / 20:.0%} of the top tier alone."
        )
    return floors
