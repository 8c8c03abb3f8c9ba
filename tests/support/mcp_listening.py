"""Runs the varied MCP server once for many tests, as each start takes a second."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager

from tests.support.paths import VARIED_SERVER


@contextmanager
def listening(transport, names=()):
    """Gives the lines of a table that reach it. `names` are those of further tools."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, VARIED_SERVER, transport, str(listener.fileno())]
        env = os.environ | {"NAMES": " ".join(names)}
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        url += "sse" if transport == "sse" else "mcp"
        with subprocess.Popen(command, pass_fds=[listener.fileno()], env=env) as process:
            try:
                yield f"url = '{url}'\ntransport = '{transport}'\n"
            finally:
                process.kill()
