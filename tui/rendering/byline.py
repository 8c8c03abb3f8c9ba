"""The line under an answer: who wrote it, what checked it, and what it cost."""

from rich.text import Text

from ponder.agents.formats.byline import chief_facts_of, facts_of, signature_of, standing_text
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.tui.rendering.styles import BOLD, Line, Styles, dotted_rows, plain, wrap


def render_byline(
    turn: TurnRecord, in_full: bool, is_last: bool, width: int, styles: Styles
) -> list[Line]:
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

    rows = dotted_rows(parts, width, styles)
    has_evidence = turn.reply and turn.reply.checks and not (turn.check and turn.check.text)
    if is_last and (has_evidence or not in_full):  # The hint gets no row of its own.
        hint = f"{styles.keys['why']} why" if has_evidence else f"{styles.keys['unfold']} more"
        rows[-1] = dotted_rows([rows[-1], Text(hint, styles.muted)], width, styles)[0]
    return [line for row in rows for line in wrap(row, width)]


def _verdict(turn: TurnRecord) -> str:
    if (reply := turn.reply) is not None and reply.outcome == "unsure":
        if turn.correction is not None:
            return "corrected"
        return ", ".join(["unsure"] * (reply.standing != "disputed") + ["kept"] * turn.kept)
    return {"stopped": "stopped", "failed": "failed", "waiting": "best so far"}.get(turn.status, "")
