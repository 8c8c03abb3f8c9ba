"""An evaluation's figures, as text for a terminal of 80 columns."""

from collections.abc import Mapping

from ponder.agents.evaluation.report import ConfidenceFigures, Report
from ponder.agents.evaluation.statistics import Estimate, Share
from ponder.agents.formats.byline import usage_text
from ponder.agents.text.format import plural, seconds_text


def report_text(agent: str, report: Report) -> str:
    facts = {"right": percent_text(report.accuracy or 0, report.interval)}
    if report.failed:
        facts["failed"] = f"{report.failed}, counted as wrong"
    if report.undecided:
        at_most = (report.accuracy or 0) + report.undecided / report.questions
        facts["undecided"] = f"{report.undecided}, counted as wrong. If right: {at_most:.1%}"
    facts["cost"] = f"{usage_text(report.usage)} · {seconds_text(report.seconds)} in calls"
    if asking := report.clarification:
        facts["asked when vague"] = _share_text(asking.asked_when_vague)
        facts["answered when clear"] = _share_text(asking.answered_when_clear)
        facts["balanced accuracy"] = _estimate_text(asking.balanced_accuracy)
    if quotes := report.quotes:
        facts["quotes verified"] = _share_text(quotes.verified)
        facts["answers with one"] = _share_text(quotes.answers_with_one)
    title = f"{agent} on {report.name}: {plural(report.questions, 'question')}, 95% intervals"
    return f"{title}\n{facts_table(facts | confidence_facts(report.confidence))}"


def confidence_facts(figures: ConfidenceFigures | None) -> dict[str, str]:
    if figures is None:
        return {}
    return {
        "shown as sure": _share_text(figures.shown_as_sure),
        "right among those": _share_text(figures.right_when_sure),
        "AUROC": _estimate_text(figures.auroc),
        "calibration error": f"{figures.calibration_error:.2f}",
    }


def facts_table(facts: Mapping[str, str]) -> str:
    return "\n".join(f"  {name:<20}{text}" for name, text in facts.items())


def percent_text(share: float, interval: tuple[float, float] | None) -> str:
    if interval is None:
        return f"{share:.1%}"
    low, high = interval
    return f"{share:.1%} ({low * 100:.1f}-{high:.1%})"


def _share_text(share: Share) -> str:
    if not share.of:
        return "-"
    return f"{percent_text(share.share, share.interval)}, {share.count} of {share.of}"


def _estimate_text(estimate: Estimate | None) -> str:
    if estimate is None:
        return "-"
    low, high = estimate.interval
    return f"{estimate.value:.2f} ({low:.2f}-{high:.2f})"
