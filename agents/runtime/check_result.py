"""What a check says of an answer, and how an answer stands after its checks."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

CheckVerdict = Literal["passed", "failed", "unknown"]
Standing = Literal["checked", "disputed", "unchecked"]


@dataclass(frozen=True)
class CheckResult:
    verdict: CheckVerdict
    detail: str
    """What happened, in a sentence that a person can use."""
    check: str = ""
    """The check's name. It is filled in for a check that was registered."""
    evidence: str = ""
    """In Markdown, for whoever wants to see why."""

    def plain(self) -> "CheckResult":
        """Without what a subclass adds."""
        return CheckResult(self.verdict, self.detail, self.check, self.evidence)


def standing_of(results: Iterable[CheckResult], may_pass: bool) -> Standing:
    verdicts = {each.verdict for each in results}
    if "failed" in verdicts:
        return "disputed"
    return "checked" if may_pass and "passed" in verdicts else "unchecked"
