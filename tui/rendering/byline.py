"""The line under an answer: who wrote it, what checked it, and what it cost."""

from rich.text import Text

from ponder.agents.formats.byline import chief_facts_of, facts_of, signature_of, standing_text
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.tui.rendering.styles import BOLD, Line, Styles, plain, wrap


def render_byline(
    turn: TurnRecord, in_full: bool, is_last: bool, width: int, styles: Styles
) -> list[Line]:
    """It breaks only between two facts."""
    parts = [plain(signature_of(turn), styles.accent + BOLD)]
    if verdict := _verdict(turn):
        parts.append(Text(verdict, styles.warning + BOLD))
    standing = turn.reply and turn.reply.standing
    tones = {"checked": styles.success, "disputed": styles.error + BOLD}
    for fact in facts_of(turn) if in_full else chief_facts_of(turn):
        is_the_standing = fact == standing_text(turn)
        parts.append(
            plain(fact, tones.get(standing or "", styles.text) if is_the_standing else styles.muted)
        )

    rows, dot = [parts[0]], Text(" · ", styles.muted)
    for part in parts[1:]:
        longer = Text.assemble(rows[-1], dot, part)
        rows[-1:] = [longer] if longer.cell_len <= width else [rows[-1], part]
    has_evidence = turn.reply and turn.reply.checks and not (turn.check and turn.check.text)
    hints = {"why": "why"} if has_evidence else {} if in_full else {"unfold": "more"}
    for action, hint in hints.items():
        hinted = Text.assemble(rows[-1], dot, (f"{styles.keys[action]} {hint}", styles.muted))
        if is_last and hinted.cell_len <= width:
            rows[-1] = hinted
    return [line for row in rows for line in wrap(row, width)]


def _verdict(turn: TurnRecord) -> str:
    if (reply := turn.reply) is not None and reply.outcome == "unsure":
        if turn.correction is not None:
            return "corrected"
        return ", ".join(["unsure"] * (reply.standing != "disputed") + ["kept"] * turn.kept)
    return {"stopped": "stopped", "failed": "failed", "waiting": "best so far"}.get(turn.status, "")
