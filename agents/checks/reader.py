"""Another model reads a long answer for claims that it disputes."""

from pydantic import Field

from ponder.agents.checks.check import Answer
from ponder.agents.checks.node import open_node, shown
from ponder.agents.models.messages import user
from ponder.agents.models.structured import Shape
from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import plural

READER = "reader"
_READ = """\
Another model replied to that:
<reply>
{}
</reply>
List the claims of fact in it that you believe are false. Leave out matters of opinion, of wording \
or of completeness, and whatever you merely do not know. If nothing is false, list nothing."""


class Dispute(Shape):
    claim: str = Field(description="the false claim, in the reply's own words")
    correction: str = Field(description="what is true instead, in one short sentence")


class Reading(Shape):
    disputes: list[Dispute] = Field(description="the claims that are false")
    has_no_facts: bool | None = Field(
        default=None,
        description="true if the reply is all advice or opinion, which cannot be false",
    )


async def reader(model: str, step: Turn, answer: Answer) -> CheckResult:
    with open_node(step, f"read by {model}") as node:
        node.think_at_most(model, "low")
        messages = [*node.conversation(), user(_READ.format(answer.text))]
        reading = await node.call_for(Reading, model, messages)
        if reading.has_no_facts and not reading.disputes:
            return shown(
                node, CheckResult("unknown", f"{node.model} finds no fact to check.", READER)
            )
        if not (disputes := reading.disputes):
            return shown(node, CheckResult("passed", f"{node.model} disputes nothing.", READER))
        evidence = "\n".join(
            f"- ✗ “{one_line(each.claim, 500)}” {one_line(each.correction, 500)}"
            for each in disputes
        )
        others = f" and {plural(len(disputes) - 1, 'other claim')}" * (len(disputes) > 1)
        detail = f"{node.model} disputes “{one_line(disputes[0].claim, 60).rstrip('.')}”{others}."
        return shown(node, CheckResult("failed", detail, READER, evidence))
