"""The text of what anydoc has parsed. Its own Markdown has escapes, and leaves pictures out."""

from collections.abc import Iterable, Iterator

import anydoc

from ponder.agents.errors import BadInput
from ponder.agents.material.readers import ENCRYPTED
from ponder.agents.material.readers.marks import list_marker, not_read, table, tick_box


def parse(data: bytes, kind: anydoc.Format) -> anydoc.Document:
    try:
        return anydoc.to_document(data, kind)
    except anydoc.EncryptedError:
        raise BadInput(ENCRYPTED) from None
    except anydoc.ResourceLimitError:
        raise BadInput("is too large, or nested too deeply, to read.") from None


def document_text(document: anydoc.Document, quote_mark: str = "> ") -> str:
    writer = Writer(document, quote_mark)
    notes = (f"[^{writer.numbers[each.id]}]: {writer.text(each.blocks)}" for each in document.notes)
    return "\n\n".join([writer.text(document.blocks), *notes])


class Writer:
    def __init__(self, document: anydoc.Document, quote_mark: str = "> ") -> None:
        self.numbers = {note.id: number for number, note in enumerate(document.notes, 1)}
        self._quote_mark = quote_mark

    def text(self, blocks: Iterable[anydoc.Block] | None, gap: str = "\n\n") -> str:
        return gap.join(text for block in blocks or () if (text := self._block(block).rstrip()))

    def _block(self, block: anydoc.Block) -> str:
        if block.table:
            return table(
                (self.text(slot.cell.blocks) if slot.cell else "" for slot in row)
                for row in block.table.grid
            )
        if block.list:
            return "\n".join(self._items(block.list))
        match block.kind:
            case "heading":
                return f"{'#' * (block.level or 1)} {self._line(block.content)}"
            case "block_quote":
                return self._quote_mark + self.text(block.blocks)
            case "code_block":
                return f"```\n{block.text}\n```"
            case "math":
                return f"$${block.text}$$"
        return self._line(block.content)

    def _items(self, items: anydoc.List) -> Iterator[str]:
        for number, item in enumerate(items.items, items.start):
            marker = item.marker_label or list_marker(items.marker, number)
            yield f"{marker} " + self.text(item.blocks, "\n").replace("\n", "\n  ")

    def _line(self, inlines: list[anydoc.Inline] | None) -> str:
        return "".join(map(self._inline, inlines or ())).replace("~~~~", "")

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "text" if inline.style and inline.style.strike:
                return f"~~{inline.text}~~"
            case "image":
                return not_read("picture", inline.alt)
            case "note_ref":
                return f"[^{self.numbers.get(inline.note_id or '', '?')}]"
            case "line_break":
                return "\n"
            case "math":
                return f"${inline.text}$"
            case "checkbox":
                return tick_box(bool(inline.checked))
        return inline.text or self._line(inline.content)
