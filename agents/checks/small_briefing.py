"""How a small model is asked for an answer, a program or worked steps.

All three requests open with the same words, and differ only after the question. So its server
reads the examples once, and the conversation once.
"""

from ponder.agents.models.calls import Completion, Request
from ponder.agents.runtime.generation import generate
from ponder.agents.runtime.turn import Turn

BE_BRIEF = (
    "You are a helpful assistant. Be brief, and reply in the user's language. Give a fact in one "
    "sentence. Give a command or code as one code block, and stop there."
)
SMALL_BRIEFING = f"""\
{BE_BRIEF}

Only when asked for steps or for a program, follow these examples.

Ana buys 3 boxes of 12 eggs and breaks 4. She sells half of the rest at $2 each. What does she earn?
Steps:
She has 3 * 12 = 36 eggs.
36 - 4 = 32 are unbroken.
She sells 32 / 2 = 16.
She earns 16 * 2 = 32.
Answer: $32
Program:
```python
unbroken = 3 * 12 - 4
sold = unbroken / 2
print(sold * 2)
```

What day is 10 days after 3 May 2019?
Program:
```python
from datetime import date, timedelta
day = date(2019, 5, 3) + timedelta(days=10)
print(day.strftime("%A %d %B %Y"))
```

What weekday was 1 May 1886?
Program:
```python
from datetime import date
print(date(1886, 5, 1).strftime("%A"))
```"""


async def call_without_thinking(
    step: Turn, model: str, request: Request, is_shown: bool = True
) -> Completion:
    step.think_at_most(model, "off")
    return (await generate(step, model, request, show=is_shown, use_tools=False)).completion
