"""One tool call: runs its turn, reports progress, and passes questions on to the user."""

import time
from collections.abc import Coroutine, Sequence
from contextlib import aclosing
from typing import Any

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import ElicitRequest, ElicitRequestFormParams, ElicitResult, InputRequiredResult

from ponder.agents.errors import BadInput, StoreError
from ponder.agents.formats.work_lines import doing_now, work_line
from ponder.agents.runtime.attachments import Attachment
from ponder.agents.runtime.replies import ANSWER_ANYWAY, NO, Question
from ponder.agents.runtime.team import Team
from ponder.agents.sessions.new_turn import checked_words
from ponder.agents.sessions.session import Session
from ponder.agents.sessions.workspace import Workspace
from ponder.agents.store.rows import SERVED
from ponder.server.sessions import escaped, new_session

_ASKS_BY_RESULT_FROM = "2026-07-28"
"""From this revision of MCP on, a tool returns its question, and is called again with the reply."""
_REPORT_EVERY = 1.0  # In seconds.


class Consultation:
    def __init__(self, workspace: Workspace, folder: str | None, context: Context[None]) -> None:
        self._workspace = workspace
        self._folder = folder
        self._context = context
        self._reports = 0

    async def run(
        self,
        text: str,
        agent: str | None,
        attach: Sequence[Attachment],
        earlier: str | None = None,
        to_check: str | None = None,
    ) -> Session | InputRequiredResult:
        """The session, once its turn has ended or waits on a question that nobody here answers."""
        try:
            team = self._workspace.config.team
            if waiting := self._context.request_state:
                session = self._reopened(waiting, team)
            else:
                session = self._reopened(earlier, team) if earlier else await self._new(team)
                session.set_folder(self._folder)  # An earlier server may have had another.
                if to_check is None:
                    await self._follow(session, _saying(session, text, agent, attach))
                else:
                    session.switch_agent(agent or session.agent)
                    await self._follow(
                        session, session.check(checked_words(to_check), text, attach)
                    )
            return await self._with_questions_passed_on(session)
        except (BadInput, StoreError) as error:
            raise ToolError(str(error)) from None

    async def _new(self, team: Team) -> Session:
        workspace = self._workspace
        return await new_session(workspace.store, workspace.gateway, team, team.default_agent)

    def _reopened(self, id: str, team: Team) -> Session:
        store = self._workspace.store
        if not (id.startswith(SERVED) and store.has_session(id)):
            raise BadInput(f'There is no served session "{id}".')
        return Session(store, self._workspace.gateway, team, store.session(id))

    async def _with_questions_passed_on(self, session: Session) -> Session | InputRequiredResult:
        context, replies = self._context, dict(self._context.input_responses or {})
        while session.last and (question := session.last.question) and self._can_ask:
            form = _form(question)
            if (reply := replies.pop(question.fingerprint, None)) is None:
                if (context.protocol_version or "") >= _ASKS_BY_RESULT_FROM:
                    asked = {question.fingerprint: ElicitRequest(params=form)}
                    return InputRequiredResult(input_requests=asked, request_state=session.id)
                reply = await context.session.elicit_form(
                    form.message, form.requested_schema, context.request_id
                )
            if (answer := _answer_in(reply, question)) is None:
                break
            await self._follow(session, session.answer(escaped(session, answer)))
        return session

    @property
    def _can_ask(self) -> bool:
        offered = can.elicitation if (can := self._context.client_capabilities) else None
        return offered is not None and (offered.form is not None or offered.url is None)

    async def _follow(self, session: Session, work: Coroutine[Any, Any, object]) -> None:
        due = 0.0
        async with aclosing(session.stream(work)) as stream:
            async for event in stream:
                turn = session.last
                assert turn is not None
                line = work_line(turn, event)
                if line or (time.monotonic() >= due and (line := doing_now(turn, event))):
                    self._reports, due = self._reports + 1, time.monotonic() + _REPORT_EVERY
                    await self._context.report_progress(self._reports, message=line)
        if session.last and session.last.problem:
            raise ToolError("\n".join([str(session.last.problem), *session.last.notices]))


def _saying(
    session: Session, text: str, agent: str | None, attach: Sequence[Attachment]
) -> Coroutine[Any, Any, object]:
    """An assistant may pass on an answer to a question, but never give an approval."""
    question = session.last.question if session.last and agent in (None, session.agent) else None
    if question and not question.is_approval and not attach:
        return session.answer(escaped(session, text))
    if question and question.is_approval:
        raise BadInput(f"That session waits for an approval: ponder --session {session.id}")
    if agent is not None:
        session.switch_agent(agent)
    return session.send(escaped(session, text), attach=attach)


def _form(question: Question) -> ElicitRequestFormParams:
    field: dict[str, Any] = {"type": "string", "title": "Your answer"}
    if question.is_approval:
        field["enum"] = question.options
    elif question.options:
        field["description"] = f"Such as: {'; '.join(question.options)}"
    schema = {"type": "object", "properties": {"answer": field}, "required": ["answer"]}
    return ElicitRequestFormParams(message=question.text, requested_schema=schema)


def _answer_in(reply: object, question: Question) -> str | None:
    """None leaves the question waiting."""
    if not isinstance(reply, ElicitResult) or reply.action == "cancel":
        return None
    if reply.action == "accept" and (
        answer := str((reply.content or {}).get("answer", "")).strip()
    ):
        return answer
    if question.is_approval:
        return NO
    return ANSWER_ANYWAY if ANSWER_ANYWAY in question.options else None
