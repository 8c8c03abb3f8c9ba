"""A small model cannot judge its answer, but it can say what kind of message it was sent."""

from ponder.agents.checks.small_briefing import call_without_thinking
from ponder.agents.models.calls import Request
from ponder.agents.models.messages import user
from ponder.agents.runtime.step import CALL
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.answers.words import words_of
from ponder.agents.text.clean import both_ends, one_line

_EXAMPLES = {
    "Who painted Guernica?": "fact",
    "What is 12% of 85?": "calculation",
    "How do I copy a folder?": "command",
    "Which weekday was 3 May 2019?": "calculation",
    "Write a limerick about tea": "writing",
    "When was Rome founded?": "fact",
    "How many vowels are in education?": "calculation",
    "Good evening": "greeting",
    "What is a hash table?": "fact",
    "Put this in Spanish: see you soon": "writing",
    "Is 2047 divisible by 23?": "calculation",
    "Tom is older than Sue, and Sue than Al. Who is youngest?": "logic",
    "How do I descale a kettle?": "advice",
    "What does chmod 600 mean?": "fact",
    "How can I see the size of each file in a folder?": "command",
    "Remember that I use vim": "remember",
    "Reverse a list in JavaScript": "code",
    "On what day did 17 June 1850 fall?": "calculation",
}
_MESSAGE, _KIND = "Message: {}", "Kind:"
SORTING = "\n".join(
    [
        "Say which kind the message is, in one word. Never answer it. A calculation is any number, "
        "date, weekday, time or count that a program can work out from the message.\n",
        *(f"{_MESSAGE.format(message)}\n{_KIND} {kind}" for message, kind in _EXAMPLES.items()),
    ]
)
_ENOUGH = 200  # The characters of a message that show its kind.


async def sort_of_message(step: Turn, model: str) -> str:
    """One of the examples' words."""
    message = user(_MESSAGE.format(one_line(both_ends(step.prompt, _ENOUGH), _ENOUGH * 2)))
    tokens = 1 if step.team.profiles[model].takes_an_opening else 4
    request = Request(messages=[message], briefing=SORTING, max_tokens=tokens, opening=_KIND)
    with step.step("sort the message", CALL) as node:
        said = await call_without_thinking(node, model, request, is_shown=False)
        sort = next((word for word in words_of(said.text) if word in _EXAMPLES.values()), "fact")
        node.report(note=sort)
    return sort
