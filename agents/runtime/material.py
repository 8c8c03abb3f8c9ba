"""The user's folder and attachments, as one turn sees them."""

from dataclasses import dataclass, field
from functools import cached_property

from ponder.agents.material.document import Document
from ponder.agents.material.folder import Folder
from ponder.agents.material.index import FolderIndex
from ponder.agents.material.wrapper import unwrap
from ponder.agents.models.messages import Text, ToolOutput
from ponder.agents.models.tokens import estimate_tokens
from ponder.agents.runtime.scope import Scope
from ponder.agents.tools.files import FileTools
from ponder.agents.tools.tool import Tool

HAS_A_FOLDER = "The user's folder can be searched and read, so do not ask for what is in it."
_GIVE_PASSAGES = ("search_files", "read_file", "search_web", "fetch_page")


@dataclass
class Material:
    attached: list[Document]
    """Of this turn and the earlier ones, oldest first."""
    prompt: str = ""
    """The user's own, where a step's may be a task that another agent has set."""
    unmasked: bool = False
    read: list[Document] = field(default_factory=list)
    """The passages that ponder's own tools have given, oldest first."""
    index: FolderIndex | None = None
    instructions: str = ""
    """The folder's AGENTS.md."""

    @staticmethod
    def in_scope(scope: Scope, unmasked: bool) -> "Material":
        texts = (part for message in scope.talk for part in message.all(Text))
        outputs = (part for message in scope.history.messages for part in message.all(ToolOutput))
        own = (output.text for output in outputs if output.call.name in _GIVE_PASSAGES)
        attached = [document for part in texts for document in part.documents]
        return Material(attached, scope.prompt, unmasked, [p for text in own for p in unwrap(text)])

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
    def file_tools(self) -> list[Tool]:
        return FileTools(self.index, self.attached).tools

    @cached_property
    def attached_tokens(self) -> int:
        return sum(estimate_tokens(document.text) for document in self.attached)
