"""The three panes and the bars around them, and the painting of the state onto those."""

import time
from functools import cached_property
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult

from ponder.agents.text.clean import one_line
from ponder.tui.hints import Focus, key_hints, placeholder, waiting_names
from ponder.tui.rendering.context import ContextView
from ponder.tui.rendering.styles import plain
from ponder.tui.state import ChatState, Editing
from ponder.tui.widgets.bars import HintBar, ProgressBar, TitleBar
from ponder.tui.widgets.context_panel import ContextPanel
from ponder.tui.widgets.find_bar import FindBar
from ponder.tui.widgets.lines import Backdrop, set_caption
from ponder.tui.widgets.prompt import Prompt
from ponder.tui.widgets.reasoning_panel import ReasoningPanel
from ponder.tui.widgets.suggestions import Suggestions
from ponder.tui.widgets.transcript import Transcript

if TYPE_CHECKING:
    from ponder.agents.runtime.events import Event

_FRAME_SECONDS = 1 / 10
_FRAMES_A_SPIN = 2
_SHARE_FOR_PAINTING = 1 / 3
"""Of the time, at most. A paint that is slow is done less often, and the keys stay quick."""
_NARROWEST_CHAT, _NARROWEST_SIDE, _ROOMY = 36, 22, 100
_SHARE_FOR_A_SEARCH = 0.65
"""Of the width."""
_TURNS_THAT_SET_THE_WIDTH, _FEW_STEPS = 3, 2
_ROWS_OF_THE_BARS, _ROWS_FOR_A_VERDICT = 2, 7
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧"


