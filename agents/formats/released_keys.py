"""Keys of single patterns that events and JSON exports promise to have always, if only as null."""

from ponder.agents.runtime import events
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.step import PatternData
from ponder.agents.runtime.turn_record import TurnRecord

_OF_A_STEP = ("thought", "evidence")
_OF_A_REPLY = ("next_tier", "top_model", "top_input_tokens")


def add_released_keys(record: events.Event | PatternData | TurnRecord) -> None:
    match record:
        case PatternData(model_extra=dict(data)):
            for key in _OF_A_STEP:
                data.setdefault(key, None)
        case events.TurnEnded():
            record.reply = _with_keys(record.reply)
        case TurnRecord():
            record.reply = _with_keys(record.reply)
            record.doubted_reply = _with_keys(record.doubted_reply)
            for step in (*record.steps.values(), *record.inherited):
                add_released_keys(step)


def _with_keys(reply: Reply | None) -> Reply | None:
    """A copy, since a turn compares its reply with the one that the human doubted."""
    return reply and reply.with_keys(**{key: getattr(reply, key, None) for key in _OF_A_REPLY})
