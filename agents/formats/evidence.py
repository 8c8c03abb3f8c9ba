"""What an answer's checks found, as a page of Markdown and as a few words."""

import re
from collections.abc import Sequence

from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.replies import Reply

MARKS = {"passed": "✓", "failed": "✗", "unknown": "?"}
_DECIDES = {"checked": "passed", "disputed": "failed", "unchecked": "unknown"}
_NO_NAME = re.compile(r"(?:A|It|Its|No|The|Worked|Your) ")


def evidence_of(results: Sequence[CheckResult]) -> str:
    parts = (f"**{MARKS[each.verdict]} {each.detail}**\n\n{each.evidence}" for each in results)
    return "\n\n".join(part.strip() for part in parts)


def grounds_of(reply: Reply) -> list[CheckResult]:
    """The results that gave it its standing, the last first, and then the others.

    That its quotes are there goes without saying once its claims were held against them.
    """
    results, decides = reply.checks[::-1], _DECIDES.get(reply.standing or "")
    if any(each.check == "sources" for each in results):
        results = [r for r in results if (r.check, r.verdict) != ("quotes", "unknown")]
    return sorted(results, key=lambda each: each.verdict != decides)


def decisive_finding(reply: Reply) -> str | None:
    """What gave it its standing, as part of a line."""
    verdict = _DECIDES.get(reply.standing or "")
    detail = next((each.detail for each in reversed(reply.checks) if each.verdict == verdict), None)
    if detail and _NO_NAME.match(detail):
        detail = detail[0].lower() + detail[1:]
    return detail and detail.rstrip(".")
