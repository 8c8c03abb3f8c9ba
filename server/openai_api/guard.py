"""Who may call: the key, and what keeps a web page out."""

import ipaddress
import os
import secrets
from pathlib import Path
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Match
from starlette.types import Receive, Scope, Send

from ponder.agents.errors import BadInput
from ponder.agents.files.paths import data_folder
from ponder.server.openai_api.errors import ApiError

KEY_VARIABLE = "PONDER_SERVE_KEY"
HEALTH = "/health"


def key_file() -> Path:
    return data_folder() / "serve.key"


def given_key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise BadInput(f"{KEY_VARIABLE} holds a character that no client can send.")
    return key


def kept_key() -> str:
    """The key in `key_file`, which is made on first use."""
    path = key_file()
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    path.touch(0o600)
    path.chmod(0o600)
    if not (key := path.read_text().strip()):
        path.write_text((key := f"ponder-{secrets.token_urlsafe(32)}") + "\n")
    return key


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    def __init__(self, app: Starlette, key: str, is_on_loopback: bool) -> None:
        self._app = app
        self._key = key.encode()
        self._is_on_loopback = is_on_loopback
        # An editor that is built on a browser sends an origin too, with a scheme of its own.
        self._for_editors = CORSMiddleware(
            self._with_the_key, ["*"], allow_methods=["*"], allow_headers=["*"]
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._as_a_page(Headers(scope=scope))
        await (refusal.response() if refusal else self._for_editors)(scope, receive, send)

    def _as_a_page(self, headers: Headers) -> ApiError | None:
        if headers.get("origin", "").lower().startswith(("http:", "https:", "null")):
            return ApiError(403, "from_a_web_page", "A web page cannot call ponder.")
        if self._is_on_loopback and not _names_this_machine(headers.get("host", "localhost")):
            return ApiError(403, "unknown_host", "This server answers only as localhost.")
        return None

    async def _with_the_key(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A route that is missing needs none, so that its client is not sent to look for one."""
        scheme, _, key = Headers(scope=scope).get("authorization", "").partition(" ")
        is_right = scheme.lower() == "bearer" and secrets.compare_digest(
            key.strip().encode(), self._key
        )
        is_served = (route.matches(scope)[0] == Match.FULL for route in self._app.routes)
        if is_right or scope["path"] == HEALTH or not any(is_served):
            await self._app(scope, receive, send)
            return
        message = "Send this server's key as `Authorization: Bearer KEY`."
        refusal = ApiError(401, "invalid_api_key", message, headers={"www-authenticate": "Bearer"})
        await refusal.response()(scope, receive, send)


def _names_this_machine(host: str) -> bool:
    """A page can point its own name at the loopback address, but it cannot hide that name."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return False
    return is_loopback(name) or name == "host.docker.internal"
