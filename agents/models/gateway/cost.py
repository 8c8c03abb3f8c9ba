"""What a call took, in tokens and dollars."""

import asyncio
from typing import Any

from ponder.agents.models.calls import Quote, Request, Usage
from ponder.agents.models.gateway.endpoint import info_of
from ponder.agents.models.settings import Model
from ponder.agents.models.tokens import estimate_tokens, size_of_request, without_margin

_LONG_REPLY = 8000  # In tokens.
_WORTH_COUNTING_USD = 0.25  # The tokeniser takes a tenth of a second to load.
_SAMPLES, _SAMPLE_CHARACTERS = 40, 500


def usage_of(litellm: Any, model: Model, reported: Any, billed: float | None) -> Usage:
    """`reported` is litellm's `Usage`, and `billed` the dollars that the provider named, if any."""
    read = getattr(reported, "prompt_tokens_details", None)
    written = getattr(reported, "completion_tokens_details", None)
    usage = Usage(
        calls=1,
        input_tokens=reported.prompt_tokens,
        output_tokens=reported.completion_tokens,
        cached_tokens=getattr(read, "cached_tokens", None) or 0,
        thinking_tokens=getattr(written, "reasoning_tokens", None) or 0,
    )
    # A proxy bills nothing for a model that it has no price for, though the user may have one.
    if billed is None or (billed == 0 and model.price):
        billed = _priced(litellm, model, usage, reported)
    return usage.model_copy(update={"cost_usd": billed})


def estimate(litellm: Any, model: Model, usage: Usage) -> float | None:
    """What these tokens would cost on this model, or None if it has no price."""
    return _priced(litellm, model, usage, None)


async def quote(litellm: Any, model: Model, request: Request) -> Quote:
    size = size_of_request(request)
    usage = Usage(calls=1, input_tokens=without_margin(size))
    if (usd := estimate(litellm, model, usage)) and usd > _WORTH_COUNTING_USD:
        scale = await asyncio.to_thread(_tokens_per_estimate, litellm, request)
        usage = Usage(calls=1, input_tokens=round(size * scale))
        usd = estimate(litellm, model, usage)
    longest = min(request.max_tokens or model.max_tokens or _LONG_REPLY, _LONG_REPLY)
    return Quote(
        model=model.label,
        usage=usage.model_copy(update={"cost_usd": usd}),
        long_reply_usd=estimate(litellm, model, Usage(output_tokens=longest)) or 0,
    )


def _tokens_per_estimate(litellm: Any, request: Request) -> float:
    """From a sample of its text. A table of figures has twice the tokens of prose as long."""
    text = "\n".join(message.content for message in request.messages)
    starts = range(0, len(text), max(len(text) // _SAMPLES, _SAMPLE_CHARACTERS))
    sample = "".join(text[start : start + _SAMPLE_CHARACTERS] for start in starts)
    return len(litellm.encode(text=sample)) / estimate_tokens(sample) if sample else 1


def _priced(litellm: Any, model: Model, usage: Usage, reported: Any) -> float | None:
    info = info_of(litellm, model.model)
    listed_input = info.get("input_cost_per_token")
    if (price := model.price) is not None:
        details = getattr(reported, "prompt_tokens_details", None)
        stored = getattr(details, "cache_creation_tokens", None) or 0

        def rate(own: float | None, listed: str) -> float:
            """Unless it is set, it stands to the price of input as it does in litellm's list."""
            share = info.get(listed, listed_input) / listed_input if listed_input else 1
            return price.input * share if own is None else own

        fresh = max(usage.input_tokens - usage.cached_tokens - stored, 0)
        cache = usage.cached_tokens * rate(price.cached_input, "cache_read_input_token_cost")
        cache += stored * rate(price.cache_write, "cache_creation_input_token_cost")
        return price.of(fresh, usage.output_tokens) + cache / 1e6
    if model.is_local or model.is_ollama:
        return 0.0
    if not listed_input:
        return None
    reported = reported or litellm.Usage(
        prompt_tokens=usage.input_tokens,
        completion_tokens=usage.output_tokens,
        prompt_tokens_details={"cached_tokens": usage.cached_tokens},
    )
    try:
        # With the provider's own usage, cached and long prompts get their real prices.
        name = model.model.replace("/responses/", "/")
        costs = litellm.cost_per_token(
            name, usage.input_tokens, usage.output_tokens, usage_object=reported
        )
        return float(sum(costs))
    except Exception:
        return None
