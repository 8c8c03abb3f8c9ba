"""The tools with which a model lists, searches and reads the user's folder and long attachments."""

import time
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatch
from functools import cached_property, partial
from threading import Event
from typing import Any

from pydantic import Field

from ponder.agents.child_process import Cancelled
from ponder.agents.errors import BadInput
from ponder.agents.files.contents import NotText
from ponder.agents.material.access import Access, Entry
from ponder.agents.material.converter import Converter, in_a_thread
from ponder.agents.material.document import Document
from ponder.agents.material.grep import Grep, matched_line
from ponder.agents.material.index import FolderIndex, Unread
from ponder.agents.material.ranking import search_documents
from ponder.agents.material.tables.reading import tables_in
from ponder.agents.material.tables.table import is_large, outline_of
from ponder.agents.material.wrapper import safe_name, wrap, wrap_whole
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import listed, plural
from ponder.agents.tools.excerpts import Range, excerpt_of
from ponder.agents.tools.material_tool import Arguments, material_tool
from ponder.agents.tools.tool import Tool, ToolContext, ToolResult

SEARCH, READ = "search_files", "read_file"
_MOST_NAMES = 300
_MOST_MATCHES = 200
_MOST_MATCHED_CHARACTERS = 45_000
_SECONDS_BETWEEN_RECHECKS = 5


class _List(Arguments):
    """Lists what is in one of the user's folders."""

    path: str = Field("", description="relative to the top folder, which is the default")
    depth: int = Field(1, ge=1, description="more than 1 gives a tree of so many levels")

    def label(self) -> str:
        return f"list {self.path or 'the folder'}"


class _Search(Arguments):
    """Searches the user's files by keywords, and gives the best passages with their places."""

    query: str = Field(min_length=1, description="words that the passage would hold")
    path: str = Field("", description="a folder to search within")
    passages: int = Field(6, ge=1, le=20)

    def label(self) -> str:
        return f"search “{self.query}”" + (self.path and f" in {self.path}")


class _Grep(Arguments):
    """Gives every line of the user's files that matches a pattern, with its file and number."""

    pattern: str = Field(
        min_length=1, max_length=1000, description="a regular expression; (?i) ignores case"
    )
    path: str = Field("", description="a file or folder to look in")
    glob: str = Field("*", description="which files, such as *.py")
    skip: int = Field(0, ge=0, description="how many matches to skip")

    def label(self) -> str:
        return f"grep “{self.pattern}”" + (self.path and f" in {self.path}")


class _Read(Range):
    """Reads one of the user's files: text, code or a document such as a PDF.

    The number before each line, as in 12│, is not part of the file.
    """

    path: str

    def label(self) -> str:
        is_a_part = self.last or self.first > 1
        return f"read {self.path}" + (f" {self.first}-{self.last or ''}" if is_a_part else "")


