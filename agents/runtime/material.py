"""The user's folder and attachments, as one turn sees them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from ponder.agents.material.document import Document
from ponder.agents.material.folder import Folder
from ponder.agents.material.index import FolderIndex
from ponder.agents.material.tables.table import is_large
from ponder.agents.material.wrapper import unwrap
from ponder.agents.models.messages import ToolOutput
from ponder.agents.models.tokens import estimate_tokens
from ponder.agents.runtime.attachments import Attachment
from ponder.agents.runtime.scope import Scope
from ponder.agents.tools.files import FileTools
from ponder.agents.tools.sandbox import SANDBOX, sandbox_with
from ponder.agents.tools.sandbox_files import SandboxFiles
from ponder.agents.tools.tool import Tool

HAS_A_FOLDER = "The user's folder can be searched and read, so do not ask for what is in it."
_GIVE_PASSAGES = ("search_files", "read_file", "search_web", "fetch_page")


@dataclass
class Material:
    attachments: list[Attachment]
    """Of this turn and all the earlier ones, oldest first, without the images."""
    prompt: str = ""
    """The user's own, where a step's may be a task that another agent has set."""
    unmasked: bool = False
    read: list[Document] = field(default_factory=list)
    """The passages that ponder's own tools have given, oldest first."""
    index: FolderIndex | None = None
    instructions: str = ""
    """The folder's AGENTS.md."""

    earlier: str = ""
    """The last prompt and its answer."""
    models: Sequence[str] = ()
    """Those of the turn's agent, cheapest first."""
    room: int = 0
    """The tokens that a prompt may take on each of them, if the attachments made that matter."""
    unshown: list[Document] = field(default_factory=list)
    """The attachments of which a model may be sent only passages."""
    outlined: list[str] = field(default_factory=list)
    """The folder's large tables, whose outlines the models are given."""
    shortfalls: dict[tuple[str, ...], str] = field(default_factory=dict)
    """By the paths that had to be read whole and were not: a sentence on what was read."""

    @staticmethod
    def in_scope(
        scope: Scope, attached_before: Sequence[Attachment], models: Sequence[str], unmasked: bool
    ) -> "Material":
        outputs = (part for message in scope.history.messages for part in message.all(ToolOutput))
        own = (output.text for output in outputs if output.call.name in _GIVE_PASSAGES)
        return Material(
            [each for each in (*attached_before, *scope.attachments) if each.image is None],
            scope.prompt,
            unmasked,
            read=[passage for text in own for passage in unwrap(text)],
            earlier=scope.history.last_exchange,
            models=models,
        )

    @property
    def attached(self) -> list[Document]:
        return [each.document for each in self.attachments]

    @property
    def shown(self) -> list[Document]:
        """The attachments as a message has them."""
        return [each.shown for each in self.attachments]

    @property
    def is_read_in_part(self) -> bool:
        """Whether the request needed the whole of something, and only part of that was read."""
        return bool(self.shortfalls)

    @property
    def folder(self) -> Folder | None:
        return self.index.folder if self.index else None

    @property
    def is_at_hand(self) -> bool:
        return bool(self.attached or self.index)

    @property
    def has_any(self) -> bool:
        """Whether there are attachments, a folder, or passages that tools have given."""
        return self.is_at_hand or bool(self.read)

    @property
    def known(self) -> list[Document]:
        """All that the models have been given, attachments first and then the newest."""
        return [*reversed(self.attached), *reversed(self.read)]

    @cached_property
    def files(self) -> FileTools:
        return FileTools(self.index, self.attached)

    @cached_property
    def sandbox(self) -> Tool:
        attached = {each.name: (each.document, each.tables) for each in self.attachments}
        open_files = partial(SandboxFiles, attached, self.folder)
        return sandbox_with(open_files) if self.is_at_hand else SANDBOX

    @property
    def has_tables(self) -> bool:
        return self.has_large_tables or any(each.tables for each in self.attachments)

    @property
    def has_large_tables(self) -> bool:
        return bool(self.outlined) or any(is_large(each.tables) for each in self.attachments)

    @cached_property
    def attached_tokens(self) -> int:
        return sum(estimate_tokens(document.text) for document in self.shown)
