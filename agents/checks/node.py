"""A check as a node of the tree."""

from typing import TypeVar

from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.step import CHECK, StepStatus
from ponder.agents.runtime.turn import Turn

_STATUS: dict[str, StepStatus] = {"passed": "passed", "failed": "objected", "unknown": "idle"}

ResultT = TypeVar("ResultT", bound=CheckResult)


def open_node(step: Turn, label: str) -> Turn:
    """A check changes nothing, so it gets only the tools that read."""
    return step.child(step.scope.only_reading(), label, CHECK)


def shown(node: Turn, result: ResultT) -> ResultT:
    node.report(status=_STATUS[result.verdict], note=result.detail, text=result.evidence or None)
    return result
