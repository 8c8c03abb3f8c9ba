"""Another model's answer to the same question, given without sight of this one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from ponder.agents.checks.check import Answer, Signal
from ponder.agents.checks.node import open_node, shown
from ponder.agents.checks.same_answer import at_issue, is_same_answer
from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.answers.final_answer import gist

SECOND_OPINION = "second_opinion"
MARK_THE_ANSWER = 'If the question has one short answer, end with "Answer:" and that.'
_AGREE = "2 models agree."
_NO_VERDICT = "Another model's answer could not be compared with it."


class Opinion(NamedTuple):
    by: str
    """The label of its model."""
    text: str
    is_sure: bool = True
    is_from_below: bool = False
    """Whether its model stands lower on the ladder than the one whose answer it checks."""

    @property
    def quoted(self) -> str:
        return f"{self.by} answered{'' if self.is_sure else ', in doubt'}:\n\n{self.text}"

    def objection(self, step: Turn, answer: Answer) -> str:
        point, _ = at_issue(step, self.text, answer.text)
        return f"{self.by} says “{gist(point)}”{'' if self.is_sure else ', but is not sure'}."


@dataclass(frozen=True, kw_only=True)
class Compared(CheckResult):
    """An answer against those of other models. Unless it has passed, a higher tier should try."""

    opinion: Opinion | None = None
    """The one that was bought for it."""
    is_same_as: Mapping[str, bool] = field(default_factory=dict)
    """By the text of each answer that it was compared with."""


async def compare_with_opinion(
    node: Turn, opinion: Opinion, answer: Answer, judge: str
) -> CheckResult:
    with node:
        result = partial(Compared, check=SECOND_OPINION, evidence=opinion.quoted, opinion=opinion)
        if (is_same := await is_same_answer(node, answer.text, opinion.text, judge)) is None:
            return shown(node, result("unknown", _NO_VERDICT).plain())
        if not is_same:
            objection = opinion.objection(node, answer)
            return shown(node, result("failed" if opinion.is_sure else "unknown", objection))
        if not opinion.is_sure:
            return shown(node, result("unknown", f"{opinion.by} says the same, but is not sure."))
        return shown(node, result("passed", _AGREE))


async def second_opinion(model: str, step: Turn, answer: Answer) -> Signal:
    """As a signal, and for an answer that is checked after it was written."""
    with open_node(step, f"second opinion by {model}") as node:
        told = None if node.scope.response_format else MARK_THE_ANSWER
        said = await node.call(model, node.conversation(told))
    result = await compare_with_opinion(node, Opinion(said.model, said.text), answer, model)
    is_same = result.verdict == "passed"
    return Signal(
        result.verdict,
        result.detail,
        result.check,
        result.evidence,
        name=SECOND_OPINION,
        confidence=9 if is_same else 2,
        values={"seconded": float(is_same)},
    )


async def against_lower_tiers(
    lower: Sequence[Opinion], may_pass: bool, judge: str, step: Turn, answer: Answer
) -> Compared:
    """The tier just below can pass an answer. It fails if none gave it, and one was sure."""
    with open_node(step, "the lower tiers' answers") as node:
        evidence = "\n\n---\n\n".join(each.quoted for each in lower[::-1])
        is_same: dict[str, bool] = {}
        result = partial(Compared, check=SECOND_OPINION, evidence=evidence, is_same_as=is_same)
        for each in reversed(lower):
            if (verdict := await is_same_answer(node, answer.text, each.text, judge)) is None:
                return shown(node, result("unknown", _NO_VERDICT))
            is_same[each.text] = verdict
            if verdict and each is lower[-1] and may_pass:
                return shown(node, result("passed", _AGREE))
            if verdict:
                but = "" if each is lower[-1] else f", but {lower[-1].by} did not"
                return shown(node, result("unknown", f"{each.by} gave it too{but}."))
        if sure := [each for each in lower if each.is_sure]:
            return shown(node, result("failed", sure[-1].objection(node, answer)))
        return shown(node, result("unknown", "The lower tiers differ, but were not sure."))
