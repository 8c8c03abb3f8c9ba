"""One folder that may be listed and read, and nothing outside it."""

import os
from itertools import islice
from pathlib import Path

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.files.paths import own_files
from ponder.agents.material.access import OWN, SECRET, Access, Entry, Refused
from ponder.agents.material.converter import Converter
from ponder.agents.material.document import Document
from ponder.agents.material.loading import load_bytes, read_regular_file
from ponder.agents.material.masking import masked_document
from ponder.agents.material.projects import INSTRUCTIONS_FILE, is_project
from ponder.agents.material.secret_files import holds_private_key, is_secret_folder


class Folder:
    """Paths are relative to the root. Every call sees the disk as it is now."""

    def __init__(self, root: Path, unmasked: bool = False) -> None:
        self.unmasked = unmasked
        try:
            self.root = Path(os.path.realpath(root.expanduser(), strict=True))
            os.scandir(self.root).close()
        except (OSError, ValueError, RuntimeError) as error:
            cause = getattr(error, "strerror", error)
            raise BadInput(f"{root}: cannot be opened as a folder ({cause}).") from None
        if is_secret_folder(self.root.as_posix()) or ".git" in self.root.parts:
            raise Refused(str(root), SECRET)
        if str(self.root) in own_files():
            raise Refused(str(root), OWN)
        self.html_is_code = is_project(self.root)
        """In a project HTML is read as it is written, and elsewhere as a browser shows it."""

    def list_folder(self, path: str = "") -> list[str]:
        """The paths of what is directly in a folder. Those of folders end in `/`."""
        access = Access(self.root)
        return [
            f"{child.name}/" if child.is_folder else child.name
            for child in access.children(self.real_folder(path, access))
            if isinstance(child, Entry)
        ]

    def files(self, path: str = "", limit: int | None = None) -> list[str]:
        """The paths of the files at any depth, as for a completer. It opens none of them."""
        access = Access(self.root)
        found = access.walk(self.real_folder(path, access))
        return list(islice((each.name for each in found if isinstance(each, Entry)), limit))

    def read(self, path: str) -> Document:
        entry = Access(self.root).entry(path)
        if entry.is_folder:
            raise Refused(path, "is a folder. List it instead")
        return self.load(entry)

    def load(
        self, entry: Entry, limit: int | None = None, converter: Converter | None = None
    ) -> Document:
        """Read a file that `Access` has allowed, with its secrets masked."""
        data = read_regular_file(self.root / entry.real_name, entry.name, limit, entry.status)
        html = False if self.html_is_code else None
        document = load_bytes(data, entry.name, html=html, converter=converter)
        if holds_private_key(document.text):
            raise Refused(entry.name, "holds a private key")
        return document if self.unmasked else masked_document(document)

    def instructions(self) -> Document | None:
        """The folder's AGENTS.md, if it has one that is neither ignored nor a link to outside."""
        try:
            entry = Access(self.root).entry(INSTRUCTIONS_FILE)
        except Refused:
            return None
        return None if entry.is_folder else self.load(entry, limits.SETTINGS_BYTES)

    def real_folder(self, path: str, access: Access | None = None) -> str:
        """The relative path of an allowed folder, with links followed."""
        entry = (access or Access(self.root)).entry(path)
        if not entry.is_folder:
            raise Refused(path, "is a file, not a folder")
        return entry.real_name
