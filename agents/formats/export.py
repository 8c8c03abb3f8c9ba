"""Every format in which a session, or one of its turns, can be written out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import JsonValue

from ponder.agents.errors import BadInput, suggest
from ponder.agents.files.contents import write_whole, writing
from ponder.agents.formats import ponder_json
from ponder.agents.patterns.pattern import ExportCall, patterns_in
from ponder.agents.runtime.kinds import Kinds
from ponder.agents.store.database import Store
from ponder.agents.store.rows import SessionInfo
from ponder.agents.text.api_keys import without_keys
from ponder.agents.text.format import plural

OWN_FORMATS = ("md", "html", "json", "dot", "svg", "png")


@dataclass(frozen=True)
class Export:
    format: str
    turn: int | None = None
    """Unset, it means the whole session for a transcript, and otherwise the last turn."""
    options: Mapping[str, JsonValue] = field(default_factory=dict)
    """For a format that a kind of agent adds."""

    def of(self, store: Store, session: SessionInfo) -> bytes:
        """A key that was pasted into the chat is blanked, if the environment holds it."""
        written = self._written(store, session)
        return without_keys(written).encode() if isinstance(written, str) else written

    def _written(self, store: Store, session: SessionInfo) -> str | bytes:
        if self.turn is not None and not 1 <= self.turn <= session.turns:
            has = plural(session.turns, "turn")
            raise BadInput(f"--turn {self.turn}: this session has {has}, counted from 1.")
        turn = store.turn(store.branch(session.head)[(self.turn or 0) - 1])
        if self.format == "json":
            turns = [turn] if self.turn else map(store.turn, store.turn_ids(session.id))
            return ponder_json.to_json(store, session, turns, turn.id)
        if self.format in ("md", "html"):
            from ponder.agents.formats import html, transcript

            write = transcript.as_markdown if self.format == "md" else html.as_page
            return write(
                session, [turn] if self.turn else [*map(store.turn, store.branch(session.head))]
            )
        if self.format in ("dot", "svg", "png"):
            from ponder.agents.formats.graphviz import draw_turn, render  # Slow to import.

            return render(draw_turn(turn), self.format)

        if (write_turn := formats_of(store.kinds).get(self.format)) is None:
            advice = suggest(self.format, [*OWN_FORMATS, *formats_of(store.kinds)])
            raise BadInput(f'--format: "{self.format}" is no format. {advice}')
        return write_turn(ExportCall(turn, store.history(turn.parent).messages, self.options))


def formats_of(kinds: Kinds) -> dict[str, Callable[[ExportCall], str]]:
    classes = patterns_in(kinds)
    return {name: write for kind in classes for name, write in kind.export_formats().items()}


def save(path: Path, data: bytes) -> None:
    with writing(path):
        if path.exists() and not path.is_file():  # Such as /dev/stdout, which must not be replaced.
            path.write_bytes(data)
        else:
            write_whole(path.resolve(), data)
