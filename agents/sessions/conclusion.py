"""What holds for every agent's reply: its quotes are looked for, and a flaw makes it no answer."""

from collections.abc import Mapping

from ponder.agents.material.masking import masks_in
from ponder.agents.runtime.citations import check_citations
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.step_paths import ROOT
from ponder.agents.runtime.turn import Turn
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.text.format import listed

_WITH_A_FALSE_QUOTE = 4
"""The highest confidence that such an answer keeps."""
_ENDING = 80  # In characters.
_CUT_OFF = "It ran out of tokens before it finished."


async def concluded(reply: Reply, turn: TurnRecord, root: Turn) -> Reply:
    writer = turn.steps.get(reply.step or ROOT, turn.steps[ROOT])
    if not any(source.quote or source.has_failed for source in writer.sources):
        await check_citations(root, reply.text, writer.path)
    if failed := [source for source in writer.sources if source.has_failed]:
        reply = _flawed(reply, failed[0].fault)
        reply.outcome = "unsure"
        reply.confidence = reply.confidence and min(reply.confidence, _WITH_A_FALSE_QUOTE)
    if reply.cut_off or _is_cut_off(reply, root.services.cut_off_texts):
        reply = _flawed(reply, _CUT_OFF)
        reply.outcome, reply.cut_off = "limit", True
    if reply.outcome == "unsure" or reply.cut_off:
        root.report(status="unsure")
    if notice := mask_notice(reply.text):
        root.notice(notice)
    return reply


def mask_notice(answer: str) -> str | None:
    masks = masks_in(answer)
    return f"The answer has {listed(masks)} in place of a secret." if masks else None


def _is_cut_off(reply: Reply, cut_off_texts: Mapping[str, str]) -> bool:
    """An agent may pass a model's text on without saying which step wrote it."""
    text, cut = reply.text.strip(), [each.strip() for each in cut_off_texts.values()]
    ends_alike = (each.endswith(text) or text.endswith(each[-_ENDING:]) for each in cut if each)
    return reply.step in cut_off_texts or (bool(text) and any(ends_alike))


def _flawed(reply: Reply, flaw: str) -> Reply:
    reasons = reply.reasons if reply.outcome == "unsure" else []
    is_known = any(flaw in reason for reason in reasons)
    return reply.model_copy(update={"reasons": reasons if is_known else [*reasons, flaw]})
