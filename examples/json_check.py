"""A check of your own. Ladders and `reflect` both run it: see json_check.toml."""

import json
import re

from ponder.agents import Answer, CheckResult, Turn, register_check


@register_check
async def valid_json(turn: Turn, answer: Answer) -> CheckResult | None:
    blocks = re.findall(r"```json\n(.*?)```", answer.text, re.DOTALL)
    for block in blocks:
        try:
            json.loads(block)
        except ValueError as error:
            return CheckResult("failed", f"Its JSON does not parse: {error}.")
    # JSON that parses may still be wrong, so this check never passes an answer.
    return CheckResult("unknown", "Its JSON parses.") if blocks else None
