"""The tools with which a model lists, searches and reads the user's folder and long attachments."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from threading import Event
from typing import Any

from pydantic import BaseModel, Field

from ponder.agents.errors import BadInput, Failure
from ponder.agents.material.converter import in_a_thread
from ponder.agents.material.document import Document
from ponder.agents.material.index import FolderIndex, Unread
from ponder.agents.material.ranking import search_documents
from ponder.agents.material.wrapper import safe_name, wrap
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import listed
from ponder.agents.tools.arguments import checked, spec_of
from ponder.agents.tools.tool import MATERIAL, Tool, ToolContext, ToolResult, Values

SEARCH = "search_files"
_MOST_NAMES = 300
_READ_CHARACTERS = 24_000
_SECONDS_BETWEEN_RECHECKS = 5


class _List(BaseModel):
    """Lists what is directly in one of the user's folders."""

    path: str = Field("", description="relative to the top folder, which is the default")


class _Search(BaseModel):
    """Searches the user's files by keywords, and gives the best passages with their places."""

    query: str = Field(min_length=1, description="words that the passage would hold")
    path: str = Field("", description="a folder to search within")
    passages: int = Field(6, ge=1, le=20)


class _Read(BaseModel):
    """Reads one of the user's files: text, code, PDF, Word, PowerPoint or Excel."""

    path: str
    first: int = Field(1, description="the first line, or for a document the first page")
    last: int = Field(0, description="the last line or page")


class FileTools:
    """One turn's. Their blocking work runs in a thread, and ends when the call is stopped."""

    def __init__(self, index: FolderIndex | None, attached: Sequence[Document]) -> None:
        self._index = index
        self._folder = index.folder if index else None
        self._attached = {document.source: document for document in attached}
        self._checked_at = float("-inf")

    @property
    def tools(self) -> list[Tool]:
        tools = [
            self._tool(SEARCH, _Search, self._search, _search_label),
            self._tool("read_file", _Read, self._read, _read_label),
            self._tool("list_files", _List, self._list, _list_label),
        ]
        return tools if self._folder else tools[:2]

    def _tool(
        self,
        name: str,
        arguments: type[BaseModel],
        work: Callable[[Any, ToolContext, Event], str],
        label: Callable[[Values], str],
    ) -> Tool:
        async def run(values: Values, context: ToolContext) -> ToolResult:
            given = checked(arguments, values)
            try:
                return ToolResult(await in_a_thread(partial(work, given, context)))
            except BadInput as error:
                raise Failure(str(error)) from None

        spec = spec_of(name, arguments)
        return Tool(spec, run, True, masks_for_itself=True, source=MATERIAL, label=label)

    def _list(self, given: _List, context: ToolContext, cancel: Event) -> str:
        assert self._folder is not None
        names = self._folder.list_folder(given.path)
        more = [f"({len(names) - _MOST_NAMES:,} more)"] * (len(names) > _MOST_NAMES)
        return "\n".join([*map(safe_name, names[:_MOST_NAMES]), *more]) or "The folder is empty."

    def _search(self, given: _Search, context: ToolContext, cancel: Event) -> str:
        unread: list[Unread] = []
        if given.path in self._attached:
            found = search_documents([self._attached[given.path]], given.query, given.passages)
        else:
            found = search_documents(self._attached.values(), given.query, given.passages)
            if self._index is not None:
                found += self._search_folder(self._index, given, context, cancel)
                unread = self._index.unread(given.path)
        passages = "\n\n".join(map(wrap, found)) or "Nothing matches. Try other words."
        # Most folders hold pictures or programs, which matter only if nothing else has the answer.
        if not (problems := [each.problem for each in unread if not (each.is_binary and found)]):
            return passages
        context.notice(remark := _not_searched(problems))
        return f"{passages}\n\n({safe_name(remark)})"

    def _search_folder(
        self, index: FolderIndex, given: _Search, context: ToolContext, cancel: Event
    ) -> list[Document]:
        def progress(done: int, total: int) -> None:
            if done % 100 == 0 and total > 100:
                context.progress(f"indexing, {done:,} of {total:,} files")

        recheck = time.monotonic() - self._checked_at > _SECONDS_BETWEEN_RECHECKS
        found = index.search(
            given.query,
            given.passages,
            under=given.path,
            recheck=recheck,
            progress=progress,
            cancel=cancel,
        )
        self._checked_at = time.monotonic() if recheck else self._checked_at
        return found

    def _read(self, given: _Read, context: ToolContext, cancel: Event) -> str:
        if (document := self._attached.get(given.path)) is None:
            if self._folder is None:
                raise BadInput(f"{given.path}: is not among the attached files.")
            document = self._folder.read(given.path)
        return first_part(document, max(given.first, 1), max(given.last, 0) or None)


def _not_searched(problems: Sequence[str]) -> str:
    causes = [one_line(problem).partition(". ")[0].rstrip(".") for problem in problems]
    return f"Not searched: {listed(causes, separator='; ')}."


def first_part(document: Document, first: int = 1, last: int | None = None) -> str:
    """As much of that range as one result holds, and where to go on."""
    wanted = document.excerpt(first, last)
    if len(wanted.text) <= _READ_CHARACTERS:
        return wrap(wanted)
    end = wanted.number_at(_READ_CHARACTERS)
    # A single line or page may be longer than a result.
    part = wanted.excerpt(first, end - 1) if end > first else wanted.slice(0, _READ_CHARACTERS)
    unit = document.unit
    return f"{wrap(part)}\n(It has {document.last:,} {unit}s. Go on with first = {part.last + 1}.)"


def _search_label(values: Values) -> str:
    within = f" in {values['path']}" if values.get("path") else ""
    return f"search “{values.get('query', '')}”{within}"


def _read_label(values: Values) -> str:
    first, last = values.get("first") or 1, values.get("last") or ""
    return f"read {values.get('path', '')}" + (f" {first}-{last}" if last or first != 1 else "")


def _list_label(values: Values) -> str:
    return f"list {values.get('path') or 'the folder'}"
