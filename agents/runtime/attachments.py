"""Files and pages that go with a message."""

import operator
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from pydantic import Field

from ponder.agents.material.tables.table import Table, is_large, outline_of
from ponder.agents.models.messages import Image, Message, Text
from ponder.agents.runtime.replies import Record

if TYPE_CHECKING:
    from ponder.agents.material.document import Document


class Unmasked(NamedTuple):
    """A file or an address that is to be sent as it is, with any secrets."""

    name: Path | str


class Pages(Record):
    unit: Literal["page", "slide", "sheet"]
    starts: tuple[int, ...]
    """The offset of each in the text."""
    digest: str = Field(default="", exclude_if=operator.not_)
    """See `Document.digest`."""


class Attachment(Record):
    name: str
    text: str = ""
    image: str | None = None
    """A `data:` address."""
    pages: Pages | None = Field(default=None, exclude_if=operator.not_)
    tables: tuple[Table, ...] = Field(default=(), exclude_if=operator.not_)
    """What a program reads in place of the text."""

    @staticmethod
    def of(document: "Document") -> "Attachment":
        unit, starts = document.unit, document.page_starts
        pages = None if unit == "line" else Pages(unit=unit, starts=starts, digest=document.digest)
        return Attachment(name=document.source, text=document.text, pages=pages)

    @cached_property
    def document(self) -> "Document":
        from ponder.agents.material.document import Document  # A launch has no need of it.

        if self.pages is None or not self.pages.starts:
            return Document(self.name, self.text)
        pages = self.pages
        return Document(self.name, self.text, pages.unit, pages.starts, digest=pages.digest)

    @cached_property
    def shown(self) -> "Document":
        """What a message has of it."""
        from ponder.agents.material.document import Document

        return (
            Document(self.name, outline_of(self.tables)) if is_large(self.tables) else self.document
        )

    @cached_property
    def wrapped(self) -> str:
        from ponder.agents.material.wrapper import wrap_whole

        return wrap_whole(self.shown)


def with_attachments(prompt: str, attachments: Sequence[Attachment]) -> Message:
    files = [each for each in attachments if each.image is None]
    parts: list[Image | Text] = [Image(url=a.image, name=a.name) for a in attachments if a.image]
    if files:
        text = "\n\n".join(each.wrapped for each in files)
        parts.append(Text(text=text, documents=tuple(each.shown for each in files)))
    return Message(role="user", parts=(*parts, Text(text=prompt)))
