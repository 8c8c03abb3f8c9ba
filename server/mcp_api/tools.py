"""The two tools, `ask` and `check`."""

from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.request_state import RequestStateSecurity
from mcp_types import InputRequiredResult
from pydantic import BaseModel, Field

from ponder.agents.runtime.attachments import Attachment
from ponder.agents.sessions.session import Session
from ponder.agents.sessions.workspace import Workspace
from ponder.server.mcp_api.consultation import Consultation
from ponder.server.provenance import Provenance, provenance_of

_SECONDS_TO_REPLY = 365 * 24 * 3600
"""A question waits for its user. The SDK would refuse their reply after ten minutes."""
Verdict = Literal["right", "wrong", "undecided"]
_VERDICTS: dict[str | None, Verdict] = {"checked": "right", "disputed": "wrong"}


class Document(BaseModel):
    name: str
    text: str


class Answer(Provenance):
    answer: str | None
    next_step: str | None


class Check(Answer):
    verdict: Verdict
    claims: list[dict[str, str]]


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

        Gives the answer, whether it is checked or disputed, who wrote it, its sources and its cost.
        """
        ended = await consultation(context).run(question, agent, _attached(documents), session)
        return _answer(ended) if isinstance(ended, Session) else ended

    @server.tool()
    async def check(
        context: Context[None],
        question: str,
        answer: Annotated[str, Field(description="The answer to be checked.")],
        agent: Annotated[str | None, Field(description="Whose models check it.")] = None,
        documents: Documents = (),
    ) -> Check | InputRequiredResult:
        """Check an answer against the documents, or by a program or a model, at the user's cost.

        Gives a verdict, what each check found, any claims with their own verdicts, and the cost.
        """
        ended = await consultation(context).run(question, agent, _attached(documents), None, answer)
        if not isinstance(ended, Session):
            return ended
        result, reply = _answer(ended), ended.turns[-1].reply
        claims: Any = reply.data if reply else []
        return Check(
            **dict(result), verdict=_VERDICTS.get(result.standing, "undecided"), claims=claims
        )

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
    elif turn.is_unsure and turn.reply and turn.reply.standing == "disputed":
        next_step = "Tell the user that this answer is disputed, and by what."
    elif turn.is_unsure:
        next_step = "Tell the user that ponder is not sure of this answer."
    answer = turn.answer if turn.reply else None
    return Answer(**dict(provenance_of(turn, session.id)), answer=answer, next_step=next_step)
