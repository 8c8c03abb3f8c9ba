"""Runs the turn for one request, and says what it came to."""

from ponder.agents.errors import BadInput, Problem
from ponder.agents.models.calls import Usage
from ponder.agents.models.messages import Message, assistant
from ponder.agents.runtime.budget import cause_of
from ponder.agents.runtime.events import Event, TurnStarted
from ponder.agents.runtime.replies import ANSWER_ANYWAY, NO, Question
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.variables import SYSTEM_MESSAGE, Edit
from ponder.agents.sessions.answer_so_far import is_final
from ponder.agents.sessions.session import Session
from ponder.agents.text.clean import one_line
from ponder.server.openai_api.chat_messages import DOUBT
from ponder.server.openai_api.chat_request import ChatRequest
from ponder.server.openai_api.errors import DO_NOT_RETRY, ApiError, of_problem
from ponder.server.openai_api.model_messages import files_of, images_of
from ponder.server.openai_api.served_client import ServedClient
from ponder.server.provenance import Provenance, provenance_of
from ponder.server.sessions import escaped


class ServedTurn:
    def __init__(
        self,
        session: Session,
        request: ChatRequest,
        client: ServedClient,
        is_saved: bool,
        is_a_retry: bool,
    ) -> None:
        self.session = session
        self.request = request
        self._client = client
        stops = [request.stop] if isinstance(request.stop, str) else request.stop or []
        self._stops = [] if client.is_one_model else list(filter(None, stops))
        """Those that no model is sent, at which the answer is cut instead."""
        self._is_saved = is_saved
        self._is_a_retry = is_a_retry
        self._billed = set(session.last.charges if session.last else ())
        self.has_begun = False
        session.subscribe(self._note)
        self._refusals: list[str] = []

    async def run(self) -> None:
        """Raises `ApiError` unless there is an answer, or a question for the client's user."""
        await (self.session.resume() if self._is_a_retry else self._say())
        while (question := self.turn.question) and (answer := self._own_answer(question)):
            await self.session.answer(answer)
        if self.turn.problem and self._refusals:
            raise ApiError(403, "approval_needed", " ".join(self._refusals), headers=DO_NOT_RETRY)
        if self.turn.status not in ("finished", "waiting"):
            raise of_problem(self.turn.problem or Problem(cause="The turn was stopped."))

    @property
    def turn(self) -> TurnRecord:
        assert self.session.last is not None
        return self.session.last

    @property
    def message(self) -> Message:
        if question := self.turn.question:
            return assistant(_as_a_message(question, self.session.id))
        if self.turn.reply and self.turn.reply.calling:
            return self.turn.reply.calling
        answer = self.turn.answer
        return assistant(min([answer, *(answer.partition(s)[0] for s in self._stops)], key=len))

    @property
    def content(self) -> str:
        """Few clients show the `ponder` object, so a doubt is also said where they do look."""
        reply, text = self.turn.reply, self.message.content
        is_doubtful = reply and (reply.outcome == "unsure" or reply.standing == "disputed")
        if not (reply and is_doubtful) or self.request.response_format:
            return text
        said = (each.removesuffix(".") + "." for each in [self.turn.unsure_title, *reply.reasons])
        return text + DOUBT + one_line(" ".join(said), 400)

    @property
    def is_final(self) -> bool:
        """Whether the text that is being written can be sent."""
        if self._client.is_passed_through:
            return not self.request.response_format
        return is_final(self.turn, self.session.team) and not self._stops

    @property
    def can_be_followed(self) -> bool:
        """Whether the session has this exchange as the client does."""
        is_cut = any(stop in self.turn.answer for stop in self._stops)
        return not (self._client.is_passed_through or is_cut)

    @property
    def usage(self) -> Usage:
        """Of all the turn's calls, but for those that an earlier request made."""
        charges = self.turn.charges.values()
        return Usage.total(each.usage for each in charges if each.id not in self._billed)

    @property
    def provenance(self) -> Provenance:
        told = provenance_of(self.turn, self.session.id if self._is_saved else None)
        told.notices += self._refusals
        return told

    def _note(self, event: Event) -> None:
        self.has_begun |= isinstance(event, TurnStarted)

    async def _say(self) -> None:
        session, request = self.session, self.request
        said = next((each for each in request.talk[::-1] if each.role == "user"), request.talk[-1])
        if not (said.images or said.files) and self._is_answered_by(said.text):
            await session.answer(escaped(session, said.text))
            return
        if session.agent != request.model:
            session.switch_agent(request.model)
        if request.system != session.context.variables.get(SYSTEM_MESSAGE, ""):
            session.edit(Edit(target="variables", key=SYSTEM_MESSAGE, value=request.system))
        session.set_effort(request.reasoning_effort)
        session.response_format = request.response_format
        attach = images_of(said) + ([] if self._client.is_passed_through else await files_of(said))
        text = said.text if said.text.strip() else "(an image)" if said.images else "(no words)"
        await session.send(escaped(session, text), attach=attach)

    def _is_answered_by(self, text: str) -> bool:
        """Any text but one of an approval's options leaves that ungranted, and starts a turn."""
        turn = self.session.last
        if turn is None or turn.question is None or turn.agent != self.request.model:
            return False
        try:
            turn.question.answered(text)
        except BadInput:
            return False
        return True

    def _own_answer(self, question: Question) -> str | None:
        """What the server says to a question that its client cannot be asked. Never a yes."""
        if question.kind == "budget":
            message = f"{cause_of(question)} Only the config can raise a budget."
            raise ApiError(429, "insufficient_quota", message, headers=DO_NOT_RETRY)
        if question.is_approval and (self.request.response_format or not self._is_saved):
            why = "with response_format" if self._is_saved else "under --no-save"
            self._refusals.append(f"Refused, as nobody can be asked {why}: {question.text}")
            return NO
        is_for_a_program = self.request.response_format and ANSWER_ANYWAY in question.options
        return ANSWER_ANYWAY if is_for_a_program else None


def _as_a_message(question: Question, session: str) -> str:
    """An approval names its session, so that only the client that was asked can give it."""
    if question.is_approval:
        replies = " or ".join(f"“{each}”" for each in question.options)
        return f"{question.text}\n\nThis is for session {session}. Reply {replies}."
    options = "\n".join(f"- {option}" for option in question.options)
    return f"{question.text}\n\n{options}".strip()
