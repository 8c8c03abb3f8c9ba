"""A conversation from another app, in the shape that the reader of every format gives it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from ponder.agents.formats.imports.fields import as_json
from ponder.agents.runtime.attachments import Attachment
from ponder.agents.text.markdown.portable import fenced

Role = Literal["system", "user", "assistant"]


@dataclass(eq=False)
class ImportedMessage:
    """A tool's result counts as the assistant's, since it belongs to the answer."""

    role: Role
    parent: "ImportedMessage | None" = field(default=None, repr=False)
    time: datetime | None = None
    model: str = ""
    speaker: str = ""
    texts: list[str] = field(default_factory=list)
    thoughts: list[str] = field(default_factory=list)
    tool_steps: list[tuple[str, str]] = field(default_factory=list)
    """The label and the text of each call and result."""
    attachments: list[Attachment] = field(default_factory=list)
    cited_urls: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n\n".join(text for text in self.texts if text.strip())

    @property
    def is_blank(self) -> bool:
        return not (self.text or any(self.thoughts) or self.tool_steps or self.attachments)

    def add_tool_call(self, name: object, arguments: object) -> None:
        self.tool_steps.append(("tool call", as_json({"name": name, "arguments": arguments})))

    def add_tool_result(self, text: str) -> None:
        self.tool_steps.append(("tool result", text))

    def add_missing_file(self, name: str) -> None:
        self.texts.append(f"(not imported: {name})")

    def add_document(self, title: str, language: str, content: str) -> None:
        """Show as a code block what the other app showed beside the chat."""
        block = fenced(content.rstrip(), language)
        self.texts.append(f"`{title}`\n\n{block}" if title else block)


@dataclass
class Conversation:
    messages: list[ImportedMessage]
    """A tree, by their parents."""
    title: str = ""
    created: datetime | None = None
    updated: datetime | None = None
    shown: ImportedMessage | None = None
    """A message on the branch that was open. Without one, the newest branch is."""
    source_id: str = ""
    """The app's name and its id for the conversation, by which a later export is matched."""


def chained(messages: list[ImportedMessage]) -> list[ImportedMessage]:
    """Make each message the parent of the next."""
    for parent, message in zip([None, *messages], messages, strict=False):
        message.parent = parent
    return messages
