"""The ladder as an agent: what it does before a climb, and what it notes after one."""

from collections.abc import Sequence
from typing import Any

from ponder.agents.checks.reader import READER
from ponder.agents.checks.small_briefing import SMALL_BRIEFING
from ponder.agents.models.calls import Usage
from ponder.agents.models.tokens import size_of, without_margin
from ponder.agents.patterns.diagram import Arrow, Box, Diagram
from ponder.agents.patterns.escalation import audit
from ponder.agents.patterns.escalation.attempt import Attempt
from ponder.agents.patterns.escalation.calibration import NEVER, Calibration
from ponder.agents.patterns.escalation.calibration_files import read_calibration
from ponder.agents.patterns.escalation.climb import Climb
from ponder.agents.patterns.escalation.past_climbs import Plan, plan_for
from ponder.agents.patterns.escalation.rungs import Rung, rungs_of
from ponder.agents.patterns.escalation.sorting import SORTING
from ponder.agents.patterns.escalation.spend import PastClimb, TierBill
from ponder.agents.patterns.escalation.tiers import LadderTable
from ponder.agents.patterns.escalation.top_tier_cost import top_tier_cost
from ponder.agents.patterns.pattern import model_behind
from ponder.agents.runtime.journal import fingerprint
from ponder.agents.runtime.ledger_notes import LedgerNote
from ponder.agents.runtime.replies import HUMAN, Reply
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn import Turn
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.variables import Edit

THREAD_TIER = "thread_tier"
"""The variable that names the tier at which the next message starts."""
_USUAL_REPLY = 100  # In tokens.
_NEVER_PASSED_ON = 100.0
"""The rank of small talk and the like."""


class Escalation(LadderTable):
    briefs = True
    keeps_its_text = True

    async def reply(self, turn: Turn) -> Reply:
        all_rungs = rungs_of(self, turn)
        rungs = [*(r for r in all_rungs[:-1] if (r.calibrated_stop or 0) < NEVER), all_rungs[-1]]
        identity = fingerprint([(rung.source(), rung.fit()) for rung in all_rungs])[:12]
        holder = self._holder(rungs, turn.variables.get(THREAD_TIER))
        self.reset_variables(turn)
        plan = await plan_for(turn, self, identity, rungs, holder)
        start = rungs[-1] if plan.starts_at_the_top else holder or rungs[0]
        climb = Climb(self, turn, rungs, plan, rungs.index(start))
        reply = await climb.reply()

        kept = next(each for each in climb.attempts if each.path == reply.step)
        has_earned_it = len(climb.attempts) > 1 or (holder and holder.label == kept.label)
        holder = (
            self._holder(rungs, kept.label) if has_earned_it and not kept.answer.is_easy else None
        )
        if (label := holder.label if holder else "") != turn.variables.get(THREAD_TIER, ""):
            turn.set(THREAD_TIER, label)
        if reply.needs_access:  # That is no answer, so it settles nothing and saves nothing.
            return reply
        return await self._noted(reply, kept, climb, turn, rungs[-1], plan, identity)

    def why_it_starts_higher(self, turn: TurnRecord) -> Sequence[str]:
        why = "The last question needed this model."
        return [why] if turn.initial.variables.get(THREAD_TIER) else []

    def edits_for_more_effort(self, turn: TurnRecord, team: Team) -> list[Edit]:
        """It starts at the tier that answered. A tier's own effort comes before the user's."""
        edits = [] if self.tiers[-1].reasoning_effort else super().edits_for_more_effort(turn, team)
        start = Edit(target="variables", key=THREAD_TIER, value=turn.reply and turn.reply.by)
        return edits and [*edits, start]

    def reset_variables(self, turn: Turn) -> None:
        turn.reset(
            {f"{tier.label}_agent_confidence": 0 for tier in self.tiers}
            | {"escalation_count": 0, "last_escalation_reason": "", "last_escalating_agent": ""}
            | {"current_question": turn.prompt}
        )

    def _holder(self, rungs: Sequence[Rung], label: object) -> Rung | None:
        """The higher rung of this label, if a follow-up may start there."""
        rung = next((each for each in rungs[1:] if each.label == label), None)
        # Only a first line can give the thread back, by calling a message easy.
        can_hold = rung and rung.way == "first line" and not (rung.tier.ask_first or self.spend)
        return rung if can_hold else None

    async def _noted(
        self,
        reply: Reply,
        kept: Attempt,
        climb: Climb,
        turn: Turn,
        top: Rung,
        plan: Plan,
        identity: str,
    ) -> Reply:
        """Audit the answer if its lot is drawn, and note the climb for those to come."""
        told = top.told_in(turn.scope, self)
        input_tokens = without_margin(size_of(turn.conversation(*told)))
        ranks = {each.label: each.rank for each in climb.attempts}
        if reply.confidence is None and kept is climb.attempts[-1]:
            ranks[kept.label] = _NEVER_PASSED_ON
        bills = {
            label: TierBill(sureness=ranks.get(label, 0), **_cost_of(step))
            for label, step in climb.steps.items()
        }
        past = PastClimb(ladder=identity, size=input_tokens + _USUAL_REPLY, rungs=bills)
        is_from_the_start = self.tiers[0].label in climb.steps
        past.is_paired = is_from_the_start and any(
            a.compared or READER in (r.check for r in a.results) for a in climb.attempts
        )
        for charge in turn.services.charges_within(turn.path):
            seconds = past.seconds_by_model.get(charge.model, 0) + charge.seconds
            past.seconds_by_model[charge.model] = seconds
        note = LedgerNote(settled_by=kept.label)
        is_unseen = reply.confidence is not None and top.label not in climb.steps
        may_audit = plan.audited_usd < self.audit_usd and not top.tier.ask_first
        if is_unseen and may_audit and audit.is_drawn(turn, self.audit):
            scope = top.scope_in(turn.scope, self).only_reading()
            step = turn.child(
                scope, f"audit by {top.label}", audit.AUDIT, top.tier.name, aside=True
            )
            note.audit_agreed = await audit.run_audit(step, reply.text, told)
            past.audit_usd = _cost_of(step)["usd"] or 0
        if top.model and (cost := await top_tier_cost(turn, top.model, input_tokens, kept)):
            note.top_tier_usd, past.alone_usd, past.thinking_usd = cost
        note.data = past.model_dump(mode="json")
        turn.services.ledger_notes.add(turn.path, turn.author, note)
        top_model = top.tier.name if top.model else None
        return reply.with_keys(top_model=top_model, top_input_tokens=input_tokens)

    def first_model(self, team: Team, name: str) -> tuple[str, Sequence[str]]:
        return model_behind(team, self.tiers[0].name), (SORTING, SMALL_BRIEFING)

    def load_saved(self, name: str) -> Calibration | None:
        return read_calibration(name)

    def diagram(self, name: str) -> Diagram:
        names = [*(tier.label for tier in self.tiers), HUMAN]
        arrows = [
            Arrow(tier.label, above, f"confidence below {tier.threshold or self.threshold}")
            for tier, above in zip(self.tiers, names[1:], strict=True)
        ]
        return Diagram(
            [Box(each, each, is_start=each == names[0]) for each in dict.fromkeys(names)], arrows
        )


def _cost_of(step: Turn) -> dict[str, Any]:
    charges = step.services.charges_within(step.path)
    usd = Usage.total(each.usage for each in charges).cost_usd
    return {"usd": usd, "seconds": sum(each.seconds for each in charges)}
