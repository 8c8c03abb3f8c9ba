"""All that the chat screen shows, besides the text in the prompt. Setting a field repaints it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ponder.agents.config.kept_facts import facts_offered_in
from ponder.agents.config.preferences import Preferences
from ponder.agents.config.roles import Roles
from ponder.agents.models.local.downloads import Downloads
from ponder.agents.runtime.attachments import Unmasked
from ponder.agents.runtime.commands import Command
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.sessions.session import Session
from ponder.agents.store.drafts import CommandOutput
from ponder.tui.cards import Card, Choice, agents_card, card_for, output_card, pages_card
from ponder.tui.pattern_commands import commands_in
from ponder.tui.rendering.styles import Styles

if TYPE_CHECKING:
    from ponder.agents.sessions.preview import Preview


class Writing:
    """The prompt holds a new message, or the answer to a question that waits."""


class Editing(NamedTuple):
    """The prompt holds what is to replace this turn's message."""

    turn: TurnRecord


class Correcting:
    """The prompt holds the right answer to the last turn."""


Mode = Writing | Editing | Correcting


Waiting = Path | str | Unmasked | CommandOutput
"""What waits for a message: a file, a page's address, or what a command printed."""


class Unsent(NamedTuple):
    text: str
    files: tuple[Waiting, ...] = ()


class Made(NamedTuple):
    """A change to the user's files."""

    after: TurnRecord | None
    paths: Sequence[Path]
    undo: Callable[[], None]
    news: set[Waiting]
    """What was put with the next message, to tell the models of it."""


class FolderOffer(NamedTuple):
    path: Path
    receivers: list[str]
    has_instructions: bool


@dataclass
class ChatState:
    session: Session
    styles: Styles
    roles: Roles
    downloads: Downloads
    preferences: Preferences

    mode: Mode = field(default_factory=Writing)
    selected: int | None = None
    """The index of the turn that the panels show, or None for the last."""
    guest: str | None = None
    """The agent that was sent the last message alone, as by `@reflect`, until one is chosen."""
    is_finding: bool = False
    is_zoomed: bool = False
    is_busy: bool = False
    """Whether a turn is running, or is about to."""

    elsewhere: Mapping[str, str] = field(default_factory=dict)
    """By session, a word on the turn that was left running there, until that is opened again."""

    files: tuple[Waiting, ...] = ()
    """Those that wait for the next message."""
    preview: "Preview | None" = None
    """What the next message will send, once that has been worked out."""
    queue: tuple[Unsent, ...] = ()
    """Messages that were sent during a turn."""
    marked: tuple[Card, int] | None = None
    """The choice that the arrows are on, for as long as its card is shown."""

    made: list[Made] = field(default_factory=list)
    """By `/apply` and `/write`, oldest first."""

    preparing: str = ""
    """What is being got ready for the next message, such as a command that runs."""
    folder_offer: FolderOffer | None = None
    indexing: tuple[int, int] | None = None
    """How many of the folder's files are indexed, and of how many, while that goes on."""

    on_change: Callable[[], None] = field(default=lambda: None)

    def __post_init__(self) -> None:
        self._commands = commands_in(self.session.team)
        self._versions: dict[int, tuple[int, int]] = {}

    def __setattr__(self, name: str, value: object) -> None:
        is_new = name in vars(self) and getattr(self, name) is not value
        super().__setattr__(name, value)
        if is_new:
            self.on_change()

    def select(self, index: int | None) -> None:
        self.selected = (
            index if index is not None and 0 <= index < len(self.session.turns) else None
        )

    @property
    def shown_turn(self) -> TurnRecord | None:
        turns = self.session.turns
        is_selected = self.selected is not None and self.selected < len(turns)
        return turns[self.selected or 0] if is_selected else self.session.last

    @property
    def commands(self) -> list[Command]:
        """The patterns' commands that apply to the shown turn."""
        turn = self.shown_turn
        return [c for c in self._commands if turn and not (c.why_not and c.why_not(turn))]

    @property
    def offered_facts(self) -> list[str]:
        """Those that the last answer offers to keep, and that are not kept."""
        last, kept = self.session.last, [each.value for each in self.session.kept.values()]
        answer = last.reply.text if last and last.reply else ""
        return [fact for fact in facts_offered_in(answer) if fact not in kept]

    @property
    def card(self) -> Card | None:
        session, last = self.session, self.session.last
        card = card_for(last, self.styles.keys) if last else None
        outputs = [each for each in self.files if isinstance(each, CommandOutput)]
        if outputs and not (self.is_busy or (last and last.question)):
            return output_card(outputs[-1])
        introduction = session.team.introductions.get(session.agent)
        greeting = introduction and introduction.greeting
        is_newcomer = last is None or (last.agent != session.agent and last.status == "finished")
        if card is None and (facts := self.offered_facts):
            hint = f"{self.styles.keys['keep']} keeps it · or just type on"
            return Card("primary", "Remember this in every session?", tuple(facts), hint=hint)
        if card is None and greeting and is_newcomer:
            return Card("primary", session.agent, (greeting,))
        if card is None and last and session.team.web.read_links:
            return pages_card(last, self.styles.keys)
        return card if last else agents_card(session.team, session.agent)

    @property
    def marked_index(self) -> int | None:
        return self.marked[1] if self.marked and self.marked[0] == self.card else None

    @property
    def marked_choice(self) -> Choice | None:
        card, index = self.card, self.marked_index
        return card.choices[index] if card and index is not None else None

    def version_of(self, turn: TurnRecord) -> tuple[int, int]:
        """The turn's place among its versions, counted from 1, and their number."""
        if turn.id not in self._versions:
            versions = self.session.versions(turn.parent)
            self._versions[turn.id] = (versions.index(turn.id) + 1, len(versions))
        return self._versions[turn.id]

    def forget_versions(self) -> None:
        self._versions.clear()
