"""A request with its own `tools`: one model gets the messages as they are."""

from collections.abc import Mapping, Sequence

from pydantic import InstanceOf

from ponder.agents.models.calls import Completion, Request
from ponder.agents.models.messages import (
    Image,
    Message,
    Text,
    Thinking,
    ToolCall,
    ToolOutput,
    system,
    tool_answer,
)
from ponder.agents.patterns.pattern import Pattern
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.turn import Turn
from ponder.server.openai_api.errors import invalid
from ponder.server.openai_api.request import ChatRequest


class PassThrough(Pattern):
    """Its reply's `data` is the model's message. The client runs the calls in that."""

    keeps_its_text = True

    model: str
    request: InstanceOf[Request]

    async def reply(self, turn: Turn) -> Reply:
        said: Completion = await turn.effects.complete(
            self.model, self.request, effort=turn.scope.effort
        )
        if calls := [f"{call.name}({call.arguments})" for call in said.tool_calls]:
            turn.report(details={"Calls for the client to make": "\n".join(calls)})
        return Reply(
            text=said.text,
            data=said.as_message().model_dump(mode="json"),
            by=self.model,
            model=said.model,
            step=turn.path,
            cut_off=said.cut_off,
        )


def request_for(request: ChatRequest, thinking: Mapping[int, Sequence[Thinking]]) -> Request:
    """`thinking` is what providers want back, by the index of its message in the talk."""
    messages, unanswered = system(request.system), dict[str | None, ToolCall]()
    for index, each in enumerate(request.talk):
        calls = [ToolCall(id=call.id, **dict(call.function)) for call in each.tool_calls or ()]
        unanswered |= {call.id: call for call in calls}
        if each.role == "tool":
            if (call := unanswered.pop(each.tool_call_id, None)) is None:
                raise invalid("A tool's result answers no call before it.", "messages")
            messages.append(tool_answer(ToolOutput(call=call, text=each.text), each.images))
        elif each.role == "user":
            images = (Image(url=url) for url in each.images)
            messages.append(Message(role="user", parts=(*images, Text(text=each.text))))
        else:
            thought = thinking.get(index, ())
            text = [Text(text=each.text)] if each.text else []
            messages.append(Message(role="assistant", parts=(*thought, *text, *calls)))
    return Request(messages=messages, tools=tuple(tool.function for tool in request.tools or ()))
