"""What each event changes in the record of its turn."""

from ponder.agents.runtime import events
from ponder.agents.runtime.check_result import standing_of
from ponder.agents.runtime.step import Step
from ponder.agents.runtime.step_paths import ROOT
from ponder.agents.runtime.turn_record import TurnRecord

_CHANGEABLE = events.StepChanged.model_fields.keys() - {*events.Event.model_fields, "details"}


def apply_event(turn: TurnRecord, event: events.Event) -> None:
    turn.viewer.forget(event.step)
    match event:
        case events.Delta():
            turn.steps[event.step].text += event.text
            turn.activity = ""
        case events.Thinking():
            turn.steps[event.step].thinking += event.text
        case events.TurnStarted():
            if turn.problems:  # A retry asks again for what was refused.
                turn.exchanges = [each for each in turn.exchanges if not each.is_refusal]
                settings = turn.context.settings  # They may be the cure.
                turn.initial = turn.initial.model_copy(update={"settings": settings})
            turn.status, turn.variables = "running", dict(event.variables)
            turn.beliefs = dict(event.beliefs)
            turn.steps, turn.changed, turn.notices = {}, [], []
            turn.speaker = turn.reply = turn.question = turn.problem = None
            turn.kept, turn.correction = False, None
        case events.StepStarted():
            turn.steps[event.step] = Step(
                path=event.step,
                kind=event.kind,
                label=event.label,
                author=event.author,
                speaks=event.speaks,
                aside=event.aside,
                **event.data,
            )
            if event.speaks:
                turn.speaker = event.step
        case events.StepChanged():
            _change_step(turn, event)
        case events.CallStarted():
            step = turn.steps[event.step]
            step.text, step.thinking, step.model, turn.activity = "", "", event.model, ""
            step.sources = []
        case events.Cited():
            turn.steps[event.step].sources = event.sources
        case events.ToolsCalled():
            turn.steps[event.step].rounds.append(event.round)
        case events.Waiting():
            turn.activity = event.reason
        case events.Retrying():
            turn.activity = f"{event.cause} Trying again in {event.seconds:.1f} s."
        case events.Charged():
            turn.charges[event.charge.id], turn.activity = event.charge, ""
        case events.VariableSet():
            _set_variable(turn, event)
        case events.Notice() if event.text not in turn.notices:
            turn.notices.append(event.text)
        case events.Answered():
            turn.exchanges.append(event.exchange)
            turn.status, turn.question, turn.doubted_reply = "running", None, None
        case events.Doubted():
            turn.doubted.append(event.step)
            turn.doubted_reply = turn.reply
        case events.BeliefSet():
            turn.beliefs[event.key] = event.value
        case events.Edited():
            turn.edits.append(event.edit)
        case events.Steered():
            turn.steers.append(event.steer)
        case events.Settled():
            turn.kept, turn.correction = event.correction is None, event.correction
        case events.Checked() if reply := turn.reply:
            reply.checks = list(dict.fromkeys([*reply.checks, *event.checks]))
            reply.standing = standing_of(reply.checks, reply.outcome == "done")
        case events.Marked(right=None):
            turn.marks.pop(event.step, None)
        case events.Marked(right=bool(right)):
            turn.marks[event.step] = right
        case events.TurnEnded():
            turn.status, turn.activity = event.status, ""
            turn.reply, turn.question, turn.problem = event.reply, event.question, event.problem
            turn.seconds += event.seconds
            turn.top_tier_usd = event.top_tier_usd
            if event.reply is not None and event.reply == turn.doubted_reply:
                turn.doubted.pop()
            if event.status != "waiting":
                turn.doubted_reply = None


def _change_step(turn: TurnRecord, event: events.StepChanged) -> None:
    step = turn.steps[event.step]
    for name in _CHANGEABLE:
        if (value := getattr(event, name)) is not None:
            setattr(step, name, value)
    step.details |= event.details or {}
    for name, value in event.data.items():
        setattr(step, name, value)


def _set_variable(turn: TurnRecord, event: events.VariableSet) -> None:
    if event.scope != ROOT:
        turn.steps[event.scope].variables[event.name] = event.value
        return
    turn.variables[event.name] = event.value
    if not event.reset and event.name not in turn.changed:
        turn.changed.append(event.name)
