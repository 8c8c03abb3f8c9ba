"""Divides what a turn writes into reasoning, and content, which is never taken back."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import NamedTuple

from ponder.agents.formats.work_lines import work_line
from ponder.agents.runtime import events
from ponder.agents.runtime.step_paths import ROOT
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.text.clean import one_line
from ponder.server.openai_api.errors import ApiError
from ponder.server.openai_api.served_turn import ServedTurn

KEEP_ALIVE_SECONDS = 5.0


class Piece(NamedTuple):
    text: str
    is_content: bool = False


async def run_for_reasoning(served: ServedTurn) -> str:
    text = _TurnText(served)
    await served.run()
    return text.new_reasoning()


async def run_in_pieces(served: ServedTurn) -> AsyncGenerator[Piece]:
    """An empty piece calls for a keep-alive. Closing it stops the turn.

    Nothing comes until a model writes or a keep-alive is due, so an early fault gets its status.
    """
    text, changed, has_begun = _TurnText(served), asyncio.Event(), False
    served.session.subscribe(lambda event: changed.set())
    work = asyncio.create_task(served.run())
    work.add_done_callback(lambda work: changed.set())
    try:
        due = time.monotonic() + KEEP_ALIVE_SECONDS
        while not work.done():
            with suppress(TimeoutError):
                async with asyncio.timeout(due - time.monotonic()):
                    await changed.wait()
            changed.clear()
            if time.monotonic() >= due:
                yield Piece("")
                due, has_begun = time.monotonic() + KEEP_ALIVE_SECONDS, True
            if text.has_words_of_a_model or has_begun:
                if reasoning := text.new_reasoning():
                    yield Piece(reasoning)
                if content := text.new_content():
                    yield Piece(content, is_content=True)
        work.result()
    finally:
        work.cancel()
        await asyncio.wait([work])
    if reasoning := text.new_reasoning():
        yield Piece(reasoning)
    if content := text.rest_of(served.content):
        yield Piece(content, is_content=True)


class _TurnText:
    def __init__(self, served: ServedTurn) -> None:
        self._served = served
        self._streams = served.request.stream
        served.session.subscribe(self._note)
        self._reasoning: list[str] = []
        self._last_from: tuple[str, str] | None = None
        """The step and the type of the event that the last piece of reasoning came from."""
        self._told: set[str] = set()
        self._answer = self._given = ""
        self.has_words_of_a_model = False

    def _note(self, event: events.Event) -> None:
        turn = self._served.turn
        match event:
            case events.Delta() if event.step == turn.speaker and self._served.is_final:
                self._answer, self.has_words_of_a_model = turn.written, True
            case events.Delta() if not self._streams:
                pass
            case events.Delta() | events.Thinking() if event.step == turn.speaker:
                self._add(turn, event, event.text)
                self.has_words_of_a_model = True
            case events.StepChanged() if line := self._line_on_a_step(turn, event):
                self._add(turn, event, line)
            case events.Retrying() | events.Notice():
                self._add(turn, event, work_line(turn, event) or "")

    def new_reasoning(self) -> str:
        pieces, self._reasoning = self._reasoning, []
        return "".join(pieces)

    def new_content(self) -> str:
        """White space at the end is held back, as the finished answer may lack it."""
        text = self._answer.rstrip()
        return "" if self._given.startswith(text) else self.rest_of(text)

    def rest_of(self, answer: str) -> str:
        given = self._given if answer.startswith(self._given) else self._given.lstrip()
        if not answer.startswith(given):
            message = "The model broke off its answer, and what was sent cannot be taken back."
            raise ApiError(502, "answer_broke_off", message)
        self._given = answer
        return answer[len(given) :]

    def _line_on_a_step(self, turn: TurnRecord, event: events.StepChanged) -> str | None:
        """Steps that run side by side are told whole, since their pieces would be mixed."""
        step = turn.steps[event.step]
        if line := work_line(turn, event):
            is_an_unseen_draft = step.speaks and step.text and not self._streams
            return f"{step.label}: {step.text}\n\n{line}" if is_an_unseen_draft else line
        if step.score and step.path not in self._told and (body := turn.view_of(step).body):
            self._told.add(step.path)
            return f"{step.score}/10 · {one_line(body, 2000)}"
        return None

    def _add(self, turn: TurnRecord, event: events.Event, text: str) -> None:
        is_a_piece = isinstance(event, events.Delta | events.Thinking)
        if not is_a_piece or self._last_from != (event.step, event.type):
            if is_a_piece and event.step != ROOT:
                text = f"{turn.steps[event.step].label}: {text}"
            text = f"\n\n{text}" if self._last_from else text
        self._last_from = (event.step, event.type)
        self._reasoning.append(text)
