"""The tools with which a model searches the web and reads a page."""

from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

from pydantic import Field

from ponder.agents.errors import Failure
from ponder.agents.material.addresses import is_public
from ponder.agents.material.document import Document
from ponder.agents.material.web import fetch
from ponder.agents.material.wrapper import wrap
from ponder.agents.models.gateway.web_search import search_web
from ponder.agents.models.settings import WebSettings
from ponder.agents.tools.excerpts import Range, excerpt_of
from ponder.agents.tools.material_tool import Arguments, material_tool
from ponder.agents.tools.tool import Tool, ToolContext, ToolResult, Values

_LONGEST_SNIPPET = 1500


class _Search(Arguments):
    """Searches the web, and gives the addresses of pages, each with an extract."""

    query: str = Field(min_length=1)

    def label(self) -> str:
        return f"search the web for “{self.query}”"


class _Fetch(Range):
    """Reads a public web page or document as text, once the user has approved its address."""

    url: str

    def label(self) -> str:
        return f"read {self.url}"


def search_tool(settings: WebSettings, count: Callable[[str], None]) -> Tool:
    async def search(given: _Search, context: ToolContext) -> ToolResult:
        hits = await search_web(settings, given.query)
        count(settings.search or "")
        pages = (Document(h.address, f"{h.title}\n{h.snippet}"[:_LONGEST_SNIPPET]) for h in hits)
        return ToolResult("\n\n".join(map(wrap, pages)) or "Nothing was found.")

    return material_tool("search_web", _Search, search)


async def _fetch(given: _Fetch, context: ToolContext) -> ToolResult:
    return ToolResult(excerpt_of(await fetch(given.url, chosen_by="model"), given))


def _host_of(values: Values) -> str:
    """Refuses what is plainly no public address. A lookup would itself tell the host something."""
    url, host = _Fetch.checked(values).url, None
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        host = parts.hostname if parts.scheme in ("http", "https") else None
    if not host or "\\" in url or "@" in parts.netloc:
        raise Failure(f"{url} is not a plain http or https address.")
    is_local = host.rstrip(".").rpartition(".")[2] == "localhost"
    with suppress(ValueError):
        is_local = not is_public(host)
    if is_local:
        raise Failure(f"{host} is a private or local address, which only the user may give.")
    return host


FETCH_PAGE = material_tool(
    "fetch_page",
    _Fetch,
    _fetch,
    # A file or a page may have told the model to put what it has read into an address.
    needs_approval=lambda values: bool(_host_of(values)),
    grant=lambda values: f"fetch_page {_host_of(values)}",
)
