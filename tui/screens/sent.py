"""Pages of what is sent to a model: by the next message, or by a step that has run."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from pydantic import JsonValue

from ponder.agents.runtime.step import Step
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.sessions.dry_run import Call
from ponder.agents.sessions.preview import Preview
from ponder.agents.sessions.request_items import LATER, LEFT_OUT, Item, Piece, pieces_of
from ponder.agents.text.format import plural
from ponder.agents.text.readable import readable, without_json
from ponder.tui.folder_access import receiver_of
from ponder.tui.rendering.context import about
from ponder.tui.rendering.details import render_details, render_plainly
from ponder.tui.rendering.styles import BOLD, Line, Styles, line_of, paragraphs, plain
from ponder.tui.screens.page import Page

_NOTES = {
    LEFT_OUT: "You have left it out, so it is not sent.",
    LATER: "The agent's first call does without it. A later call may be sent it.",
}
_NO_REPLAY = "What was sent cannot be shown, as the agent or its material has changed since."


def item_page(item: Item, styles: Styles) -> Page:
    title = f"{item.name} · about {plural(item.tokens, 'token')}" if item.tokens else item.name
    return text_page(title, item.pieces or [Piece("", _NOTES[item.note])], styles)


def value_page(name: str, value: JsonValue, styles: Styles) -> Page:
    return text_page(name, [Piece("", readable(value))], styles)


def receivers_page(preview: Preview, styles: Styles) -> Page:
    who = [f"{each.label}, at {receiver_of(each)}: {about(usd)}" for each, usd in preview.receivers]
    pieces = [
        Piece("It goes to", who[0]),
        Piece("The agent may also call", "\n".join(who[1:])),
        Piece("", "Each price is that of one call, with a reply of usual length."),
        *pieces_of(preview.request),
    ]
    return text_page("The next message", pieces, styles)


def text_page(title: str, pieces: Sequence[Piece], styles: Styles) -> Page:
    return Page(title, lru_cache(2)(lambda width: _render(pieces, width, styles)))


def step_page(step: Step, turn: TurnRecord, calls: Sequence[Call] | None, styles: Styles) -> Page:
    """`calls` is None for a step that made none."""
    pieces = [] if calls is None else list(_exchanges(calls)) or [Piece("", _NO_REPLAY)]

    @lru_cache(2)
    def render(width: int) -> list[Line]:
        details = render_details(step, turn, width, styles, full=True)
        return paragraphs([details, _render(pieces, width, styles)])

    return Page("Step", render)


def _exchanges(calls: Sequence[Call]) -> Iterator[Piece]:
    seen = set[Piece]()
    for call in calls:
        sent = pieces_of(call.request)
        again = " (all that is above, and)" * any(each in seen for each in sent)
        heading = f"Sent to {call.model.label}{again}"
        yield from (
            each._replace(heading=f"{heading} · {each.heading}")
            for each in sent
            if each not in seen
        )
        reply = pieces_of(
            call.request.model_copy(update={"messages": [call.reply.as_message()], "tools": ()})
        )
        yield from (Piece("Received", without_json(each.text)) for each in reply)
        seen.update(sent, reply)


def _render(pieces: Iterable[Piece], width: int, styles: Styles) -> list[Line]:
    blocks, before = [], ""
    for heading, text, _ in (each for each in pieces if each.text):
        head = [line_of(plain(heading, styles.accent + BOLD), width)] * (
            heading not in ("", before)
        )
        blocks.append(head + render_plainly(text, width, styles))
        before = heading
    return paragraphs(blocks)
