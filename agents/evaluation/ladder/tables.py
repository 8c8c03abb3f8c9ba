"""A ladder's figures, as text for a terminal of 80 columns."""

from ponder.agents.evaluation.ladder.calibrator import FOLDS
from ponder.agents.evaluation.ladder.figures import CalibrationFigures, LadderFigures
from ponder.agents.evaluation.ladder.plot import plot
from ponder.agents.evaluation.ladder.thresholds import USUAL_LOSS
from ponder.agents.evaluation.tables import confidence_facts, error_text, facts_table, points_table
from ponder.agents.patterns.escalation.calibration import NEVER
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import plural


def ladder_text(as_it_ran: LadderFigures | None, held_out: LadderFigures | None) -> str:
    parts = []
    if as_it_ran:
        parts.append(_table(as_it_ran))
    if held_out:
        title = f"With the new calibration, each question held out of its fit ({FOLDS} folds)"
        parts.append(f"{title}\n{facts_table(confidence_facts(held_out.confidence))}")
        parts.append(_table(held_out))
    latest = held_out or as_it_ran
    if latest and len(latest.tiers) > 1:
        parts.append(plot(latest))
    return "\n\n".join(parts)


def calibration_text(made: CalibrationFigures) -> str:
    marks = f" and {made.marks} of your marks" if made.marks else ""
    lines = [f"Calibrated on {plural(made.questions, 'question')}{marks}: {made.file}"]
    if made.left_out:
        lines.append(f"Left out: {made.left_out} on which a tier failed or is undecided.")
    if made.target != "off":
        if made.target == "top":
            target = f"the top tier's accuracy less {USUAL_LOSS:.0%}"
        else:
            target = f"{made.target:.1%}"
        if made.target_met:
            lines.append(f"It meets its target, {target}, with a margin.")
        else:
            lines.append(f"These questions cannot vouch for its target, {target}.")
            lines.append("It is set to be as accurate as it can. More questions narrow the margin.")
        for tier, stop in made.stops.items():
            when = (
                "never, so it is not called"
                if stop == NEVER
                else f"at a {stop:.0%} chance of being right"
            )
            lines.append(f"  {tier} ends the climb: {when}")
    for tier in made.idle_tiers:
        lines.append(f"{tier} does not pay for itself here: the ladder is cheaper without it.")
    return "\n".join([*lines, "To undo the calibration, delete that file."])


def _table(figures: LadderFigures) -> str:
    *lower, top = figures.tiers

    rows = [(f"{one_line(tier.name, 12)} alone", tier) for tier in figures.tiers]
    others = [(each.name, each) for each in (figures.ladder, figures.random, figures.perfect)]
    lines = points_table([*rows, *others], top, figures.unit, called="top")
    lines += ["", f"  {'':<19}answered  AUROC  calibration error"]
    for tier in figures.tiers:
        auroc = f"{tier.auroc.value:.2f}" if tier.auroc else "-"
        error = error_text(tier.calibration_error)
        lines.append(f"  {one_line(tier.name, 18):<19}{tier.answered:>8.0%}{auroc:>7}{error:>19}")
    lines.append(f"  {figures.escalated:.0%} of the questions escalated.")
    for tier in figures.tiers:
        if tier.failed:
            lines.append(
                f"! {tier.name} failed on {tier.failed}, which count as wrong: {tier.problem}"
            )
        if tier.undecided:
            lines.append(f"! {tier.name} has {tier.undecided} undecided, which widen its interval.")
    if lower and figures.ladder.cost > top.cost:
        lines.append(f"! This ladder costs more than {top.name} alone.")
    return "\n".join(lines)
