"""What an answer would have cost from the top tier alone."""

from typing import NamedTuple

from ponder.agents.models.calls import Usage
from ponder.agents.models.settings import Model
from ponder.agents.models.tokens import estimate_tokens, without_margin
from ponder.agents.patterns.escalation.attempt import Attempt
from ponder.agents.runtime.turn import Turn


class TopTierCost(NamedTuple):
    """In dollars, for the same rounds of tool calls and the same answer."""

    plain: float
    """Asked without the ladder's instructions. Its thinking counts where it is known."""
    as_a_tier: float
    """With those instructions, and without thinking."""
    thinking: float | None
    """Of all that it wrote and did not show. That is known only if the answer was its own."""


async def top_tier_cost(
    turn: Turn, top: Model, input_tokens: int, kept: Attempt
) -> TopTierCost | None:
    """`input_tokens` are those of the conversation."""

    async def priced(read: int, cached: int, written: int) -> float:
        usage = Usage(input_tokens=read, cached_tokens=min(read, cached), output_tokens=written)
        return await turn.services.gateway.estimate(top, usage) or 0

    charges = [each for each in turn.services.charges_within(kept.path) if each.step == kept.path]
    if not charges:
        return None
    instructions = max(charges[0].usage.input_tokens - input_tokens, 0)
    answer = without_margin(estimate_tokens(kept.answer.text))
    plain = as_a_tier = thinking = 0.0
    for charge in charges:
        used = charge.usage
        written = used.output_tokens - used.thinking_tokens
        written = min(written, answer) if charge is charges[-1] else written
        thought = used.thinking_tokens if charge.model == top.label else 0
        read = max(used.input_tokens - instructions, 0)
        plain += await priced(read, used.cached_tokens, written + thought)
        as_a_tier += await priced(used.input_tokens, used.cached_tokens, written)
        thinking += await priced(0, 0, used.output_tokens - written)
    is_its_own = charges[-1].model == top.label
    return TopTierCost(plain, as_a_tier, thinking if is_its_own else None) if plain else None
