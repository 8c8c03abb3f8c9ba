"""A session as Markdown to read, or as JSON that holds all of it."""

import json
from collections.abc import Iterator

from ponder.agents.runtime.state import TurnState
from ponder.agents.store.database import SessionInfo, Store
from ponder.agents.text import one_line, printable
from ponder.agents.wording import facts_of, signature_of

JSON_VERSION = 1


def as_markdown(store: Store, session: SessionInfo, only: TurnState | None = None) -> str:
    """The active branch, or one turn of it."""
    turns = [only] if only else map(store.turn, store.branch(session.head))
    blocks = [f"# {session.title}", *(block for turn in turns for block in _blocks(turn))]
    return printable("\n\n".join(blocks)) + "\n"


def as_json(store: Store, session: SessionInfo, only: TurnState | None = None) -> str:
    """Every turn of every branch with its journal, or one turn."""
    turns = [only] if only else map(store.turn, store.turn_ids(session.id))
    document = {
        "format": "ponder-session",
        "version": JSON_VERSION,
        "id": session.id,
        "title": session.title,
        "agent": session.agent,
        "created": session.created,
        "updated": session.updated,
        "head": only.id if only else session.head,
        "turns": [
            turn.model_dump(mode="json")
            | {"journal": [entry.model_dump(mode="json") for entry in store.journal(turn.id)]}
            for turn in turns
        ],
    }
    return json.dumps(document, indent=2) + "\n"


def _blocks(turn: TurnState) -> Iterator[str]:
    yield f"## you · {turn.created.astimezone():%Y-%m-%d %H:%M}"
    yield turn.prompt
    for exchange in turn.exchanges:
        yield f"**{exchange.question.by} asked:** {exchange.question.text}"
        yield f"**you:** {exchange.answer}"
    for step in turn.asides:
        score = f" {step.score}/10" if step.score else ""
        yield f"> {step.label}{score}: {one_line(step.note, 500)}"
    if text := turn.written:
        yield "## " + " · ".join([signature_of(turn), *facts_of(turn)])
        yield text
    if turn.is_unsure and turn.reply:
        yield "\n- ".join(["**No tier was sure.**", *map(one_line, turn.reply.reasons)])
    if turn.correction is not None:
        yield "## you, with the right answer"
        yield turn.correction
    if turn.question is not None:
        yield f"**{turn.question.by} is waiting for an answer:** {turn.question.text}"
    if turn.problem is not None:
        yield f"**Failed:** {turn.problem}"
    if turn.status == "stopped":
        yield "*Stopped before the end.*"
