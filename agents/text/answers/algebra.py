"""Asks math-verify whether two formulas are equal, in a child process.

There, sympy takes no memory from ponder and holds up no event loop, and a formula such as
9^9^9^9 can be given up on. The child starts on first use, and ends when ponder does.
"""

import atexit
from threading import Lock

from ponder.agents.child_process import ChildProcess

_SECONDS = 30
"""math-verify gives up by itself well before. This also covers loading it on a busy machine."""

_CHILD = ChildProcess("ponder.agents.text.answers.algebra_child:are_equal")
_LOCK = Lock()
atexit.register(_CHILD.close)


def same_by_algebra(key: str, answer: str) -> bool | None:
    """Return None if a formula cannot be read or takes too long. This blocks: use a thread."""
    try:
        with _LOCK:
            same: bool | None = _CHILD.call(key, answer, seconds=_SECONDS)
    except (TimeoutError, ChildProcessError):
        return None
    return same
