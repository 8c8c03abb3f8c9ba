"""Tells a message with no right answer, such as a greeting, from one that no tier could answer.

Both leave a model unsure of its words, but only the second is a matter for the human.
"""

import re

from ponder.agents.errors import Failure
from ponder.agents.patterns.escalation import prompts
from ponder.agents.patterns.escalation.attempts import Attempt
from ponder.agents.runtime.turn import Turn

_ASKS = re.compile(r"\?\s*$|^\s*(?:who|what|when|where|which|why|how)\b", re.IGNORECASE)
_PERSONAL = re.compile(r"\b(?:i|me|my|we|us|our|you|your)\b", re.IGNORECASE)
_SHORTEST_PLAIN_QUESTION = 5  # In words. Shorter ones are often greetings.
_ENOUGH_TO_LABEL = 400  # In characters.


async def has_no_right_answer(step: Turn, attempt: Attempt) -> bool:
    """A tier that states its confidence has said. Any other is asked, for a single token."""
    if attempt.no_right_answer is not None:
        return attempt.no_right_answer
    if asks_about_the_world(step.prompt):
        return False
    try:
        with step.step("check for a right answer", "call") as check:
            messages = prompts.label_request(step.prompt[:_ENOUGH_TO_LABEL])
            label = (await check.call(attempt.tier, messages, max_tokens=2)).text
            is_open = label.strip().lower().startswith(prompts.OPEN_LABELS)
            check.report(note="It has none." if is_open else "It has one.")
    except Failure:
        return False
    return is_open


def asks_about_the_world(message: str) -> bool:
    """A full question that is about neither speaker has a right answer, and needs no call."""
    is_full_question = _ASKS.search(message) and len(message.split()) >= _SHORTEST_PLAIN_QUESTION
    return bool(is_full_question) and not _PERSONAL.search(message)
