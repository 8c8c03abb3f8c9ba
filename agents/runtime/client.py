"""The part that a server's client plays in a turn."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from ponder.agents.models.calls import Completion, Request
from ponder.agents.models.history import History
from ponder.agents.runtime.attachments import Attachment
from ponder.agents.runtime.replies import Reply

if TYPE_CHECKING:  # They are built on the team, which holds the client.
    from ponder.agents.runtime.model_call import Show
    from ponder.agents.runtime.open_step import OpenStep
    from ponder.agents.runtime.turn import Turn


class Client(Protocol):
    imported_turns: int
    """How many of the session's first turns are only copies of its messages."""
    files: Sequence[Attachment]
    """Those of the messages that it had before the session began."""
    must_fit: bool
    """Whether a call is to fail rather than leave out the oldest turns."""
    max_tokens: int | None

    def history(self, stored: History) -> History:
        """The messages that it had before the session began, and then the session's own."""

    async def reply(self, root: "Turn") -> Reply:
        """The agent's, or one that calls the client's tools."""

    async def complete(
        self, step: "OpenStep", model: str, request: Request, show: "Show", may_call: bool
    ) -> Completion:
        """Make a call that writes the answer, with its settings, and its tools if `may_call`."""
