"""The tools with which a model searches the web and reads a page."""

from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

from pydantic import BaseModel, Field

from ponder.agents.errors import BadInput, Failure
from ponder.agents.material.addresses import is_public
from ponder.agents.material.document import Document
from ponder.agents.material.web import fetch
from ponder.agents.material.wrapper import wrap
from ponder.agents.models.gateway.web_search import search_web
from ponder.agents.models.settings import WebSettings
from ponder.agents.tools.arguments import checked, spec_of
from ponder.agents.tools.excerpts import Range, excerpt_of
from ponder.agents.tools.tool import MATERIAL, Tool, ToolContext, ToolResult, Values

_LONGEST_SNIPPET = 1500


class _Search(BaseModel):
    """Searches the web, and gives the addresses of pages, each with an extract."""

    query: str = Field(min_length=1)


class _Fetch(Range):
    """Reads a public web page or document as text, once the user has approved its address."""

    url: str


def search_tool(settings: WebSettings, count: Callable[[str], None]) -> Tool:
    async def run(values: Values, context: ToolContext) -> ToolResult:
        hits = await search_web(settings, checked(_Search, values).query)
        count(settings.search or "")
        pages = (Document(h.address, f"{h.title}\n{h.snippet}"[:_LONGEST_SNIPPET]) for h in hits)
        return ToolResult("\n\n".join(map(wrap, pages)) or "Nothing was found.")

    return Tool(
        spec_of("search_web", _Search),
        run,
        reads_only=True,
        source=MATERIAL,
        label=lambda values: f"search the web for “{values.get('query', '')}”",
    )


async def _fetch(values: Values, context: ToolContext) -> ToolResult:
    given = checked(_Fetch, values)
    try:
        return ToolResult(excerpt_of(await fetch(given.url, chosen_by="model"), given))
    except BadInput as error:
        raise Failure(str(error)) from None


def _host_of(values: Values) -> str:
    """Refuses what is plainly no public address. A lookup would itself tell the host something."""
    url, host = checked(_Fetch, values).url, None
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


FETCH_PAGE = Tool(
    spec_of("fetch_page", _Fetch),
    _fetch,
    reads_only=True,
    # A file or a page may have told the model to put what it has read into an address.
    needs_approval=lambda values: bool(_host_of(values)),
    grant=lambda values: f"fetch_page {_host_of(values)}",
    source=MATERIAL,
    label=lambda values: f"read {values.get('url', '')}",
)
