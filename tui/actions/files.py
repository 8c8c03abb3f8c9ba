"""Putting an answer to work: writing it to a file, or applying its diff."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ponder.agents.errors import BadInput
from ponder.agents.text.clean import one_line, with_plain_newlines
from ponder.agents.text.format import listed, plural
from ponder.tui.actions.declare import ActionGroup, has_a_turn
from ponder.tui.actions.reading import block_named, numbered_blocks
from ponder.tui.actions.typed_paths import ask_for_names, typed_path
from ponder.tui.chat import Chat
from ponder.tui.screens.picker import Picker
from ponder.tui.state import ChatState

if TYPE_CHECKING:
    from ponder.agents.files.changes import FileChange

group = ActionGroup("Reading")

_PROSE = (".md", ".markdown", ".txt")
_TRANSCRIPTS = (*_PROSE, ".html", ".htm", ".json")


def _is_answered(state: ChatState) -> str | None:
    turn = state.shown_turn
    if not (turn and turn.reply and turn.answer):
        return "There is no finished answer."
    if turn.reply.cut_off and turn.correction is None:
        return "This answer was cut off, so it would leave a file unfinished."
    return None


def is_for_code(path: Path) -> bool:
    """Whether its name says so, as `bucket.py` and `Makefile` do."""
    from pygments.lexers import find_lexer_class_for_filename

    if re.fullmatch(r"\.[A-Za-z]\w*", path.suffix):
        return path.suffix.lower() not in _TRANSCRIPTS
    return find_lexer_class_for_filename(path.name) is not None and not path.suffix


@group.action(
    "Write the answer, or a code block, to a file", "", "/write [N] FILE", has_a_turn, _is_answered
)
def write(chat: Chat, typed: str = "") -> None:
    answer = chat.turn.answer
    blocks = numbered_blocks(answer)
    texts = {"the answer": answer.rstrip() + "\n"} | blocks

    def choose_for(typed: str) -> None:
        number, name = re.findall(r"(?:(\d+) +)?(.+)", typed, re.DOTALL)[0]
        path = Path(os.path.realpath(typed_path(name)))
        if number:
            chosen = block_named(number, blocks)
        elif path.suffix.lower() in _PROSE or not (blocks or is_for_code(path)):
            chosen = "the answer"
        elif blocks:
            fitting = _blocks_for(path, answer) or list(blocks)
            chosen = "" if len(fitting) > 1 else fitting[0]
        else:
            raise BadInput(f"This answer has no code for {path.name}. A .md file takes its text.")
        picker = Picker(f"Write to {path.name}", {n: one_line(t, 50) for n, t in blocks.items()})
        chat.ask(picker, lambda name: _write(chat, path, name, texts[name]), chosen)

    ask_for_names(chat, "write", choose_for, typed)


@group.action("Preview the answer's diff, and apply it", "", "/apply [N]", has_a_turn, _is_answered)
def apply(chat: Chat, number: str = "") -> None:
    from ponder.agents.files.diffs import diffs_in  # Few launches need these.
    from ponder.agents.files.patches import changes_in

    answer = chat.turn.answer
    blocks = numbered_blocks(answer)
    if not (patches := [blocks[block_named(number, blocks)]] if number else diffs_in(answer)):
        raise BadInput("There is no diff here. Ask for a unified diff, with its files' names.")
    root = (chat.session.working_folder or typed_path(".")).resolve()
    if not (changes := changes_in(patches, root, _unmasked)):
        raise BadInput("The diff changes nothing: it may be applied already.")
    _make_on_a_yes(chat, changes, root, "/apply", f"Changed {plural(len(changes), 'file')}.")


def _has_made_a_change(state: ChatState) -> str | None:
    return (
        None if state.made else "Since this ponder started, /apply and /write have changed nothing."
    )


@group.action("Take back the last /apply or /write", "", "/undo", _has_made_a_change)
def undo(chat: Chat) -> None:
    from ponder.tui.actions.changed_files import undo_last

    chat.app.tell(f"Undid the change to {listed([path.name for path in undo_last(chat)])}.")


def _blocks_for(path: Path, answer: str) -> list[str]:
    """The names of those whose language is that of the file."""
    from pygments.lexers import get_all_lexers

    from ponder.agents.text.markdown.dialect import code_blocks

    languages = {path.suffix[1:].lower()} - {""}
    for _, aliases, patterns, _ in get_all_lexers(plugins=False):
        languages.update(aliases if any(map(path.match, patterns)) else ())
    blocks = zip(numbered_blocks(answer), code_blocks(answer), strict=True)
    return [name for name, block in blocks if block.language in languages]


def _write(chat: Chat, path: Path, what: str, text: str) -> None:
    from ponder.agents.files.changes import FileChange, newline_of

    present, done = FileChange.none_to(path), f"Wrote {what} to {path}."
    change = present.to(_unmasked(text, present).replace("\n", newline_of(present.text)))
    if change.is_none:
        chat.app.tell(done)
    elif change.before is None:
        _make(chat, [change], "/write", done)
    else:
        _make_on_a_yes(chat, [change], path.parent, "/write", done)


def _unmasked(text: str, file: "FileChange") -> str:
    from ponder.agents.material.masking import restored

    try:
        return restored(text, with_plain_newlines(file.old_text))
    except BadInput as error:
        cure = "/copy takes the text with its mask."
        raise BadInput(f"{file.path.name} was not written: {error} {cure}") from None


def _make_on_a_yes(
    chat: Chat, changes: Sequence["FileChange"], root: Path, command: str, done: str
) -> None:
    from ponder.tui.screens.changes import ChangesPreview

    preview = ChangesPreview(changes, root, chat.state.styles)
    chat.show(preview, lambda is_agreed: _make(chat, changes, command, done) if is_agreed else None)


def _make(chat: Chat, changes: Sequence["FileChange"], command: str, done: str) -> None:
    from ponder.tui.actions.changed_files import make

    make(chat, changes, command)
    chat.app.tell(f"{done} /undo takes that back.")