class FileTools:
    """One turn's. Their blocking work runs in a thread, and ends when the call is stopped."""

    def __init__(self, index: FolderIndex | None, attached: Sequence[Document]) -> None:
        self._index = index
        self._folder = index.folder if index else None
        self._attached = {document.source: document for document in attached}
        self._checked_at = float("-inf")

    def search_tool(self, earlier: str = "") -> Tool:
        """For a query that is the user's own words, give what was said `earlier`."""
        return _tool(SEARCH, _Search, partial(self._search, earlier))

    @cached_property
    def read_tool(self) -> Tool:
        return _tool(READ, _Read, self._read)

    @cached_property
    def tools(self) -> list[Tool]:
        tools = [self.search_tool(), self.read_tool, _tool("grep_files", _Grep, self._grep)]
        return [*tools, _tool("list_files", _List, self._list)] if self._folder else tools

    def documents(
        self, path: str, unread: list[str], cancel: Event, glob: str = "*"
    ) -> Iterator[Document]:
        """A file, those below a folder, or with no path all. `unread` is told of any problem."""
        if path in self._attached or (path and self._folder is None):
            yield self._document(path)
            return
        if not path:
            yield from (each for name, each in self._attached.items() if _fits(name, glob))
        if self._folder is None:
            return
        access = Access(self._folder.root)
        if not (top := access.entry(path)).is_folder:
            yield self._folder.load(top)
            return
        with Converter(cancel) as converter:
            for found in access.walk(top.real_name):
                if cancel.is_set():
                    raise Cancelled
                if not _fits(found.name, glob) or (not path and found.name in self._attached):
                    continue
                try:
                    if isinstance(found, Entry):
                        yield self._folder.load(found, converter=converter)
                    elif found.is_unreadable:
                        unread.append(str(found))
                except NotText:
                    continue
                except BadInput as error:
                    unread.append(str(error))

    def _list(self, given: _List, context: ToolContext, cancel: Event) -> str:
        assert self._folder is not None
        top = self._folder.list_folder(given.path)
        inside: dict[str, list[str]] = {}
        level, count, remark = top, len(top), []
        for depth in range(1, given.depth):
            below = {name: self._folder.list_folder(name) for name in level if name.endswith("/")}
            if not (level := [name for names in below.values() for name in names]):
                break
            if (count := count + len(level)) > _MOST_NAMES:
                remark = [f"(Only {plural(depth, 'level')} fit. List a folder to see more.)"]
                break
            inside |= below
        if len(top) > _MOST_NAMES:
            remark = [f"({len(top) - _MOST_NAMES:,} more)"]
        return "\n".join([*_tree(top[:_MOST_NAMES], inside), *remark]) or "The folder is empty."

    def _search(self, earlier: str, given: _Search, context: ToolContext, cancel: Event) -> str:
        unread: list[Unread] = []
        named = self._attached.get(given.path)
        attached = [named] if named else self._attached.values()
        found = search_documents(attached, given.query, given.passages, earlier)
        if self._index is not None and not named:
            found += self._search_folder(self._index, earlier, given, context, cancel)
            unread = self._index.unread(given.path)
        passages = "\n\n".join(map(wrap, found)) or "Nothing matches. Try other words."
        # Most folders hold pictures or programs, which matter only if nothing else has the answer.
        problems = [each.problem for each in unread if not (each.is_binary and found)]
        return passages + remark_on_unread("Not searched", problems, context.notice)

    def _search_folder(
        self, index: FolderIndex, earlier: str, given: _Search, context: ToolContext, cancel: Event
    ) -> list[Document]:
        def progress(done: int, total: int) -> None:
            if done % 100 == 0 and total > 100:
                context.progress(f"indexing, {done:,} of {total:,} files")

        recheck = time.monotonic() - self._checked_at > _SECONDS_BETWEEN_RECHECKS
        found = index.search(
            given.query,
            given.passages,
            earlier=earlier,
            under=given.path,
            recheck=recheck,
            progress=progress,
            cancel=cancel,
        )
        self._checked_at = time.monotonic() if recheck else self._checked_at
        return found

    def _grep(self, given: _Grep, context: ToolContext, cancel: Event) -> str:
        grep, unread = Grep(given.pattern), list[str]()
        lines: list[str] = []
        count = size = 0
        for document in self.documents(given.path, unread, cancel, given.glob):
            for offset in grep.offsets(document):
                is_full = len(lines) == _MOST_MATCHES or size > _MOST_MATCHED_CHARACTERS
                if (count := count + 1) > given.skip and not is_full:
                    lines.append(matched_line(document, offset))
                    size += len(lines[-1])
        said = f"{plural(count, 'matching line')} in all."
        if (end := given.skip + len(lines)) < count:
            said += f" Go on with skip = {end}."
        if lines:
            said += "\n" + wrap_whole(Document("matches", "\n".join(lines)))
        return said + remark_on_unread("Not searched", unread, context.notice)

    def _read(self, given: _Read, context: ToolContext, cancel: Event) -> str:
        wants_all = dict(given) == dict(_Read(path=given.path)) and given.path not in self._attached
        if wants_all and self._folder and is_large(tables := tables_in(self._folder, given.path)):
            outline = wrap_whole(Document(given.path, outline_of(tables)))
            return f"{outline}\n(To read the rows themselves, give first and last.)"
        return excerpt_of(self._document(given.path), given, is_numbered=True)

    def _document(self, path: str) -> Document:
        if path in self._attached:
            return self._attached[path]
        if self._folder is None:
            raise BadInput(f"{path}: is not among the attached files.")
        return self._folder.read(path)


def _tool(
    name: str, arguments: type[Arguments], work: Callable[[Any, ToolContext, Event], str]
) -> Tool:
    async def run(given: Arguments, context: ToolContext) -> ToolResult:
        return ToolResult(await in_a_thread(partial(work, given, context)))

    return material_tool(name, arguments, run, masks_for_itself=True)


def _fits(name: str, glob: str) -> bool:
    """As `*` crosses folders, `**/` adds nothing."""
    glob = glob.replace("**/", "*")
    return fnmatch(name, glob) or fnmatch(name, f"*/{glob}")


def _tree(names: Sequence[str], inside: dict[str, list[str]], indent: str = "") -> Iterator[str]:
    for name in names:
        yield indent + safe_name(name[name.rfind("/", 0, -1) + 1 :] if indent else name)
        # Each folder is opened once, as a link may lead back to one above it.
        yield from _tree(inside.pop(name, ()), inside, f"{indent}  ")


def remark_on_unread(lead: str, problems: Sequence[str], notice: Callable[[str], object]) -> str:
    """Tells the user, and returns what the model is told."""
    if not problems:
        return ""
    causes = [one_line(problem).partition(". ")[0].rstrip(".") for problem in problems]
    notice(remark := f"{lead}: {listed(causes, separator='; ')}.")
    return f"\n\n({safe_name(remark)})"
