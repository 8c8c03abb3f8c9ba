"""The two tools, `ask` and `check`."""

from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from typing import Annotated

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.request_state import RequestStateSecurity
from mcp_types import InputRequiredResult
from pydantic import BaseModel, Field

from ponder.agents.runtime.attachments import Attachment
from ponder.agents.sessions.session import Session
from ponder.agents.sessions.workspace import Workspace
from ponder.server.mcp_api.consultation import Consultation
from ponder.server.mcp_api.verdict import CHECK, Verdict, verdict_of
from ponder.server.provenance import Provenance, provenance_of

_SECONDS_TO_REPLY = 365 * 24 * 3600
"""A question waits for its user. The SDK would refuse their reply after ten minutes."""


class Document(BaseModel):
    name: str
    text: str


class Answer(Provenance):
    answer: str | None
    next_step: str | None


class Check(Answer):
    verdict: Verdict


Documents = Annotated[
    Sequence[Document],
    Field(description="Texts to answer from. Quotes from them are checked, and listed as sources."),
]


def make_server(workspace: Workspace, folder: str | None) -> MCPServer[None]:
    team = workspace.config.team
    agents = "\n".join(f"- {name}: {team.agent(name).description}" for name in team.agent_names)
    server = MCPServer[None](
        "ponder",
        instructions=f"Its agents, of which {team.default_agent} is the usual one:\n{agents}",
        version=version("ponder"),
        log_level="WARNING",
        request_state_security=RequestStateSecurity.ephemeral(ttl=_SECONDS_TO_REPLY),
    )
    consultation = partial(Consultation, workspace, folder)
    default = team.default_agent

    @server.tool()
    async def ask(
        context: Context[None],
        question: str,
        agent: Annotated[str | None, Field(description=f"By default {default}:\n{agents}")] = None,
        documents: Documents = (),
        session: Annotated[
            str | None,
            Field(
                description="An earlier result's session, to follow it up or answer its question."
            ),
        ] = None,
    ) -> Answer | InputRequiredResult:
        """Ask one of ponder's agents, at the user's cost. It sees only what you send.

        Gives the answer, its confidence out of 10, who wrote it, its sources and its cost.
        """
        ended = await consultation(context).run(question, agent, _attached(documents), session)
        return _answer(ended) if isinstance(ended, Session) else ended

    @server.tool()
    async def check(
        context: Context[None],
        question: str,
        answer: Annotated[str, Field(description="The answer to be checked.")],
        agent: Annotated[str | None, Field(description="As for ask.")] = None,
        documents: Documents = (),
    ) -> Check | InputRequiredResult:
        """Have an answer checked by one of ponder's agents, at the user's cost.

        Gives a verdict, the reasons, their confidence out of 10, the sources and the cost.
        """
        prompt, attach = CHECK.format(question=question, answer=answer), _attached(documents)
        ended = await consultation(context).run(prompt, agent, attach, with_verdict=True)
        if not isinstance(ended, Session):
            return ended
        return Check(**dict(_answer(ended)), verdict=verdict_of(ended.turns[-1].reply))

    return server


def _attached(documents: Sequence[Document]) -> list[Attachment]:
    return [Attachment(name=each.name, text=each.text) for each in documents]


def _answer(session: Session) -> Answer:
    turn = session.last
    assert turn is not None
    next_step = None
    if turn.question and turn.question.is_approval:
        next_step = f"Only the user can approve this, in a terminal: ponder --session {session.id}"
    elif turn.question:
        next_step = (
            "Put this question to the user. Then call ask with their reply and this session."
        )
    elif turn.reply and turn.reply.cut_off:
        next_step = "Tell the user that this answer was cut off at its token limit."
    elif turn.is_unsure:
        next_step = "Tell the user that ponder is not sure of this answer."
    answer = turn.answer if turn.reply else None
    return Answer(**dict(provenance_of(turn, session.id)), answer=answer, next_step=next_step)
