"""An escalating team, built from a group and tools. `kind = "escalation"` is the short way.

    .venv/bin/python examples/escalation_by_hand.py "What is 100 divided by 5?"

It uses the models that ponder would, and needs ones that can call tools.
"""

import asyncio
import json
import sys
from typing import Annotated

from pydantic import Field

from ponder.agents import Chat, Group, ToolResult, Workspace

TIERS = ["basic", "intermediate", "advanced"]
FRESH = {f"{tier}_agent_confidence": 0 for tier in TIERS} | {
    "escalation_count": 0,
    "last_escalation_reason": "",
    "last_escalating_agent": "",
    "current_question": "",
}


def take_question(question: str, context_variables: dict) -> ToolResult:
    """Passes a new question from the user to the first tier."""
    context_variables.update(FRESH, current_question=question)
    return ToolResult("The first tier has it.", next_agent="basic_agent")


def tier_agent(tier: str, above: str) -> Chat:
    def submit(
        answer: str,
        confidence: Annotated[int, Field(ge=1, le=10)],
        context_variables: dict,
        doubt: str = "",
    ) -> ToolResult:
        """Hands in your answer, how sure you are from 1 to 10, and what makes you unsure."""
        context_variables[f"{tier}_agent_confidence"] = confidence
        if confidence >= 8:
            return ToolResult("Accepted.", next_agent="triage_agent")
        context_variables["escalation_count"] += 1
        context_variables.update(
            last_escalation_reason=doubt, last_escalating_agent=f"{tier}_agent"
        )
        return ToolResult("Too unsure, so it is passed on.", next_agent=above)

    task = "Answer with the submit tool: ${current_question}"
    return Chat(model=tier, tools=[submit], system_message=task)


TRIAGE = """\
Never answer a question yourself. Pass a new one on with take_question. Once an answer is \
accepted, tell it to the user. If no tier was sure, say so and ask the user for help."""

AGENTS = {
    "triage_agent": Chat(model="basic", tools=[take_question], system_message=TRIAGE),
    "basic_agent": tier_agent("basic", above="intermediate_agent"),
    "intermediate_agent": tier_agent("intermediate", above="advanced_agent"),
    "advanced_agent": tier_agent("advanced", above="triage_agent"),
}
TEAM = Group(agents=list(AGENTS), after_work="end", context_variables=FRESH)


async def main(question: str) -> int:
    async with Workspace(agents=AGENTS | {"team": TEAM}) as workspace:
        session = workspace.session()
        async for event in session.stream(session.send(question, "team")):
            if event.type == "step_started" and event.label in AGENTS:
                print(event.label)
    turn = session.last
    if turn.reply is None:
        print(turn.problem or "Run ponder once first, to fetch its models.", file=sys.stderr)
        return 1
    print(turn.answer, json.dumps(turn.variables, indent=2), sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(asyncio.run(main(" ".join(sys.argv[1:]) or "What is 100 divided by 5?")))
