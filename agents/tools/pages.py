"""The tool with which a model that sees looks at a page of a PDF."""

from collections.abc import Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path
from threading import Event

from pydantic import Field

from ponder.agents.errors import BadInput
from ponder.agents.material.access import Access
from ponder.agents.material.converter import Converter, in_a_thread
from ponder.agents.material.document import Document
from ponder.agents.material.folder import Folder
from ponder.agents.material.loading import read_regular_file
from ponder.agents.material.masking import masks_in
from ponder.agents.material.wrapper import safe_name
from ponder.agents.tools.material_tool import Arguments, material_tool
from ponder.agents.tools.tool import ResultWithImages, Tool, ToolContext


class _View(Arguments):
    """Shows a page of a PDF as an image. Use it for scans, charts and pictures."""

    path: str
    page: int = Field(ge=1)

    def label(self) -> str:
        return f"view {self.path} page {self.page}"


def page_tools(folder: Folder | None, attached: Sequence[Document]) -> list[Tool]:
    """None, unless there may be a PDF to show."""
    pdfs = {each.source: each for each in attached if each.digest}

    async def view(given: _View, context: ToolContext) -> ResultWithImages:
        image = await in_a_thread(partial(_image, given, pdfs.get(given.path), folder))
        return ResultWithImages(f"Page {given.page} of {safe_name(given.path)}.", images=(image,))

    return [material_tool("view_page", _View, view)] if folder or pdfs else []


def _image(given: _View, document: Document | None, folder: Folder | None, cancel: Event) -> str:
    """A session keeps only a PDF's text, so the page comes from the file, if that is unchanged."""
    name, path = given.path, Path(given.path).expanduser()
    with Converter(cancel) as converter:
        if document is None and folder is not None:
            entry = Access(folder.root).entry(name)
            document, path = folder.load(entry, converter=converter), folder.root / entry.real_name
        if document is None or not document.digest:
            raise BadInput(f"{name}: is not one of the user's PDF files.")
        if masks_in(document.excerpt(given.page, given.page).text):
            raise BadInput(f"{name}: has a secret on that page, which an image would show.")
        data = read_regular_file(path, name)
        if sha256(data).hexdigest() != document.digest:
            raise BadInput(f"{name}: has changed since it was read. Attach it again.")
        return converter.page_image(data, given.page, name)
