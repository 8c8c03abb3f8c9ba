"""What a check says of an answer."""

from dataclasses import dataclass
from typing import Literal

CheckVerdict = Literal["passed", "failed", "unknown"]


@dataclass(frozen=True)
class CheckResult:
    verdict: CheckVerdict
    detail: str
    """What happened, in a sentence that a person can use."""
    check: str = ""
    """The check's name. It is filled in for a check that was registered."""
