"""A claim with its verdict, and what a list of them comes to."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.text.clean import one_line

ClaimVerdict = Literal["supported", "contradicted", "unknown"]
VERDICTS: dict[str, ClaimVerdict] = {"passed": "supported", "failed": "contradicted"}
"""By that of a check which could tell."""
_MARKS = {"supported": "✓", "contradicted": "✗", "unknown": "?"}


class Claim(NamedTuple):
    claim: str
    verdict: ClaimVerdict
    by: str
    """What gave the verdict: the sources, a program, or a model by its label."""
    evidence: str

    @property
    def mark(self) -> str:
        return _MARKS[self.verdict]


def as_list(claims: Sequence[Claim]) -> str:
    """In Markdown."""
    return "\n".join(
        f"- {each.mark} “{one_line(each.claim, 500)}” {one_line(each.evidence, 700)}"
        for each in claims
    )


def result_of(claims: Sequence[Claim], check: str, state: str) -> CheckResult:
    """`state` is that of a supported one, such as "in the sources"."""
    verdicts = [each.verdict for each in claims]
    supported, count = verdicts.count("supported"), len(claims)
    if not claims:
        return CheckResult("unknown", "It makes no claim that could be checked.", check)
    if count == 1:
        detail = f"Its claim is {state if supported else f'not {state}'}."
    else:
        detail = f"{supported} of {count} claims {'is' if supported == 1 else 'are'} {state}."
    if false := verdicts.count("contradicted"):
        against = f"{detail[:-1]}, and {false} {'is' if false == 1 else 'are'} contradicted."
        detail = "Its claim is contradicted." if count == 1 else against
        return CheckResult("failed", detail, check, as_list(claims))
    return CheckResult(
        "passed" if supported == count else "unknown", detail, check, as_list(claims)
    )
