"""What the ladder's past climbs say of this one, through `spend`, audits and the pair's bills."""

from collections.abc import Sequence
from typing import Any

from ponder.agents.patterns.escalation import audit, pairs
from ponder.agents.patterns.escalation.rungs import Rung, checker_of
from ponder.agents.patterns.escalation.spend import CLIMBS_JUDGED, PastClimb, Shares, shares_for
from ponder.agents.patterns.escalation.tiers import LadderTable
from ponder.agents.runtime.replies import Record
from ponder.agents.runtime.turn import Turn


class Plan(Record):
    shares: Shares | None = None
    audit_floors: dict[str, float] = {}
    """By tier, the rank up to which its answers are passed on."""
    audited_usd: float = 0
    """Today's."""
    partners: dict[str, str] = {}
    """By tier, who gives it a second opinion, or reads its answer."""
    starts_at_the_top: bool = False


async def plan_for(
    turn: Turn, table: LadderTable, ladder: str, rungs: Sequence[Rung], holder: Rung | None
) -> Plan:
    """Journaled, since other turns add to the climbs that it rests on."""
    tiers, spend = [rung.label for rung in rungs], table.spend
    checker, can_choose = checker_of(table, turn), len(tiers) > 1
    wants_pairs = table.wants("second_opinion") or table.wants("reader")
    may_pair = wants_pairs and (checker or len(tiers) > 2) and any(r.goes_by_checks for r in rungs)

    async def from_past_climbs() -> Any:
        count = audit.CLIMBS_REMEMBERED if spend or table.audit else CLIMBS_JUDGED
        notes = turn.services.ledger_notes.recent(turn.author, count)
        known = [(each, each.data_as(PastClimb)) for each in notes if each.data]
        own = [(note, climb) for note, climb in known if climb.ladder == ladder]
        latest = [climb for _, climb in own[:CLIMBS_JUDGED]]
        plan = Plan(audited_usd=audit.spent_today(known))
        if table.audit:
            plan.audit_floors = {tier: audit.floor_of(tier, own) for tier in tiers[:-1]}
        if spend is not None and can_choose:
            forced = {
                rung.label: max(
                    plan.audit_floors.get(rung.label, 0), (rung.calibrated_stop or 0) * 10
                )
                for rung in rungs[:-1]
            }
            plan.shares = shares_for(spend, table.audit, tiers, forced, latest)
        if may_pair:
            may_skip = can_choose and not rungs[-1].tier.ask_first
            plan.starts_at_the_top = may_skip and pairs.costs_too_much(latest, tiers[-1])
        if may_pair and not plan.starts_at_the_top:
            plan.partners = await pairs.partners_of(turn, rungs, checker, holder, latest)
        return plan.model_dump(mode="json")

    if not (may_pair or (can_choose and (spend or table.audit))):
        return Plan()
    plan = Plan.model_validate(await turn.effects.run(("plan", ladder), from_past_climbs))
    if plan.shares and (least := plan.shares.least_cost):
        turn.notice(
            f"spend = {spend:g} is out of reach. The lower tiers, and the answers that must be "
            f"passed on, cost about {round(least * 20) / 20:.0%} of the top tier alone."
        )
    if plan.starts_at_the_top:
        turn.notice(
            f"Lately {tiers[0]} and its second opinion have cost more than {tiers[-1]} alone, so "
            "the ladder starts there. It tries the pair again now and then."
        )
    return plan
