"""How an answer's author, confidence, time and cost are put, wherever they are shown."""

from ponder.agents.citations.lines import without_citations
from ponder.agents.formats.evidence import decisive_finding
from ponder.agents.models.calls import Source, Usage
from ponder.agents.runtime.replies import NO_RIGHT_ANSWER
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import cost_text, plural, seconds_text

_ITS_OWN_OPINION = {"stated", "logprobs"}


def tokens_text(usage: Usage) -> str:
    shares = {"cached": usage.cached_tokens, "thinking": usage.thinking_tokens}
    among = ", ".join(f"{count:,} {name}" for name, count in shares.items() if count)
    return plural(usage.input_tokens + usage.output_tokens, "token") + (among and f" ({among})")


def usage_text(usage: Usage) -> str:
    return f"{plural(usage.calls, 'call')} · {cost_text(usage.cost_usd)}"


def signature_of(turn: TurnRecord) -> str:
    """Who wrote the text that the turn shows."""
    if turn.reply is not None:
        return turn.reply.by or turn.agent
    return turn.writer.author if turn.writer else turn.agent


def confidence_of(turn: TurnRecord) -> str | None:
    reply = turn.reply
    if reply is None:
        return f"{turn.writer.score}/10" if turn.writer and turn.writer.score else None
    if reply.confidence is None:
        is_said_elsewhere = reply.needs_access or reply.standing == "disputed"
        return reply.reasons[0] if reply.reasons and not is_said_elsewhere else None
    state = "calibrated" if reply.calibrated else "uncalibrated"
    return f"{reply.confidence}/10 {reply.confidence_method or 'stated'}, {state}"


def standing_text(turn: TurnRecord) -> str | None:
    """As in "checked: 2 models agree"."""
    if (reply := turn.reply) is None or reply.standing is None:
        return None
    return ": ".join(filter(None, [reply.standing, decisive_finding(reply)]))


def source_line(source: Source) -> str:
    """Under the number by which the answer cites it. A provider's own source has no quote."""
    if not source.source:
        return f"[{source.number}] ✗ no quote is given"
    if not source.quote:
        return f"[{source.number}] " + " · ".join(filter(None, [source.title, source.source]))
    place = f"{source.source}, {source.location}" if source.location else source.source
    fault = "✗ leaves out a negation in" if source.negated else "✗ not found in"
    verdict = "✓" if source.verified else "closest passage," if source.location else fault
    return f"[{source.number}] {verdict} {place}: “{one_line(source.quote, 300)}”"


def shown_answer(turn: TurnRecord) -> str:
    """The text without its own list of citations, where the checked sources are shown instead."""
    return without_citations(turn.written) if any(s.quote for s in turn.sources) else turn.written


def facts_of(turn: TurnRecord) -> list[str]:
    """Standing, confidence, model, time, tokens and cost, as far as they are known."""
    model = turn.reply.model if turn.reply else turn.writer and turn.writer.model
    facts = [standing_text(turn), confidence_of(turn), model]
    if turn.status != "running" and turn.charges:
        usage = turn.usage
        facts += [seconds_text(turn.seconds), tokens_text(usage), cost_text(usage.cost_usd)]
        facts.append(_against_top_tier(turn.top_tier_usd, usage.cost_usd))
    return [fact for fact in facts if fact] + _mark_of(turn)


def chief_facts_of(turn: TurnRecord) -> list[str]:
    """What checked it or else how sure it is, what it cost, and how the user marked it."""
    reply, facts = turn.reply, list(filter(None, [standing_text(turn)]))
    if reply is not None and reply.confidence is not None:
        is_its_own = set((reply.confidence_method or "stated").split("+")) <= _ITS_OWN_OPINION
        if reply.calibrated:
            facts.append(f"{reply.confidence}/10")
        elif reply.standing in (None, "unchecked") and (is_its_own or not reply.checks):
            facts.append(f"{'rates itself' if is_its_own else 'rated'} {reply.confidence}/10")
    elif (reason := confidence_of(turn)) and reason != NO_RIGHT_ANSWER:
        facts.append(reason)
    if turn.status != "running" and turn.charges:
        facts.append(cost_text(turn.usage.cost_usd))
    return facts + _mark_of(turn)


def _mark_of(turn: TurnRecord) -> list[str]:
    return [] if turn.mark is None else ["marked right" if turn.mark else "marked wrong"]


def _against_top_tier(alone: float | None, paid: float | None) -> str | None:
    if not alone or cost_text(alone) == cost_text(paid):
        return None
    about = cost_text(alone) if cost_text(alone).startswith("<") else f"~{cost_text(alone)}"
    return f"{'a loss: ' if paid is not None and paid > alone else ''}top tier alone {about}"
