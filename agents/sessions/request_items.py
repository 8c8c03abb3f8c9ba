"""Sorts all that a request holds under the names by which the user knows it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ponder.agents.material.folder import Folder
from ponder.agents.material.masking import masks_in
from ponder.agents.material.projects import INSTRUCTIONS_FILE
from ponder.agents.material.wrapper import split_files
from ponder.agents.models.calls import Request
from ponder.agents.models.messages import Image, Message, Part, Text, ToolCall
from ponder.agents.models.tokens import (
    estimate_tokens,
    size_of,
    size_of_part,
    size_of_tools,
    without_margin,
)
from ponder.agents.runtime.attachments import Attachment, with_attachments
from ponder.agents.runtime.material import Material
from ponder.agents.runtime.retrieval import folder_remark
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.variables import SUMMARY, fact_line, facts_text
from ponder.agents.text.format import plural
from ponder.agents.text.readable import readable, without_json

KINDS = ("system", "kept", "beliefs", "summary", "history", "file", "folder", "tools", "message")
_NAMES = {"system": "system message", "kept": "kept facts", "message": "this message"}
_INSTRUCTIONS = ("folder", INSTRUCTIONS_FILE)
LEFT_OUT, LATER = "left out", "later"
"""Notes of items that are not in the request. A later call of the agent may have the second."""

Key = tuple[str, str]
"""An item's kind, and its name if there are several of that kind."""


class Piece(NamedTuple):
    heading: str
    text: str
    size: int = 0


class Item(NamedTuple):
    kind: str
    name: str
    tokens: int = 0
    note: str = ""
    pieces: Sequence[Piece] = ()


def items_of(request: Request, turn: TurnRecord, material: Material) -> list[Item]:
    """`turn` and `material` are those that the request was made for. Blocks."""
    files = {each.name: each for each in [*material.attachments, *turn.attachments]}
    found = defaultdict[Key, list[Piece]](list)
    for message in request.messages:
        for part in message.parts:
            for key, text in _sorted_out(message, part, turn, material, files):
                size = size_of_part(part) if isinstance(part, Image) else estimate_tokens(text)
                if text.strip():
                    found[key].append(Piece(message.role, text, size))
    found["tools", ""] = _tool_pieces(request)

    turns = {message.earlier_turn for message in request.messages} - {None, 0}
    is_new = turn.variables.get(SUMMARY) != turn.initial.variables.get(SUMMARY)
    notes = {
        "history": plural(len(turns), "turn"),
        "summary": "to be written" if is_new else "",
        "tools": str(len(request.tools)),
    }

    def item(kind: str, name: str) -> Item:
        pieces, file = found[kind, name], files.get(name)
        if pieces:
            size, note = sum(each.size for each in pieces), notes.get(kind, "")
            note = _flaws("".join(each.text for each in pieces), file) if name else note
        else:
            size, note = size_of([with_attachments("", [file])]) if file else 0, LATER
        return Item(kind, name or _NAMES.get(kind, kind), without_margin(size), note, pieces)

    keys = {key for key in found if found[key]} | {("file", name) for name in files}
    keys |= {_key_of(material.folder)} if material.folder else set()
    keys |= {_INSTRUCTIONS} if material.instructions else set()
    keys |= {("history", "")} if material.earlier and ("summary", "") not in keys else set()
    left_out = (name for name in turn.initial.left_out if ("file", name) not in keys)
    items = [*(item(*key) for key in keys), *(Item("file", n, note=LEFT_OUT) for n in left_out)]
    return sorted(items, key=lambda each: (KINDS.index(each.kind), each.name))


def _flaws(sent: str, file: Attachment | None) -> str:
    flaws = ["masked"] if masks_in(sent) else []
    if file and not file.image and (file.wrapped not in sent or file.shown is not file.document):
        flaws.append("in part")
    return ", ".join(flaws)


def _sorted_out(
    message: Message, part: Part, turn: TurnRecord, material: Material, files: Collection[str]
) -> Iterator[tuple[Key, str]]:
    own, text, folder = (_kind_of(message, part), ""), _text_of(part), material.folder
    is_told, facts = own[0] == "system", turn.kept_facts | turn.initial.beliefs
    if isinstance(part, Image) and part.name:
        yield ("file", part.name), text
    elif not isinstance(part, Text):  # Ponder may have searched the folder for this message.
        yield _key_of(folder) if folder and own[0] == "message" else own, text
    elif is_told and material.instructions and text.endswith(material.instructions):
        yield _INSTRUCTIONS, text
    elif is_told and folder and text == folder_remark(folder):
        yield _key_of(folder), text
    elif is_told and text == facts_text(facts):
        yield own, text.partition("\n")[0]
        for key, value in facts.items():
            yield ("beliefs" if key in turn.initial.beliefs else "kept", ""), fact_line(key, value)
    else:
        for name, span in split_files(text):
            yield ("file", name) if name in files else own, span


def _key_of(folder: Folder) -> Key:
    return "folder", f"{folder.root.name}/"


def pieces_of(request: Request) -> list[Piece]:
    """All of it, in its order. The tools are only named, or they would bury the rest."""
    texts = (
        (message.role, _text_of(part)) for message in request.messages for part in message.parts
    )
    tools = ", ".join(tool.name for tool in request.tools)
    return [Piece(heading, text) for heading, text in [("tools", tools), *texts] if text]


def _kind_of(message: Message, part: Part) -> str:
    if message.role == "system" or (isinstance(part, Text) and part.is_volatile):
        return "system"
    return "summary" if message.stands_for else "history" if message.earlier_turn else "message"


def _text_of(part: Part) -> str:
    if isinstance(part, Image):
        return f"(An image: {part.name or 'from a tool'})"
    if isinstance(part, ToolCall):
        return f"Calls {part.name}\n{without_json(part.arguments)}"
    return "" if part.type == "thinking" else part.text


def _tool_pieces(request: Request) -> list[Piece]:
    return [
        Piece(tool.name, f"{tool.description}\n{readable(tool.parameters)}", size_of_tools([tool]))
        for tool in request.tools
    ]
