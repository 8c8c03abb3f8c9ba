"""What a step can see and use: the conversation, variables, beliefs, tools and their findings."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pydantic import JsonValue

from ponder.agents.models.history import History
from ponder.agents.models.messages import Message, ToolOutput, Volatile
from ponder.agents.models.response_format import ResponseFormat
from ponder.agents.models.settings import Effort
from ponder.agents.models.tokens import size_of
from ponder.agents.runtime.attachments import Attachment, with_attachments
from ponder.agents.runtime.variables import SYSTEM_MESSAGE, as_text, belief_key, filled
from ponder.agents.tools.tool import NamedTool

_LONG_TALK = 2000  # In tokens.


class Finding(NamedTuple):
    """What a tool gave. Raters, higher tiers and other agents of the turn are shown it."""

    output: ToolOutput
    step: str
    """The step whose model made the call."""
    only_read: bool
    has_failed: bool = False
    source: str = ""
    """That of the tool."""
    images: Sequence[str] = ()


@dataclass(frozen=True)
class Scope:
    owner: str
    """The step that keeps the variables which are set here."""
    history: History
    prompt: str
    variables: ChainMap[str, JsonValue]
    beliefs: ChainMap[str, JsonValue]
    """Its last map holds the facts that the user keeps across sessions."""
    instructions: Sequence[str | None] = ()
    """What the agents above have asked of whoever answers."""
    attachments: Sequence[Attachment] = ()
    lead: Sequence[Message] = ()
    """For an agent that was set a task: all of this turn that comes before the task."""
    clarifications: list[Message] = field(default_factory=list)
    outer_clarifications: Sequence[list[Message]] = ()
    response_format: ResponseFormat | None = None
    """The JSON that the prompt asks for."""
    is_restated: bool = False
    """Whether the message that follows holds the prompt already."""
    is_briefed: bool = False
    """Whether a capable model that writes for the user is told the date and the setting."""
    shares_its_start: bool = False
    """Whether calls with different parts to play read one cached copy of the talk."""

    effort: Effort | None = None
    """In place of that of each model that is called."""
    is_effort_fixed: bool = False
    """Whether the user or a tier has set it, so that an agent's own does not count."""
    is_effort_optional: bool = False
    """Whether it only saves money, so that nobody need hear of a model that cannot take it."""

    tools: Sequence[NamedTool] = ()
    tools_for_reading: Sequence[NamedTool] = ()
    """Of these, only those that change nothing are offered."""
    max_tool_rounds: int = 10
    own_findings: list[Finding] = field(default_factory=list)
    outer_findings: Sequence[list[Finding]] = ()

    @property
    def this_turn(self) -> list[Message]:
        if self.is_restated and not self.clarifications:
            files = [with_attachments("", self.attachments)] if self.attachments else []
            return [*self.lead, *files]
        return [*self.lead, with_attachments(self.prompt, self.attachments), *self.clarifications]

    @property
    def talk(self) -> list[Message]:
        """The history, and this turn so far."""
        return [*self.history.messages, *self.this_turn]

    @property
    def is_long(self) -> bool:
        """Whether caching the talk is worth a prompt in a less usual order."""
        return size_of(self.talk) >= _LONG_TALK

    @property
    def answers(self) -> list[str]:
        """What the human has said to this turn's questions so far."""
        return [said.content for said in self.clarifications if said.role == "user"]

    @property
    def background(self) -> str | None:
        """The session's system message, for a step that only prepares the answer."""
        told = as_text(self.variables.get(SYSTEM_MESSAGE) or "")
        return f"Whoever writes the answer is told this:\n<told>\n{told}\n</told>" if told else None

    @property
    def findings(self) -> list[Finding]:
        return [each for found in (*self.outer_findings, self.own_findings) for each in found]

    def lookup(self, name: str) -> JsonValue:
        """The variable of this name, else the belief, else None."""
        if name in self.variables:
            return self.variables[name]
        return self.beliefs.get(belief_key(name, self.beliefs))

    def fill(self, template: str | None) -> str | None:
        """The text with each `${name}` of a variable or belief replaced by its value."""
        text = template and filled(template, ChainMap(self.variables, self.beliefs))
        return Volatile(text) if text != template and self.is_long else text

    def hear(self, exchange: Sequence[Message]) -> None:
        """What the human tells an inner agent is known to the agents around it too."""
        for clarifications in (self.clarifications, *self.outer_clarifications):
            clarifications.extend(exchange)

    def with_task(self, task: Sequence[Message]) -> "Scope":
        """The conversation goes on with these messages, and the last of them is the prompt."""
        return replace(
            self,
            lead=[*self.this_turn, *task[:-1]],
            prompt=task[-1].content,
            attachments=(),
            response_format=None,
            is_restated=False,
            clarifications=[],
            outer_clarifications=[self.clarifications, *self.outer_clarifications],
        )

    def asking_for(self, format: ResponseFormat) -> "Scope":
        return replace(self, prompt=f"{self.prompt}\n\n{format.in_words}", response_format=format)

    def asking_only(self, question: str) -> "Scope":
        """For a model that must see nothing of the conversation."""
        return Scope(self.owner, History(), question, self.variables, ChainMap())

    def with_own_variables(self, owner: str) -> "Scope":
        return replace(self, owner=owner, variables=self.variables.new_child())

    def with_tools(self, tools: Sequence[NamedTool], max_rounds: int) -> "Scope":
        if not tools:
            return self
        return replace(self, tools=[*self.tools, *tools], max_tool_rounds=max_rounds)

    def with_effort(self, effort: Effort | None, fixed: bool = False) -> "Scope":
        if effort is None or (self.is_effort_fixed and not fixed):
            return self
        return replace(self, effort=effort, is_effort_fixed=fixed)

    def only_reading(self) -> "Scope":
        """For work that may be thrown away, and so must change nothing."""
        return replace(self, tools=(), tools_for_reading=[*self.tools_for_reading, *self.tools])

    def with_own_findings(self) -> "Scope":
        """For work that runs beside other work, which must not depend on who finishes first."""
        outer = [*self.outer_findings, self.own_findings]
        return replace(self, own_findings=[], outer_findings=outer)

    def forked(self, owner: str) -> "Scope":
        """A copy whose changes no other scope sees."""
        return replace(
            self.with_own_variables(owner).with_own_findings(),
            beliefs=self.beliefs.new_child(),
            clarifications=list(self.clarifications),
            outer_clarifications=(),
        )


def findings_message(findings: Sequence[Finding]) -> list[Message]:
    """The findings, each once, quoted for a model that did not make the calls."""
    outputs = {each.output.quoted(): each.output for each in findings}
    return [Message(role="user", parts=tuple(outputs.values()))] if outputs else []