class MainLayout(Backdrop):
    def __init__(self, state: ChatState) -> None:
        super().__init__()
        self._state = state
        self._frame_count = 0
        self._rests_until = 0.0
        self._has_news = self._has_text = self._is_stale = False
        self._prompt_captions = ("", "")
        self._was_search_in_front = False
        self._most_for_the_context: int | None = None
        if (shown := state.preferences.shows_panels) is not None:
            self.add_class("panels-shown" if shown else "panels-hidden")

        self.prompt = Prompt(Suggestions(state.styles))
        self.transcript = Transcript(state)
        self.context_panel = ContextPanel()
        self.reasoning_panel = ReasoningPanel(state.styles)
        self.tree_view = self.reasoning_panel.steps
        self.side = Backdrop(self.context_panel, self.reasoning_panel, id="side", classes="quiet")
        self._title, self._progress, self._hints = TitleBar(), ProgressBar(), HintBar()

    def compose(self) -> ComposeResult:
        self.transcript.border_title = "Chat"
        main = (self.transcript, self.prompt.suggestions, self.prompt)
        yield self._title
        yield Backdrop(Backdrop(*main, id="main"), self.side, id="panes")
        yield self._progress
        yield self._hints

    def on_mount(self) -> None:
        self._frames = self.set_interval(_FRAME_SECONDS, self._frame, pause=True)
        self._set_side_width()
        self.prompt.focus()

    # Arranging

    @cached_property
    def find_bar(self) -> FindBar:
        """Mounted on first use, which makes a launch quicker."""
        self.mount(bar := FindBar(), before=self.prompt)
        return bar

    @property
    def focus_is_on(self) -> Focus:
        places: dict[object, Focus] = {
            self.transcript: "chat",
            self.tree_view: "tree",
            self.context_panel: "context",
        }
        focused = self.screen.focused
        return "find" if isinstance(focused, FindBar) else places.get(focused, "prompt")

    def zoom(self, zoomed: bool) -> None:
        """Give the whole screen to the context if it has the focus, else to the tree; or back."""
        self._state.is_zoomed = zoomed
        on_context = self.context_panel.in_full = zoomed and self.focus_is_on == "context"
        self.set_class(zoomed, "zoomed").set_class(on_context, "on-context")
        panel = self.context_panel if on_context else self.tree_view
        field = self.find_bar if self._state.is_finding else self.prompt
        self.screen.set_focus(panel if zoomed else field)
        self._set_side_width()

    def show_find_bar(self, shown: bool) -> None:
        self._state.is_finding = self.find_bar.display = shown
        self.prompt.display = not shown
        self.zoom(False)

    def show_panels(self, shown: bool) -> None:
        self.set_classes("panels-shown" if shown else "panels-hidden")
        self._state.preferences.shows_panels = shown
        self._state.preferences.write()
        self.zoom(False)

    def widen_panels(self, cells: int) -> None:
        preferences, width = self._state.preferences, self.side.outer_size.width + cells
        if not self.side.display or self._state.is_zoomed:
            self.show_panels(True)
            return
        if self._is_search_in_front:
            preferences.search_width = self._fitted(width)
        else:
            preferences.side_width = self._fitted(width)
        preferences.write()
        self._set_side_width()

    def select(self, index: int | None) -> None:
        """Select a turn and scroll to it, or with None follow the end of the chat."""
        self._state.select(index)
        self.paint()
        selected = self._state.selected
        self.transcript.follow() if selected is None else self.transcript.reveal(selected)

    @property
    def _is_search_in_front(self) -> bool:
        """Whether the tree is what there is to read: until the answer comes, or with the focus."""
        turn = self._state.shown_turn
        is_at_work = turn and turn.status == "running" and not turn.written
        return bool(turn and (is_at_work or self.focus_is_on == "tree") and turn.view.needs_room)

    def _set_side_width(self) -> None:
        preferences = self._state.preferences
        wanted = preferences.side_width
        self._was_search_in_front = self._is_search_in_front
        if self._was_search_in_front:
            usual = round(self.app.size.width * _SHARE_FOR_A_SEARCH)
            wanted = preferences.search_width or max(usual, wanted or 0)
        wanted = None if self._state.is_zoomed else wanted
        self.side.styles.width = self._fitted(wanted) if wanted else None
        self.side.set_class(self._was_search_in_front, "searching")

    def _share_the_side(self) -> int:
        """It is narrow until there is more to say. Returns the rows that the tree can spare."""
        state = self._state
        # The last few turns count, so that the chat is not wrapped anew at every message.
        turns = [
            *state.session.turns[-_TURNS_THAT_SET_THE_WIDTH:],
            *filter(None, [state.shown_turn]),
        ]
        self.side.set_class(all(len(each.steps) <= _FEW_STEPS for each in turns), "quiet")
        rows = self.app.size.height - _ROWS_OF_THE_BARS
        spared = rows - self.tree_view.virtual_size.height - _ROWS_FOR_A_VERDICT
        most = None if self._was_search_in_front or state.is_zoomed else max(spared, rows // 2)
        if most != self._most_for_the_context:
            self.context_panel.styles.max_height = self._most_for_the_context = most
        return spared - self.context_panel.gutter.height

    def _follow_the_work(self) -> None:
        if self._is_search_in_front != self._was_search_in_front:
            self._set_side_width()

    def _fitted(self, side_width: int) -> int:
        return max(min(side_width, self.app.size.width - _NARROWEST_CHAT), _NARROWEST_SIDE)

    # Painting

    def paint_soon(self) -> None:
        """However often this is called within one action, it paints once."""
        if not self._is_stale:
            self._is_stale = True
            self.call_next(lambda: self.paint() if self._is_stale else None)

    def paint(self) -> None:
        """Show the state as it is now, and keep doing so for as long as something moves."""
        self._has_news = self._has_text = self._is_stale = False
        state = self._state
        session, styles, turn, card = state.session, state.styles, state.shown_turn, state.card
        context, downloads = turn.context if turn else session.context, state.downloads.under_way

        self._follow_the_work()
        self._title.show(session, state.elsewhere.values(), styles)
        self.transcript.show(self._spinner)
        self.reasoning_panel.show_turn(turn, styles, full=state.is_zoomed)
        preview, room = state.preview if turn is session.last else None, self._share_the_side()
        kept, state_variables = [*session.kept.values()], session.team.kinds.state_variables
        if turn and turn is not session.last:
            kept = [each for each in kept if turn.kept_facts.get(each.key) == each.value]
        self.context_panel.show_context(
            ContextView(context, kept, turn, state_variables, preview, room, styles)
        )
        which = f" · turn {turn.number}" if turn and turn is not session.last else ""
        ahead = " · next message" if self.app.size.width >= _ROOMY else " · next"
        set_caption(
            self.context_panel, f"Context{ahead if preview and not state.is_busy else which}"
        )
        is_hidden = state.is_zoomed and turn is session.last
        waiting = f"{card.title} · {styles.keys['zoom']} to see" if card and is_hidden else ""
        set_caption(self.reasoning_panel, f"Reasoning{which}", waiting)
        self._progress.show(downloads, state.indexing, styles)
        self._paint_prompt()
        self._paint_hints()
        self._frames.resume() if state.is_busy or downloads else self._frames.pause()

    def note(self, event: "Event") -> None:
        """The next frame shows it. More text changes only the chat, unless a panel is zoomed."""
        from ponder.agents.runtime.events import Delta, Thinking  # A launch has no need of them.

        if isinstance(event, Delta | Thinking) and not self._state.is_zoomed:
            self._has_text, last = True, self._state.session.last
            if last and last.speaker == event.step and last.written == event.text:
                self.call_next(self._show_text)  # The first words do not wait for a frame.
        else:
            self._has_news = True

    def show_new_turn(self) -> None:
        """The panels wait for the next frame, so that the request goes out first."""
        self._is_stale = False
        self._show_text()
        self.transcript.clear_highlights()
        self.transcript.follow()
        self._frames.reset()

    def _paint_hints(self) -> None:
        styles, hints = (
            self._state.styles,
            key_hints(self._state, self.focus_is_on, self.context_panel.row),
        )
        self._hints.show(hints, (styles.keys["help"], "help"), styles)

    def _paint_prompt(self) -> None:
        """What waits with the prompt is written on its border."""
        state, prompt = self._state, self.prompt
        prompt.placeholder, prompt.suggestions.line_styles = placeholder(state), state.styles
        notes = (
            [f"editing turn {state.mode.turn.number}"] if isinstance(state.mode, Editing) else []
        )
        notes += [f"{one_line(state.preparing, 40)}… esc stops"] if state.preparing else []
        notes += waiting_names(state)
        queued = ""
        if state.queue:
            last = one_line(state.queue[-1].text, 20)
            queued = f"{len(state.queue)} queued: {last} · {state.styles.keys['older']} edits"
        if (captions := (" · ".join(notes), queued)) != self._prompt_captions:
            self._prompt_captions = captions
            prompt.border_title, prompt.border_subtitle = (
                plain(c) if c else None for c in captions
            )

    def _frame(self) -> None:
        """With no news, only the spinner moves, and slowly: a local model needs the processor."""
        self._frame_count += 1
        if (began := time.monotonic()) < self._rests_until:
            return
        state = self._state
        if self._has_news or state.downloads.under_way or not state.session.is_running:
            self.paint()
        elif self._has_text or self._frame_count % _FRAMES_A_SPIN == 0:
            self._show_text()
        self._rests_until = began + (time.monotonic() - began) / _SHARE_FOR_PAINTING

    def _show_text(self) -> None:
        self._has_text = False
        if self._was_search_in_front:
            self._follow_the_work()
        self.transcript.show(self._spinner)

    @property
    def _spinner(self) -> str:
        frame = _SPINNER[self._frame_count // _FRAMES_A_SPIN % len(_SPINNER)]
        return "●" if self.app.animation_level == "none" else frame

    # The mouse, the focus, and typing in a panel

    def on_transcript_picked(self, picked: Transcript.Picked) -> None:
        count = len(self._state.session.turns)
        is_followed = picked.index == count - 1 and self.focus_is_on != "chat"
        self._state.select(None if is_followed else picked.index)
        if picked.on_fold and picked.index < count:
            self.transcript.toggle_fold(picked.index)

    def on_context_panel_moved(self) -> None:
        self._paint_hints()

    def on_descendant_focus(self) -> None:
        state, last = self._state, len(self._state.session.turns) - 1
        if self.focus_is_on == "chat" and state.selected is None:
            state.select(last)
        elif self.focus_is_on != "chat" and state.selected == last:
            state.select(None)
        self.paint_soon()

    def on_resize(self) -> None:
        self._set_side_width()
        self.call_after_refresh(self.paint)

    def on_paste(self, paste: events.Paste) -> None:
        if self.focus_is_on not in ("prompt", "find"):
            self.zoom(False)
            self.prompt.paste(paste.text)

    def on_key(self, event: events.Key) -> None:
        """Typing goes to the prompt, unless the panel has uses of its own for letters."""
        state, focus = self._state, self.focus_is_on
        has_letters = focus == "tree" and any(len(each.key) == 1 for each in state.commands)
        is_stray = focus in ("chat", "tree") and not (has_letters or state.is_zoomed)
        if is_stray and event.is_printable and event.character:
            self.prompt.insert(event.character)
            self.screen.set_focus(self.prompt)
