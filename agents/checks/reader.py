"""Another model reads a long answer for claims that it disputes."""

from pydantic import Field

from ponder.agents.checks.check import Answer
from ponder.agents.checks.claims import Claim, as_list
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
        return shown(node, _result_of(reading, node.model or model))


def _result_of(reading: Reading, by: str) -> CheckResult:
    claims = [Claim(each.claim, "contradicted", by, each.correction) for each in reading.disputes]
    if not claims and reading.has_no_facts:
        return CheckResult("unknown", f"{by} finds no fact to check.", READER)
    if not claims:
        return CheckResult("passed", f"{by} read it and disputes nothing.", READER)
    others = f" and {plural(len(claims) - 1, 'other claim')}" * (len(claims) > 1)
    detail = f"{by} disputes “{one_line(claims[0].claim, 60).rstrip('.')}”{others}."
    return CheckResult("failed", detail, READER, as_list(claims))
