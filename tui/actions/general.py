"""The app itself: its theme and models, the palette, the help, and quitting."""

from ponder.agents.errors import BadInput
from ponder.agents.models.settings import EFFORTS
from ponder.themes import Theme
from ponder.tui.actions.declare import ActionGroup
from ponder.tui.actions.models import choose_models
from ponder.tui.chat import Chat
from ponder.tui.rendering.styles import Styles
from ponder.tui.screens.help import help_page
from ponder.tui.screens.picker import Picker
from ponder.tui.theming import apply_theme, theme_named, theme_names

_AS_CONFIGURED = "default"

group = ActionGroup("ponder")


@group.action("Choose a theme", "", "/theme [NAME]")
def theme(chat: Chat, name: str = "") -> None:
    before = chat.state.styles.theme

    def preview(name: str) -> None:
        with chat.app.guarded():
            _show_in(chat, theme_named(name))

    def leave_picker(name: str | None) -> None:
        _show_in(chat, before)
        if name:
            _keep_theme(chat, name)

    if chat.app.no_color:
        raise BadInput("NO_COLOR is set, so there are no colours to choose.")
    if name:
        _keep_theme(chat, name)
    else:
        picker = Picker("Theme", dict.fromkeys(theme_names(), ""), before.name, preview=preview)
        chat.show(picker.add_class("aside"), leave_picker)


@group.action("Add a key or a server, or change a role's model", "", "/models", also="model")
def models(chat: Chat) -> None:
    chat.app.run_worker(choose_models(chat), group="models", exclusive=True)


@group.action("Set how hard the models think in this session", "", "/effort [LEVEL]")
def effort(chat: Chat, level: str = "") -> None:
    def use(level: str) -> None:
        chat.session.set_effort(None if level == _AS_CONFIGURED else level)
        chat.layout.paint_soon()

    if level:
        use(level.lower())
    else:
        choices = {str(each): "" for each in EFFORTS} | {_AS_CONFIGURED: "as the config has it"}
        chat.ask(Picker("Effort", choices, chat.session.context.effort or _AS_CONFIGURED), use)


@group.action("Search all actions", "ctrl+p")
def palette(chat: Chat) -> None:
    offered = (each for each in chat.actions.values() if not each.belongs_to_a_widget)
    # Those that can be used now come first.
    actions = {
        each.help: each for each in sorted(offered, key=lambda each: bool(chat.why_not(each.id)))
    }
    ways = {
        help: " ".join([*chat.keymap.keys[action.id][:1], *action.usage.split()[:1]])
        for help, action in actions.items()
    }
    picker = Picker("Actions", ways, typing="filters").add_class("broad")
    chat.ask(picker, lambda help: chat.perform(actions[help].id))


@group.action("List keys and commands", "f1", "/help", also="keys")
def help_(chat: Chat) -> None:
    chat.show(help_page(chat.keymap, chat.state.styles))


@group.action("Quit; the session and the draft are saved", "ctrl+q", "/quit", also="exit bye q")
def leave(chat: Chat) -> None:
    chat.app.exit()


def _keep_theme(chat: Chat, name: str) -> None:
    _show_in(chat, theme_named(name))
    chat.workspace.preferences.theme = name
    chat.workspace.preferences.write()
    if chat.workspace.config.ui.theme not in (None, name):
        chat.app.tell("The config sets ui.theme, and that comes back at the next start.")


def _show_in(chat: Chat, theme: Theme) -> None:
    if theme != (styles := chat.state.styles).theme:
        apply_theme(chat.app, theme)
        chat.state.styles = Styles(theme, styles.ascii, styles.keys)
