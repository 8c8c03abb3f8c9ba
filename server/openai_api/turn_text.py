"""Divides what a turn writes into `reasoning_content` and `content`, which is never taken back."""

from ponder.agents.formats.work_lines import work_line
from ponder.agents.runtime import events
from ponder.agents.runtime.step_paths import ROOT
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.sessions.answer_so_far import is_final
from ponder.agents.sessions.session import Session
from ponder.agents.text.clean import one_line
from ponder.server.openai_api.errors import ApiError


class TurnText:
    def __init__(self, session: Session, streams: bool) -> None:
        self._session = session
        self._streams = streams
        self._reasoning: list[str] = []
        self._last_from: tuple[str, str] | None = None
        """The step and the type of the event that the last piece of reasoning came from."""
        self._told: set[str] = set()
        self._answer = self._given = ""
        self.has_words_of_a_model = False

    def note(self, event: events.Event) -> None:
        turn, team = self._session.last, self._session.team
        assert turn is not None
        match event:
            case events.Delta() if event.step == turn.speaker and is_final(turn, team):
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
