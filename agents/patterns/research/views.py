"""How the plan and its parts are shown."""

from ponder.agents.patterns.research.parts import PART, Part, findings_text, parts_in
from ponder.agents.runtime.step import Step
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.views import StepView, TurnView
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import plural


def step_view(step: Step) -> StepView | None:
    if step.kind != PART:
        return None
    part = Part.of(step)
    names = ", ".join(dict.fromkeys(each.source for each in part.sources))
    return StepView(
        second_line=names or part.note,
        closed=part.state != "in work",
        mark="⊘" if part.state == "pruned" else "",
        tone="muted",
        dimmed=part.state == "pruned",
        state=part.state,
    )


def turn_view(turn: TurnRecord) -> TurnView | None:
    if not (parts := parts_in(turn.steps.values())):
        return None
    ended = sum(each.state != "in work" for each in parts)
    return TurnView(
        activity=f"{ended} of {plural(len(parts), 'part')} looked up" * (ended < len(parts)),
        remarks=[f"You pruned “{one_line(p.question)}”." for p in parts if p.state == "pruned"],
        told_later=findings_text(parts),
        needs_room=True,
    )
