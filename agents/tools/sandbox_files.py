"""What a program finds when it opens a file: the attachments, and what the folder allows."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from ponder.agents.errors import BadInput, suggest
from ponder.agents.material.access import Access
from ponder.agents.material.document import Document
from ponder.agents.material.folder import Folder
from ponder.agents.material.tables.reading import is_workbook, tables_in
from ponder.agents.material.tables.table import Table
from ponder.agents.text.format import listed

Attached = Mapping[str, tuple[Document, Sequence[Table]]]


class SandboxFiles:
    """Answers one program's calls to the system. No folder is mounted, so every read is checked."""

    def __init__(self, attached: Attached, folder: Folder | None) -> None:
        self._attached = {name.lstrip("/"): each for name, each in attached.items()}
        self._folder = folder
        self.tables_read: dict[str, Table] = {}

    def __call__(self, *, name: str, args: tuple[Any, ...], **others: Any) -> Any:
        from pydantic_monty import NOT_HANDLED

        if not name.startswith(("open", "Path.")):
            return NOT_HANDLED
        return asyncio.to_thread(self._answer, name, *args)

    def _answer(self, call: str, target: Any, mode: Any = "", *others: Any) -> Any:
        from pydantic_monty import MontyFileHandle
        from pydantic_monty.os_access import ScanEntry, path_from_arg

        path = str(whole := path_from_arg(target)).lstrip("/")
        try:
            match call:
                case "open" if not set(mode) & set("wax+"):
                    if not self._is_file(path):
                        self._read(path)  # It raises the reason.
                    return MontyFileHandle(str(whole), mode)
                case "Path.read_text":
                    return self._read(path)
                case "Path.read_bytes":
                    return self._document(path).text.encode()
                case "Path.is_file":
                    return self._is_file(path)
                case "Path.is_dir" | "Path.exists":
                    is_file = self._is_file(path)
                    return call == "Path.exists" if is_file else bool(self._below(path))
                case "Path.is_symlink":
                    return False
                case "Path.resolve" | "Path.absolute":
                    return str(whole)
                case "Path.iterdir":
                    return sorted({whole / name.parts[0] for name in self._below(path)})
                case "Path.scan":
                    files = set(self._below(path))
                    folders = {folder for name in files for folder in name.parents}
                    return [
                        ScanEntry("/".join(name.parts), name in folders, name in files, False)
                        for name in sorted(files | folders)
                    ]
        except BadInput as error:
            raise FileNotFoundError(str(error)) from None
        raise PermissionError("The files can only be listed and read.")

    def _below(self, path: str) -> list[PurePosixPath]:
        names = list(self._attached)
        with suppress(BadInput):
            names += self._folder.files(path) if self._folder else []
        paths = map(PurePosixPath, names)
        return [each.relative_to(path) for each in paths if PurePosixPath(path) in each.parents]

    def _is_file(self, path: str) -> bool:
        with suppress(BadInput):
            if self._folder and not Access(self._folder.root).entry(path).is_folder:
                return True
        return bool(self._attachment(path))

    def _attachment(self, path: str) -> tuple[Document, Sequence[Table]] | None:
        """One from elsewhere has a long path, of which its name alone will do."""
        names = (name for name in self._attached if name.endswith(f"/{path}") and not self._folder)
        return self._attached.get(path) or self._attached.get(next(names, ""))

    def _document(self, path: str) -> Document:
        if attachment := self._attachment(path):
            return attachment[0]
        if self._folder is None:
            raise BadInput(f"{path}: is not attached. {suggest(path, self._attached)}")
        return self._folder.read(path)

    def _read(self, path: str) -> str:
        book, _, sheet = path.rpartition("/")
        file, sheet = (book, sheet) if is_workbook(book) else (path, "")
        if attachment := self._attachment(file):
            tables = attachment[1]
        else:
            tables = tables_in(self._folder, file) if self._folder else []
        if not tables:
            return self._document(file).text
        names = [each.path.rpartition("/")[2] for each in tables]
        if sheet and sheet not in names:
            raise BadInput(f"{file}: has no sheet {sheet}. {suggest(sheet, names)}")
        table = tables[names.index(sheet) if sheet else 0]
        if len(tables) > 1 and not sheet:
            others = f"The workbook's name gives only this sheet, and not {listed(names[1:], 20)}."
            table = replace(table, notes=[*table.notes, others])
        self.tables_read[table.path] = table
        return table.text
