"""Moving through the chat, finding text in it, and copying it."""

from ponder.agents.errors import BadInput
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import listed, plural
from ponder.tui import clipboard
from ponder.tui.actions.declare import ActionGroup, has_a_turn
from ponder.tui.chat import Chat
from ponder.tui.keymap import EMPTY
from ponder.tui.screens.picker import Picker

group = ActionGroup("Reading")


@group.action("Select the turn before", "ctrl+up", "", has_a_turn)
def earlier(chat: Chat) -> None:
    chat.layout.select(max(chat.turn.number - 2, 0))


@group.action("Select the turn after", "ctrl+down", "", has_a_turn)
def later(chat: Chat) -> None:
    chat.layout.select(chat.turn.number)


@group.action("Scroll up", "pageup", only_scrolls=True)
def scroll_back(chat: Chat) -> None:
    _turn_page(chat, -1)


@group.action("Scroll down", "pagedown", only_scrolls=True)
def scroll_on(chat: Chat) -> None:
    _turn_page(chat, 1)


@group.action("Go to the end of the chat", "ctrl+end", "/end")
def latest(chat: Chat) -> None:
    chat.layout.select(None)


@group.action("Search this session", "ctrl+f", "/find [TEXT]", has_a_turn, also="search")
def find(chat: Chat, phrase: str = "") -> None:
    chat.finder.open(phrase)


@group.action("Copy the answer, or a code block", "ctrl+y", "/copy [N]", has_a_turn, where=EMPTY)
def copy(chat: Chat, number: str = "") -> None:
    answer = chat.turn.answer
    blocks = numbered_blocks(answer)
    texts = ({"the answer": answer} if answer else {}) | blocks | {"your message": chat.turn.prompt}
    chosen = (
        block_named(number, blocks) if number else "the answer" if answer and not blocks else ""
    )
    picker = Picker("Copy", {name: one_line(text, 50) or "(empty)" for name, text in texts.items()})
    chat.ask(picker, lambda name: put_on_clipboard(chat, texts[name], name), chosen)


@group.action("Open or fold thinking, drafts and all figures", "ctrl+o", "/unfold", has_a_turn)
def unfold(chat: Chat) -> None:
    chat.layout.paint()  # The pane must have the turn that is meant.
    chat.layout.transcript.toggle_fold(chat.turn.number - 1)


@group.action("Show tokens, cost and budgets", "f8", "/usage", also="cost tokens stats")
def usage(chat: Chat) -> None:
    from ponder.tui.screens.usage import usage_page  # See `preload`.

    chat.show(
        usage_page(chat.session, chat.state.shown_turn, chat.workspace.store, chat.state.styles)
    )


def numbered_blocks(answer: str) -> dict[str, str]:
    from ponder.agents.text.markdown.dialect import code_blocks  # See `preload`.

    return {f"code {n}": block.code for n, block in enumerate(code_blocks(answer), 1)}


def block_named(number: str, blocks: dict[str, str]) -> str:
    if f"code {number}" not in blocks:
        raise BadInput(f"This answer has {plural(len(blocks), 'code block')}.")
    return f"code {number}"


def put_on_clipboard(chat: Chat, text: str, what: str) -> None:
    from ponder.agents.material.masking import masks_in  # A launch has no need of it.

    clipboard.copy(chat.app, text)
    masks = listed(masks_in(text))
    warning = f"\nStill masked: {masks}." if masks else ""
    chat.app.tell(f"Copied {what}: {plural(len(text), 'character')}.{warning}")


def _turn_page(chat: Chat, direction: int) -> None:
    """Scroll the tree if it has the focus, and otherwise the chat."""
    tree, transcript = chat.layout.tree_view, chat.layout.transcript
    if chat.layout.focus_is_on == "tree":
        tree.move_cursor(direction * tree.size.height)
    else:
        transcript.scroll_by_lines(direction * (transcript.size.height - 2))
