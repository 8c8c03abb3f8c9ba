"""Fetches a web page or a document, within limits on size, time and redirects.

An address that a model chose must be public at every hop. Its host is looked up once, and the
request goes to the IP address that was checked, with the name only in `Host` and in TLS. A proxy is
also given that IP address, so it cannot look the name up and get another answer.
"""

import asyncio
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Literal

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.files.contents import check_size
from ponder.agents.material import addresses
from ponder.agents.material.converter import Converter, in_a_thread
from ponder.agents.material.document import Document
from ponder.agents.material.loading import load_bytes
from ponder.agents.text.clean import well_formed

if TYPE_CHECKING:
    import httpx2

_HEADERS = {
    "User-Agent": "ponder",
    "Accept": "text/html, application/pdf, text/*;q=0.9, */*;q=0.5",
}
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_CONNECT_SECONDS = 8


@dataclass(frozen=True)
class _Page:
    source: str
    data: bytes
    media_type: str
    charset: str | None


async def fetch(address: str, *, chosen_by: Literal["user", "model"]) -> Document:
    """The page as text. Its source is the address after redirects, without any password."""
    try:
        async with asyncio.timeout(limits.WEB_PAGE_SECONDS):
            page = await _download(address, chosen_by == "user")
    except TimeoutError:
        limit = f"{limits.WEB_PAGE_SECONDS} seconds"
        source = _source(_parse(address))
        raise BadInput(f"{source}: did not arrive within {limit}, the limit.") from None
    return await in_a_thread(partial(_to_document, page))


async def _download(address: str, from_user: bool) -> _Page:
    first = url = _parse(address)
    for _ in range(limits.REDIRECTS + 1):
        if from_user and await _may_be_local(url, first):
            targets = [url]
        elif url.userinfo:
            raise BadInput(f"{_source(url)}: only the user may give an address with a login.")
        else:
            checked = await addresses.public_addresses(url.raw_host.decode(), _source(url))
            targets = [url.copy_with(host=each) for each in checked]
        result = await _get_from_any(url, targets)
        if isinstance(result, _Page):
            return result
        url = _parse(result, url)
    raise BadInput(f"{_source(first)}: redirects more than {limits.REDIRECTS} times, the limit.")


async def _may_be_local(url: "httpx2.URL", given: "httpx2.URL") -> bool:
    """The user vouches for the host that they gave, but not for where a public site redirects."""
    if url.host == given.host:
        return True
    return not any(map(addresses.is_public, await addresses.resolve(given.raw_host.decode())))


def _parse(address: str, base: "httpx2.URL | None" = None) -> "httpx2.URL":
    import httpx2  # Slow to import, and most launches do not need it.

    try:
        url = base.join(address) if base else httpx2.URL(address.strip())
        is_valid = url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16
    except (httpx2.InvalidURL, ValueError):
        is_valid = False
    if not is_valid:
        subject = f"{_source(base)}: redirects to {address}, which" if base else f"{address}:"
        raise BadInput(f"{subject} is not a valid http or https address.")
    return url


def _source(url: "httpx2.URL") -> str:
    return str(url.copy_with(userinfo=b"", fragment=None))


async def _get_from_any(url: "httpx2.URL", targets: list["httpx2.URL"]) -> _Page | str:
    """Try each of a host's addresses until one takes the connection."""
    import httpx2

    for target in targets:
        try:
            return await _get(url, target)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            cause = str(error) or "no answer"
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, ImportError) as error:
            # An ImportError means a SOCKS proxy, for which httpx2 needs another package.
            cause = str(error) or "the connection was lost"
            break
    raise BadInput(f"{_source(url)}: could not be fetched ({cause.rstrip('.')}).")


async def _get(url: "httpx2.URL", target: "httpx2.URL") -> _Page | str:
    """One request for `url`, sent to `target`. Returns the page, or the address it redirects to."""
    import httpx2

    source, host = _source(url), url.raw_host.decode()
    proxy = addresses.proxy_for(url.scheme, host)
    # Loading certificates blocks. A client for each hop also means that no cookie is passed on.
    transport = await asyncio.to_thread(httpx2.AsyncHTTPTransport, proxy=proxy)
    timeout = httpx2.Timeout(None, connect=_CONNECT_SECONDS)
    headers = {**_HEADERS, "Host": url.netloc.decode()}
    async with (
        httpx2.AsyncClient(transport=transport, timeout=timeout, trust_env=False) as client,
        client.stream("GET", target, headers=headers, extensions={"sni_hostname": host}) as reply,
    ):
        if reply.has_redirect_location:
            return reply.headers["Location"]
        if not reply.is_success:
            status = f"{reply.status_code} {httpx2.codes.get_reason_phrase(reply.status_code)}"
            raise BadInput(f"{source}: the server answered {status.strip()}.")
        data = bytearray()
        async for chunk in reply.aiter_bytes():  # It decompresses a megabyte at a time.
            data += chunk
            check_size(len(data), source, limits.WEB_PAGE_BYTES)
        media_type = reply.headers.get("Content-Type", "").partition(";")[0].strip().lower()
        return _Page(source, bytes(data), media_type, reply.charset_encoding)


def _to_document(page: _Page, cancel: Event) -> Document:
    data, is_html = page.data, page.media_type in _HTML_TYPES
    if page.charset and (is_html or page.media_type.startswith("text/")):
        try:
            data = well_formed(data.decode(page.charset, "replace")).encode()
        except (LookupError, ValueError):
            raise BadInput(f"{page.source}: is in an unknown encoding, {page.charset}.") from None
    with Converter(cancel) as converter:
        html = is_html if page.media_type else None
        return load_bytes(data, page.source, html=html, converter=converter)
