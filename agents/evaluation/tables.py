"""An evaluation's figures, as text for a terminal of 80 columns."""

from collections.abc import Mapping, Sequence

from ponder.agents.evaluation.comparison import Comparison, CostUnit, Point
from ponder.agents.evaluation.report import ConfidenceFigures, Report
from ponder.agents.evaluation.statistics import Estimate, Share
from ponder.agents.formats.byline import usage_text
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import plural, seconds_text

_POINT_ROW = "  {:<19}{:<21}{:<22}{:>9}{:>7}"


def report_text(agent: str, report: Report) -> str:
    facts = {"right": percent_text(report.accuracy or 0, report.interval)}
    if report.failed:
        facts["failed"] = f"{report.failed}, counted as wrong"
    if report.undecided:
        at_most = (report.accuracy or 0) + report.undecided / report.questions
        facts["right"] = f"{report.accuracy:.1%} to {percent_text(at_most, report.interval)}"
        facts["undecided"] = f"{report.undecided}, which may be right or wrong"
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


def comparison_text(comparison: Comparison) -> str:
    first, *others = comparison.agents
    lines = points_table([(each.name, each) for each in comparison.agents], first, comparison.unit)
    for other in others:
        low, high = other.difference.interval if other.difference else (0, 0)
        if low > 0 or high < 0:
            better = "more" if low > 0 else "less"
            lines.append(f"  {other.name} is {better} accurate than {first.name}.")
        else:
            lines.append(f"  These questions cannot tell {other.name} from {first.name}.")
    return "\n".join([f"Beside {first.name}, on the same questions", *lines])


def points_table(
    rows: Sequence[tuple[str, Point]], baseline: Point, unit: CostUnit, called: str = "1st"
) -> list[str]:
    lines = [
        _POINT_ROW.format("", "right", f"points from the {called}", "cost each", f"of {called}")
    ]
    for name, point in rows:
        right = percent_text(point.accuracy, point.interval)
        difference = _difference_text(None if point is baseline else point.difference)
        share = "" if point.cost_share is None else f"{point.cost_share:.0%}"
        cells = one_line(name, 18), right, difference, cost_text(point.cost, unit), share
        lines.append(_POINT_ROW.format(*cells).rstrip())
    return lines


def cost_text(cost: float, unit: CostUnit) -> str:
    if unit == "seconds":
        return f"{cost:.2f} s"
    return f"${cost:.4f}" if cost >= 0.001 else f"${cost:.6f}"


def error_text(calibration_error: float | None) -> str:
    return "-" if calibration_error is None else f"{calibration_error:.2f}"


def confidence_facts(figures: ConfidenceFigures | None) -> dict[str, str]:
    if figures is None:
        return {}
    return {
        "shown as sure": _share_text(figures.shown_as_sure),
        "right among those": _share_text(figures.right_when_sure),
        "AUROC": _estimate_text(figures.auroc),
        "calibration error": error_text(figures.calibration_error),
    }


def facts_table(facts: Mapping[str, str]) -> str:
    return "\n".join(f"  {name:<20}{text}" for name, text in facts.items())


def percent_text(share: float, interval: tuple[float, float] | None) -> str:
    if interval is None:
        return f"{share:.1%}"
    low, high = interval
    return f"{share:.1%} ({low * 100:.1f}-{high:.1%})"


def _difference_text(difference: Estimate | None) -> str:
    if difference is None:
        return ""
    low, high = difference.interval
    return f"{difference.value * 100:+.1f} ({low * 100:+.1f}, {high * 100:+.1f})"


def _share_text(share: Share) -> str:
    if not share.of:
        return "-"
    return f"{percent_text(share.share, share.interval)}, {share.count} of {share.of}"


def _estimate_text(estimate: Estimate | None) -> str:
    if estimate is None:
        return "-"
    low, high = estimate.interval
    return f"{estimate.value:.2f} ({low:.2f}-{high:.2f})"
