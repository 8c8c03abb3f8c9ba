"""The lines in which a front end without a tree tells how a turn's work goes."""

from ponder.agents.runtime import events
from ponder.agents.runtime.step import AGENT, Step
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.text.clean import one_line


def work_line(turn: TurnRecord, event: events.Event) -> str | None:
    match event:
        case events.Retrying():
            return turn.activity
        case events.Notice():
            return event.text
        case events.StepChanged(status=str()) if turn.steps[event.step].aside:
            return _aside_line(turn.steps[event.step])
    return None


def doing_now(turn: TurnRecord, event: events.Event) -> str | None:
    """For a line that is written over."""
    match event:
        case events.Delta() | events.Thinking() | events.CallStarted():
            step = turn.steps[event.step]
            return f"{step.label}: {one_line(step.text[-50:]) or 'thinking…'}"
        case events.Waiting():
            return event.reason
    return None


def _aside_line(step: Step) -> str | None:
    """An attempt at the answer is worth a line if it is passed on, and other work when done."""
    if not step.speaks and step.status in ("done", "passed", "objected", "failed"):
        return one_line(f"▸ {step.label} · {step.note}", 160)
    if step.speaks and step.status in ("escalated", "failed") and step.kind != AGENT:
        score = f" {step.score}/10" if step.score else ""
        return f"↑ {step.label}{score} · {one_line(step.note)}"
    return None
