"""What `ponder ask` shows while a turn runs."""

import asyncio
import re
import shutil
import sys
from typing import TextIO

from ponder.agents.formats.byline import shown_answer
from ponder.agents.formats.work_lines import doing_now, work_line
from ponder.agents.runtime import events
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.sessions.answer_so_far import is_provisional
from ponder.agents.sessions.session import Session
from ponder.agents.text.clean import one_line
from ponder.agents.text.terminal import is_dumb
from ponder.cli.output import drawn, say, write

_ERASE_LINE = "\r\x1b[K"
_FRAME_SECONDS = 1 / 30


class Progress:
    """Notices go to standard error, where a terminal also gets a line that shows the work.

    The answer streams to standard output only if that is a terminal, since a pipe cannot take
    back an attempt that is retried.
    """

    def __init__(self, session: Session, out: TextIO, shows_answer: bool, is_quiet: bool) -> None:
        self._session = session
        self._is_quiet = is_quiet
        self._live = sys.stderr.isatty() and not (is_dumb() or is_quiet)
        self._markdown = None
        if shows_answer and out.isatty() and not is_dumb():
            from ponder.cli.live_markdown import LiveMarkdown  # A script has no need of it.

            self._markdown = LiveMarkdown(out)
        self._out = out
        self._next_frame: asyncio.TimerHandle | None = None
        self._is_streaming = False
        self._last_wait = ""
        self._said: set[str] = set()

    def show(self, event: events.Event) -> None:
        turn = self._session.last
        assert turn is not None
        is_spoken = isinstance(event, events.Delta) and event.step == turn.speaker
        if is_spoken and self._markdown and not is_provisional(turn):
            loop = asyncio.get_running_loop()
            self._next_frame = self._next_frame or loop.call_later(_FRAME_SECONDS, self._draw, turn)
        elif isinstance(event, events.TurnStarted) and turn.attachments and not event.resumed:
            self._say(f"Attached: {one_line(', '.join(a.name for a in turn.attachments), 2000)}")
        elif isinstance(event, events.TurnEnded):
            self._stop_drawing()
            self._status("")
        elif (line := work_line(turn, event)) and line not in self._said:
            self._said.add(line)
            self._say(line)
        elif self._live and (doing := doing_now(turn, event)) is not None:
            self._status(doing)
        # A log gets a line for each tenth of a download, and one for a long think.
        elif isinstance(event, events.Waiting) and event.reason:
            wait = re.sub(r"\d%| · .* s$", "", event.reason)
            if wait != self._last_wait:
                self._last_wait = wait
                self._say(event.reason)

    def finish(self, turn: TurnRecord, answer: str) -> None:
        """Write the answer, or what has yet to be shown of it."""
        if self._markdown and (answer or self._is_streaming):
            text = turn.answer if turn.correction is not None else shown_answer(turn)
            self._markdown.show(text, is_whole=True)
        elif answer:
            write(answer.rstrip("\n") + "\n", self._out)

    def _draw(self, turn: TurnRecord) -> None:
        assert self._markdown is not None
        self._status("")
        self._next_frame, self._is_streaming = None, True
        self._markdown.show(turn.written)

    def _stop_drawing(self) -> None:
        if self._next_frame is not None:
            self._next_frame.cancel()
            self._next_frame = None

    def _say(self, text: str) -> None:
        """The text so far makes way, and comes back below the line unless it has been replaced."""
        if self._is_quiet:
            return
        if self._markdown and self._is_streaming:
            self._markdown.show("", is_whole=True)
            self._is_streaming = False
        self._status("")
        say(text)

    def _status(self, text: str) -> None:
        if self._live and not self._is_streaming:
            sys.stderr.write(_ERASE_LINE)
            write(drawn(one_line(text, shutil.get_terminal_size().columns - 1)), sys.stderr)
