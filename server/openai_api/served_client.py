"""What a request brings to its turn: earlier messages, settings, and tools of its own."""

from collections.abc import Sequence
from dataclasses import replace

from ponder.agents.errors import Failure
from ponder.agents.models.calls import Completion, Request
from ponder.agents.models.history import History
from ponder.agents.models.messages import Message, system
from ponder.agents.models.structured import FieldStream
from ponder.agents.patterns.pattern import model_behind, models_of, pattern_of
from ponder.agents.runtime.attachments import Attachment
from ponder.agents.runtime.model_call import Show
from ponder.agents.runtime.open_step import OpenStep
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.step import CALL
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.format import listed
from ponder.server.openai_api.chat_request import ChatRequest
from ponder.server.openai_api.errors import invalid
from ponder.server.openai_api.model_messages import ThinkingByIndex, Turns, numbered, read_turns


class _EndOfClimb(BaseException):
    """It is no `Exception`, so that the ladder does not take it for a failure."""

    def __init__(self, reply: Reply | None) -> None:
        self.reply = reply
        """None if a lower tier wants a call, since only the top tier's are given out."""


class ServedClient:
    """The runtime's `Client`, for one request."""

    def __init__(self, request: ChatRequest, team: Team, thinking: ThinkingByIndex) -> None:
        self._request, self._thinking = request, thinking
        self._agent = agent = pattern_of(team, request.model)
        self._top = top = model_behind(team, request.model)
        # Nobody can be asked for an approval between a call and its result.
        unasked = (m for m in models_of(team, request.model)[::-1] if m not in agent.asks_first())
        self._caller = next(unasked, top) if top in agent.asks_first() else top
        """The model that calls the client's tools."""
        self._tools = tuple(request.tools or ()) if request.tool_choice != "none" else ()
        may_climb = isinstance(agent, team.kinds.classes["escalation"]) and not request.must_call
        is_begun = request.talk[-1].role == "assistant"
        self.is_passed_through = (
            request.is_mid_exchange or (bool(self._tools) and not may_climb) or is_begun
        )
        """Whether one model gets the messages as they are, in place of the agent."""
        self.is_one_model = self.is_passed_through or bool(agent.plain_model())
        if (is_begun and not agent.plain_model()) or (request.logit_bias and not self.is_one_model):
            what = "A last message of the assistant's" if is_begun else "logit_bias"
            raise invalid(f"{what} needs one model, such as chat, and not {request.model}.")

        self.must_fit = request.truncation != "auto"
        self.max_tokens = request.most_tokens
        self.imported_turns = 0
        self.files: Sequence[Attachment] = ()
        self._earlier: Turns = []
        self._notes: list[str] = []
        self._as_sent: list[Message] = []

    async def read_messages(self, before_the_session: int) -> None:
        """Ahead of the turn, so that a fault in them is the request's."""
        if self.is_passed_through:
            await self._read_all()
        else:
            talk = self._request.talk[:before_the_session]
            self._earlier, (self.files, self._notes) = await read_turns(talk, self._thinking)

    async def _read_all(self) -> None:
        (*earlier, latest), (_, self._notes) = await read_turns(self._request.talk, self._thinking)
        this_turn = (each.model_copy(update={"earlier_turn": None}) for each in latest)
        self._as_sent = [*system(self._request.system), *History(earlier).messages, *this_turn]

    def history(self, stored: History) -> History:
        own = numbered(stored.turns, len(self._earlier) + 1) if self._earlier else stored.turns
        return replace(stored, turns=[*self._earlier, *own], turns_left_out=0)

    async def reply(self, root: Turn) -> Reply:
        details = {image.detail for each in self._request.talk for image in each.images}
        if details - {None, "auto"}:
            root.notice("An image's detail is left to the model's provider.")
        for note in self._notes:
            root.notice(note)
        if self.is_passed_through:
            return await self._passed_through(root)
        # So a tier that says it lacks access passes the question on.
        root.services.has_kept_tools_back |= bool(self._tools)
        try:
            return await self._agent.reply(root)
        except _EndOfClimb as end:
            if end.reply:
                return end.reply
        await self._read_all()
        with root.child(root.scope, self._caller, CALL, self._caller, speaks=True) as step:
            return await self._passed_through(step)

    async def complete(
        self, step: OpenStep, model: str, request: Request, show: Show, may_call: bool
    ) -> Completion:
        tools = self._tools if may_call else ()
        names, models = {tool.name for tool in tools}, step.team.models
        is_top = models[model].identity in (models[m].identity for m in (self._top, self._caller))
        cannot_call = Failure(f"{models[model].label} cannot call the client's tools.")
        if tools and not (is_top or step.team.profiles[model].calls_tools):
            raise cannot_call  # It would answer as if there were none.
        changes: dict[str, object] = {
            "settings": self._request.settings(self.is_one_model, bool(tools))
        }
        if tools:
            own = (tool for tool in request.tools if tool.name not in names)
            changes |= {"tools": (*own, *tools), "json_schema": None}
        request = request.model_copy(update=changes)
        said = await step.effects.complete(model, request, show, step.scope.effort)
        if tools and said.lacked_tools and not is_top:
            raise cannot_call
        called = [call.name for call in said.tool_calls if call.name in names]
        # An answer within JSON that is cut off would be asked for again, and then of each tier.
        most = self.max_tokens
        is_at_the_limit = said.cut_off and most and most <= (models[model].max_tokens or most)
        is_cut_json = is_at_the_limit and isinstance(show, str) and not said.tool_calls
        if is_cut_json or (is_top and called and len(called) == len(said.tool_calls)):
            step.report(status="done")
            shown = said.model_copy(update={"text": _shown(said.text, show)})
            raise _EndOfClimb(_reply_of(shown, model, step))
        if not called:
            return said
        step.report(status="escalated", note=f"It wants to call {listed(called)}.")
        raise _EndOfClimb(None)

    async def _passed_through(self, step: Turn) -> Reply:
        asked = self._request
        request = Request(
            messages=self._as_sent,
            tools=tuple(asked.tools or ()),
            response_format=asked.response_format,
            settings=asked.settings(is_for_one_model=True, has_tools=bool(asked.tools)),
        )
        said = await step.effects.complete(self._caller, request, effort=step.scope.effort)
        return _reply_of(said, self._caller, step)


def _shown(text: str, show: Show) -> str:
    if isinstance(show, bool):
        return text
    return (FieldStream(show) if isinstance(show, str) else show()).feed(text)


def _reply_of(said: Completion, model: str, step: OpenStep) -> Reply:
    if calls := [f"{call.name}({call.arguments})" for call in said.tool_calls]:
        step.report(details={"Calls for the client to make": "\n".join(calls)})
    return Reply(
        text=said.text,
        calling=said.as_message() if calls else None,
        by=model,
        model=said.model,
        step=step.path,
        cut_off=said.cut_off,
    )
