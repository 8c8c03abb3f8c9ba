"""What critics and the writer are told, and the shape of a review."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from pydantic import Field, create_model

from ponder.agents.models.structured import Shape, short_text
from ponder.agents.runtime.check_result import CheckResult

_SHORT_CRITIQUE = 240  # In characters.
_APPROVED = "true only if the draft can go to the user as it is"


class Verdict(Shape):
    approved: bool = Field(description=_APPROVED)


@lru_cache(2)
def review_shape(terse: bool) -> Any:
    """The critique comes first, so that the verdict can rest on it."""
    what = "the faults that matter and how to mend each, briefly; or why there are none"
    return create_model(
        "Review",
        __base__=Shape,
        critique=(short_text(_SHORT_CRITIQUE, terse), Field(description=what)),
        approved=(bool, Field(description=_APPROVED)),
    )


def review(draft: str, results: Iterable[CheckResult], earlier_review: str | None) -> str:
    earlier = earlier_review and (
        f"You reviewed the draft before it:\n\n<review>\n{earlier_review}\n</review>\n\n"
        "Check first whether those faults are mended, and do not go back on what you asked for.\n"
    )
    found = "\n\n".join(
        f"{r.check}, {r.verdict}: {r.detail}\n{r.evidence}".strip() for r in results
    )
    checks = found and f"Checks of it found this:\n\n<checks>\n{found}\n</checks>\n\n"
    return (
        f"This is a draft reply to the request above.\n\n<draft>\n{draft}\n</draft>\n\n"
        f"{checks}{earlier or ''}"
        "Review it: is it correct, and does it do all that was asked? Do not rewrite it. "
        "Approve it unless it has a fault that is worth another draft."
    )


def verdict_on(critique: str) -> str:
    return f"<review>\n{critique}\n</review>\n\nDoes this review approve the draft as it is?"


def revise(objections: Iterable[str]) -> str:
    said = "\n\n".join(f"<review>\n{objection}\n</review>" for objection in objections)
    return (
        f"{said}\n\nRevise your text to meet this. Reply with the whole new text and nothing else."
    )
