"""For a call that is held to a few tokens, which thinking would use up."""

from ponder.agents.runtime.turn import Turn


def limited(step: Turn, model: str, tokens: int) -> int:
    """Switch the step's thinking off, and return `tokens` for the call's `max_tokens`."""
    if step.scope.effort or step.team.models[model].reasoning_effort:  # Others may refuse "off".
        step.scope = step.scope.with_effort("off", fixed=True)
    return tokens
