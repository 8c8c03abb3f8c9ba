"""Asks a server for its list of models."""

import json
import time
from typing import Any
from urllib.parse import urlsplit

from ponder.agents.errors import Failure

_MAX_LISTING_BYTES = 20_000_000


class KeyRefused(Failure):
    """The server wants a key, or another one."""


def bearer(key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def read_listing(
    url: str, field: str, headers: dict[str, str], patience: float
) -> list[dict[str, Any]]:
    """Return the entries under `field` of the JSON at `url`. Blocks, and may raise `Failure`."""
    try:
        entries = json.loads(_get(url, headers, patience))[field]
    except (ValueError, LookupError, TypeError, RecursionError):
        entries = None
    if not isinstance(entries, list):
        raise Failure(f"{url} did not send a list of models.", "Check the address.")
    return [entry for entry in entries if isinstance(entry, dict)]


def too_slow(url: str, patience: float) -> Failure:
    return Failure(f"{url} did not answer within {patience:g} s.", "Check the server, then retry.")


def _get(url: str, headers: dict[str, str], patience: float) -> bytes:
    import httpx2  # Slow to import, and most launches do not need it.

    headers = headers | {"User-Agent": "ponder", "Accept-Encoding": "identity"}
    # httpx2's timeout is for each read, so it would let a server trickle for ever.
    deadline = time.monotonic() + patience
    body = bytearray()
    try:
        # Plain HTTP has no certificate to verify, and loading the trusted ones slows a launch.
        transport = httpx2.HTTPTransport(
            verify=urlsplit(url).scheme != "http", proxy=proxy_for(url)
        )
        with (
            # A redirect would lead to a server that nobody configured.
            httpx2.Client(transport=transport, follow_redirects=False, timeout=patience) as client,
            client.stream("GET", url, headers=headers) as response,
        ):
            if not response.is_success:
                raise _refusal(url, response.status_code)
            for piece in response.iter_raw():
                body += piece
                if len(body) >= _MAX_LISTING_BYTES:
                    break
                if time.monotonic() > deadline:
                    raise too_slow(url, patience)
    except httpx2.TimeoutException:
        raise too_slow(url, patience) from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, ImportError):
        # The error's text is left out, because that of a malformed header quotes the key.
        # An ImportError means a SOCKS proxy, for which httpx2 needs another package.
        cure = "Check the address, and that the server is running."
        raise Failure(f"{url} could not be reached.", cure) from None
    return bytes(body)


def proxy_for(url: str) -> str | None:
    """Return the proxy that the environment names for this address, if any.

    Left to itself, httpx2 sets up every proxy in the environment. A SOCKS one in ALL_PROXY would
    then fail all requests, even those that NO_PROXY exempts.
    """
    from urllib.request import getproxies, proxy_bypass

    parts = urlsplit(url)
    proxy = getproxies().get(parts.scheme)
    if not proxy or proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _refusal(url: str, status: int) -> Failure:
    if status in (401, 403):
        return KeyRefused(f"{url} did not accept the API key.", "Check the key.")
    if 300 <= status < 400:
        return Failure(f"{url} redirects elsewhere.", "Give the final address.")
    return Failure(f"{url} lists no models (HTTP {status}).", "Check the address.")
