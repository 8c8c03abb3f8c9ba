"""What an answer would have cost from the top tier alone."""

from ponder.agents.models.calls import Usage
from ponder.agents.models.settings import Model
from ponder.agents.models.tokens import estimate_tokens, without_margin
from ponder.agents.patterns.escalation.attempt import Attempt
from ponder.agents.runtime.turn import Turn


async def top_tier_cost(turn: Turn, top: Model, input_tokens: int, kept: Attempt) -> float | None:
    """The same rounds of tool calls and the same answer, without the ladder's instructions.

    `input_tokens` are those of the conversation.
    """
    charges = [each for each in turn.services.charges_within(kept.path) if each.step == kept.path]
    if not charges:
        return None
    instructions = max(charges[0].usage.input_tokens - input_tokens, 0)
    answer = without_margin(estimate_tokens(kept.answer.text))
    total = 0.0
    for charge in charges:
        used = charge.usage
        written = used.output_tokens - used.thinking_tokens
        written = min(written, answer) if charge is charges[-1] else written
        # Only of its own calls is it known how long the top tier would have thought.
        thought = used.thinking_tokens if charge.model == top.label else 0
        read = max(used.input_tokens - instructions, 0)
        usage = Usage(
            input_tokens=read,
            cached_tokens=min(read, used.cached_tokens),
            output_tokens=written + thought,
        )
        total += await turn.services.gateway.estimate(top, usage) or 0
    return total or None
