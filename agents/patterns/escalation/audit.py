"""The audit: a few kept answers also go to the top tier, to see how often the two agree.

Agreement is not truth, so it moves where a climb stops, and never an answer's confidence.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime

from ponder.agents.checks.same_answer import is_same_answer
from ponder.agents.errors import Failure
from ponder.agents.patterns.escalation.answering import plain_messages
from ponder.agents.patterns.escalation.spend import PastClimb
from ponder.agents.patterns.escalation.tier_answer import Instructions
from ponder.agents.patterns.pattern import model_behind
from ponder.agents.runtime.journal import fingerprint
from ponder.agents.runtime.ledger_notes import LedgerNote
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.statistics import Z_90_ONE_SIDED, wilson

AUDIT = "audit"
CLIMBS_REMEMBERED = 2000
_NOTES = {True: "It agrees.", False: "It gives another answer.", None: "No judge could tell."}
_AGREEMENT_WANTED = 0.9


def is_drawn(turn: Turn, share: float) -> bool:
    """By lot, but alike whenever the turn is replayed."""
    return int(fingerprint(AUDIT, turn.prompt, len(turn.scope.talk))[:8], 16) / 16**8 < share


def spent_today(climbs: Iterable[tuple[LedgerNote, PastClimb]]) -> float:
    today = datetime.now().astimezone().date()
    audits = ((note.at, climb.audit_usd) for note, climb in climbs if climb.audit_usd)
    return sum(usd for at, usd in audits if at.astimezone().date() == today)


def floor_of(tier: str, climbs: Sequence[tuple[LedgerNote, PastClimb]]) -> float:
    """The sureness up to which the tier's answers have been shown to agree too seldom.

    The least sure are given up, one by one, until the rest may agree often enough.
    """
    audits = sorted(
        (climb.rungs[tier].sureness, note.audit_agreed)
        for note, climb in climbs
        if note.audit_agreed is not None and note.settled_by == tier
    )
    floor = 0.0
    while _agree_too_seldom([agreed for _, agreed in audits]):
        floor = audits.pop(0)[0]
    return floor


def _agree_too_seldom(outcomes: Sequence[bool]) -> bool:
    # One or two answers that differ prove little.
    _, at_best = wilson(sum(outcomes), len(outcomes), Z_90_ONE_SIDED)
    return outcomes.count(False) > 2 and at_best < _AGREEMENT_WANTED


async def run_audit(step: Turn, kept: str, told: Instructions) -> bool | None:
    """Whether the top tier, whose step this is, gives the same answer. None if it fails to say."""
    top, team = step.author, step.team
    try:
        with step:
            if top in team.models:
                text = (await step.call(top, plain_messages(step, top, told))).text
            else:
                text = (await step.delegate(top, instructions=told)).text
            judge = model_behind(team, top)
            agreed = await is_same_answer(step, kept, text, judge)
            step.report(text=text, note=_NOTES[agreed])
    except Failure:
        return None
    return agreed
