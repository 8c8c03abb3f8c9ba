"""The chat screen. It holds the layout, and passes what its widgets say on to the `Chat`."""

import shutil

from textual.app import ComposeResult
from textual.events import ScreenResume
from textual.widgets import Input

from ponder.tui.actions.context import open_row
from ponder.tui.actions.models import fetch_built_in_model, offer_models
from ponder.tui.actions.panels import open_step
from ponder.tui.actions.reading import put_on_clipboard
from ponder.tui.chat import Chat
from ponder.tui.completion import Suggestion, suggestions
from ponder.tui.file_names import FileNames
from ponder.tui.textual_internals import HeldScreen
from ponder.tui.widgets.context_panel import ContextPanel
from ponder.tui.widgets.lines import Backdrop
from ponder.tui.widgets.step_tree import StepTree
from ponder.tui.widgets.transcript import Transcript


class ChatScreen(HeldScreen, Backdrop, inherit_bindings=False):
    HORIZONTAL_BREAKPOINTS = [(0, "tiny"), (72, "narrow"), (100, "usual"), (150, "wide")]

    def __init__(self, chat: Chat) -> None:
        # With its class from the start, the first frame is styled and laid out once.
        width = shutil.get_terminal_size().columns
        fitting = [name for least, name in self.HORIZONTAL_BREAKPOINTS or () if width >= least]
        super().__init__(classes=fitting[-1])
        self._chat = chat
        self._file_names = FileNames(lambda: chat.session.working_folder, chat.prompt.suggest_again)
        chat.prompt.suggest = self._suggest

    def compose(self) -> ComposeResult:
        yield self._chat.layout

    def on_mount(self) -> None:
        self._chat.start()
        self._chat.turns.before_a_message = lambda: offer_models(self._chat)
        offer_models(self._chat)
        fetch_built_in_model(self._chat)

    def on_screen_resume(self, resume: ScreenResume) -> None:
        """At launch, its widgets have just been styled."""
        resume.refresh_styles &= bool(self.stack_updates)

    async def on_unmount(self) -> None:
        await self._chat.close()

    def on_text_area_changed(self) -> None:
        self._chat.drafts.save_soon()
        self._chat.previews.update_soon()

    def on_descendant_focus(self) -> None:
        self._chat.previews.update_soon()

    def on_context_panel_opened(self, opened: ContextPanel.Opened) -> None:
        open_row(self._chat, opened.row)

    def on_step_tree_opened(self, opened: StepTree.Opened) -> None:
        open_step(self._chat, opened.step, opened.turn)

    def on_input_changed(self, changed: Input.Changed) -> None:
        if self._chat.state.is_finding:
            self._chat.finder.seek(changed.value)

    def on_input_submitted(self) -> None:
        """Enter in the find bar, if `send` has another key."""
        self._chat.finder.step(-1)

    def on_title_bar_clicked(self) -> None:
        self._chat.perform("agent")

    def on_transcript_selected(self, selected: Transcript.Selected) -> None:
        put_on_clipboard(self._chat, selected.text, "the selection")

    def _suggest(self, text: str) -> list[Suggestion]:
        return suggestions(text, self._chat.keymap, self._chat.session.team, self._file_names.like)
