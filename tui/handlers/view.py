"""Actions that change only what is shown."""

from ponder.tui.handlers.base import NOTHING_SAID, Handlers
from ponder.tui.rendering.look import Look
from ponder.tui.screens.help import help_page
from ponder.tui.screens.picker import Picker
from ponder.tui.theming import theme_named, themes


class ViewHandlers(Handlers):
    def why_not(self, action: str) -> str | None:
        needs_a_turn = action in ("unfold", "earlier", "later", "zoom")
        return NOTHING_SAID if needs_a_turn and not self.session.turns else None

    def unfold(self) -> None:
        self.desk.transcript.toggle_fold(-1 if self.desk.selected is None else self.desk.selected)

    def earlier(self) -> None:
        assert self.desk.shown_turn is not None
        self.desk.select(max(self.desk.shown_turn.number - 2, 0))

    def later(self) -> None:
        assert self.desk.shown_turn is not None
        following = self.desk.shown_turn.number
        self.desk.select(following if following < len(self.session.turns) else None)

    def scroll_back(self) -> None:
        self.desk.turn_page(-1)

    def scroll_on(self) -> None:
        self.desk.turn_page(1)

    def latest(self) -> None:
        self.desk.select(None)

    def panels(self) -> None:
        self.desk.toggle_panels()

    def zoom(self) -> None:
        self.desk.zoom(not self.desk.is_zoomed)

    def theme(self, name: str = "") -> None:
        picker = Picker("Theme", dict.fromkeys(themes(), ""), self.chat.app.theme)
        self.ask(picker, self._use_theme, name)

    def help(self) -> None:
        self.chat.app.push_screen(help_page(self.desk.look))

    def _use_theme(self, name: str) -> None:
        self.desk.look = Look(theme_named(name))
        self.chat.app.theme = self.workspace.preferences.theme = name
        self.desk.paint()
        self.workspace.preferences.write()
