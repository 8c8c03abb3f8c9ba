"""What it means, and what is said, when an MCP server lets a request down."""

import re

from ponder.agents.tools.mcp.connection import Connection, sdk
from ponder.agents.tools.mcp.settings import McpSettings


def is_broken(connection: Connection, error: Exception) -> bool:
    """An error in a reply concerns that request alone, and the server keeps what it holds."""
    is_silent = isinstance(error, TimeoutError | sdk().ConnectionClosedError)
    return is_silent or connection.is_retired or connection.refusal is not None


def explain(name: str, settings: McpSettings, connection: Connection, error: Exception) -> str:
    server, response = f"The MCP server {name}", connection.refusal
    if not is_broken(connection, error):
        return f"{server} answered with an error ({connection.plain(error)})."
    if isinstance(error, TimeoutError) and not connection.was_denied:
        return f"{server} did not answer within {settings.timeout:g} s."
    if response is None:
        return (
            f"{server} failed ({'; '.join([connection.plain(error), *connection.last_words()])})."
        )
    status = f"HTTP {response.status_code} {response.reason_phrase}".strip()
    if not connection.was_denied:
        return f"{server} failed with {status} ({connection.plain(error)})."
    challenge = response.headers.get("www-authenticate", "")
    reasons = re.findall(r'\b(?:error|error_description|scope)="[^"]*"', challenge)
    reason = f" ({connection.plain(', '.join(reasons))})" if reasons else ""
    return f"{server} answered {status}{reason}. {_cure(name, settings, response.status_code)}"


def _cure(name: str, settings: McpSettings, status: int) -> str:
    if not (settings.api_key_env or settings.headers):
        return f"Give it a token with api_key_env in [mcp.{name}]. ponder has no OAuth sign-in."
    place = settings.api_key_env or f"the headers of [mcp.{name}]"
    return f"Check that the key in {place} is {'valid' if status == 401 else 'allowed to do this'}."
