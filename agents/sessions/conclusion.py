"""What holds for every agent's reply: its quotes are looked for, and it is given its standing."""

from collections.abc import Mapping

from ponder.agents.checks.check import FAILED_CONFIDENCE, Answer
from ponder.agents.checks.quotes import QUOTES, find_sources, quotes_result
from ponder.agents.material.masking import masks_in
from ponder.agents.patterns.pattern import model_behind
from ponder.agents.runtime.check_result import CheckResult, standing_of
from ponder.agents.runtime.replies import CUT_OFF, NO_RIGHT_ANSWER, Reply
from ponder.agents.runtime.step_paths import ROOT
from ponder.agents.runtime.turn import Turn
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.sessions.checking_on_request import name_of, with_every_check
from ponder.agents.sessions.in_json import in_json
from ponder.agents.text.format import listed

_ENDING = 80  # In characters.


async def concluded(reply: Reply, turn: TurnRecord, root: Turn) -> Reply:
    writer = turn.steps.get(reply.step or ROOT, turn.steps[ROOT])
    model = name_of(reply.model, root) or model_behind(root.team, root.author)
    if not any(source.quote or source.has_failed for source in writer.sources):
        await find_sources(root, Answer(text=reply.text, model=model), writer.path)
    if (quotes := quotes_result(writer.sources)) and QUOTES not in (r.check for r in reply.checks):
        reply = reply.model_copy(update={"checks": [quotes, *reply.checks]})
    if turn.response_format:
        reply = await in_json(reply, turn.response_format, root, model)
    can_be_wrong = reply.checks or not (reply.needs_access or NO_RIGHT_ANSWER in reply.reasons)
    if turn.check and can_be_wrong:
        reply = await with_every_check(reply, root)
    parts = root.services.material.shortfalls.values()
    reply.checks = [*reply.checks, *(CheckResult("unknown", each, "sources") for each in parts)]
    for failed in (each for each in reply.checks if each.verdict == "failed"):
        reply = _flawed(reply, failed.detail)
        reply.outcome = "unsure"
        reply.confidence = reply.confidence and min(reply.confidence, FAILED_CONFIDENCE)
    if reply.cut_off or _is_cut_off(reply, root.services.cut_off_texts):
        reply = _flawed(reply, CUT_OFF)
        reply.outcome, reply.cut_off = "limit", True
    if reply.outcome == "unsure" or reply.cut_off:
        root.report(status="unsure")
    if notice := mask_notice(reply.text):
        root.notice(notice)
    may_pass = reply.outcome == "done" and not root.services.material.is_read_in_part
    standing = standing_of(reply.checks, may_pass) if can_be_wrong else None
    return reply.model_copy(update={"standing": standing})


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
