"""A real MCP server. With a port as its argument it speaks HTTP, and otherwise stdio."""

import os
import sys
import threading
from pathlib import Path

from mcp.server import MCPServer

server = MCPServer("notes")


@server.tool()
def write(text: str) -> str:
    """Adds a note."""
    with Path("notes.txt").open("a") as notes:
        print(text, file=notes)
    return f"Wrote {text}"


@server.tool()
def pid() -> int:
    return os.getpid()


@server.tool()
def fail() -> str:
    raise ValueError("no luck")


@server.tool()
def hang() -> str:
    Path("hanging").touch()
    threading.Event().wait()


@server.tool()
def die() -> str:
    print("out of cheese", file=sys.stderr, flush=True)
    os._exit(1)


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run("stdio")
