"""A turn as its events have left it. This is what the screen shows and the store keeps."""

import operator
from datetime import UTC, datetime
from typing import Literal

from pydantic import Field, JsonValue

from ponder.agents.errors import Problem
from ponder.agents.models.calls import Source, Usage
from ponder.agents.models.response_format import ResponseFormat
from ponder.agents.runtime.attachments import Attachment
from ponder.agents.runtime.charge import Charge
from ponder.agents.runtime.replies import CheckRequest, Exchange, Question, Record, Reply, Steer
from ponder.agents.runtime.step import TOOL, Step
from ponder.agents.runtime.step_paths import ROOT, is_within
from ponder.agents.runtime.variables import Context, Edit
from ponder.agents.runtime.views import StepView, TurnView, Viewer

TurnStatus = Literal["running", "finished", "waiting", "failed", "stopped"]


class TurnRecord(Record, arbitrary_types_allowed=True):
    id: int = 0
    revision: int = Field(default=0, exclude=True)
    """How often it had been stored when this copy was read or written."""
    parent: int | None = None
    number: int
    agent: str
    prompt: str
    attachments: list[Attachment] = Field(default_factory=list)
    attachment_notes: list[str] = Field(default_factory=list, exclude_if=operator.not_)
    """On what was named for attaching, and left out or masked."""
    unmasked: bool = Field(default=False, exclude=True)
    """Whether this run sends material with its secrets."""
    ground_truth: str | None = None
    initial: Context = Field(default_factory=Context)
    """The variables and beliefs that it started with."""
    kept_facts: dict[str, JsonValue] = Field(default_factory=dict, exclude_if=operator.not_)
    """As they stood when it started. It sees them as beliefs, and does not pass them on."""
    compacts: bool = Field(default=False, exclude_if=operator.not_)
    """Whether it only summarises the turns before it."""
    check: CheckRequest | None = Field(default=None, exclude_if=operator.not_)
    response_format: ResponseFormat | None = Field(default=None, exclude_if=operator.not_)
    stands_alone: bool = Field(default=False, exclude_if=operator.not_)
    """Whether it sees none of the turns before it, as a line of a batch does."""
    options: dict[str, dict[str, JsonValue]] = Field(default_factory=dict)
    """By agent, the settings that were changed for this turn."""
    inherited: list[Step] = Field(default_factory=list)
    """The steps of an ended turn that this one goes on from, with its root moved to the turn's."""
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    status: TurnStatus = "running"
    seconds: float = 0

    steps: dict[str, Step] = Field(default_factory=dict)
    speaker: str | None = None
    activity: str = Field(default="", exclude=True)
    notices: list[str] = Field(default_factory=list)
    charges: dict[str, Charge] = Field(default_factory=dict)

    variables: dict[str, JsonValue] = Field(default_factory=dict)
    changed: list[str] = Field(default_factory=list)
    beliefs: dict[str, JsonValue] = Field(default_factory=dict)

    reply: Reply | None = None
    top_tier_usd: float | None = None
    question: Question | None = None
    problem: Problem | None = None

    exchanges: list[Exchange] = Field(default_factory=list)
    doubted: list[str] = Field(default_factory=list)
    doubted_reply: Reply | None = None
    """It stands again if the human leaves the question that their doubt raised."""
    steers: list[Steer] = Field(default_factory=list)
    edits: list[Edit] = Field(default_factory=list)
    kept: bool = False
    marks: dict[str, bool] = Field(default_factory=dict)
    """By the step that wrote it, whether the human found an answer right."""
    correction: str | None = None
    viewer: Viewer = Field(default_factory=Viewer, exclude=True, repr=False)

    @property
    def usage(self) -> Usage:
        return Usage.total(charge.usage for charge in self.charges.values())

    @property
    def lacks_its_images(self) -> bool:
        """Whether it was read for display, with only the names of its images."""
        return any(file.image == "" for file in self.attachments)

    @property
    def spending(self) -> tuple[int, float]:
        """Its calls, and the cost of those that have a price."""
        return len(self.charges), sum(each.usage.cost_usd or 0 for each in self.charges.values())

    @property
    def context(self) -> Context:
        """What the next turn starts with."""
        grants = sorted(set(self.initial.grants).union(*(each.grants for each in self.exchanges)))
        settings = self.initial.settings
        context = Context(
            variables=self.variables, beliefs=self.beliefs, grants=grants, settings=settings
        )
        return context.edited(self.edits)

    def charges_within(self, step: str) -> list[Charge]:
        return [charge for charge in self.charges.values() if is_within(charge.step, step)]

    @property
    def writer(self) -> Step | None:
        """The step whose text the chat shows: the one that speaks now, or else the best so far."""
        if self.reply is not None:
            return self.steps.get(self.reply.step or "")
        speaker = self.steps.get(self.speaker or "")
        if speaker is None or speaker.text or self.status == "running":
            return speaker
        written = [step for step in self.steps.values() if step.speaks and step.text]
        return max(reversed(written), key=lambda step: step.score or 0, default=speaker)

    @property
    def written(self) -> str:
        """The agent's final text, or what there is of it."""
        return self.reply.text if self.reply else self.writer.text if self.writer else ""

    @property
    def answer(self) -> str:
        """What stands as the answer, which is the human's if they gave one."""
        return self.written if self.correction is None else self.correction

    @property
    def sources(self) -> list[Source]:
        """What the text cites. An agent that passes on another's text passes on its sources."""
        if (writer := self.writer or self.steps.get(ROOT)) is None:
            return []
        citing = (step for step in self.steps.values() if step.sources and step.text == writer.text)
        return writer.sources or next((step.sources for step in citing), [])

    @property
    def asides(self) -> list[Step]:
        """The work that the chat folds away: attempts, drafts, reviews, inner chats, tool calls."""
        writer = self.writer if self.written else None
        shown: list[Step] = []
        for step in self.steps.values():
            if not step.aside or step.status in ("running", "waiting", "stopped"):
                continue
            is_the_answer = writer is not None and (
                is_within(writer.path, step.path)
                or (is_within(step.path, writer.path) and step.text == writer.text)
            )
            if not is_the_answer and not any(is_within(step.path, s.path) for s in shown):
                shown.append(step)
        return shown

    @property
    def mark(self) -> bool | None:
        return self.marks.get(self.reply.step or ROOT) if self.reply else None

    @property
    def next_tier(self) -> str | None:
        """Who would answer if the human doubted the reply."""
        return getattr(self.reply, "next_tier", None)

    @property
    def is_unsure(self) -> bool:
        """Whether the turn ended unsure or cut off, and the human has not settled it."""
        if self.reply is None or self.kept or self.correction is not None:
            return False
        return self.reply.outcome == "unsure" or self.reply.cut_off

    @property
    def unsure_title(self) -> str:
        if self.reply and self.reply.cut_off:
            return "Cut off"
        is_disputed = self.reply and self.reply.standing == "disputed"
        return "Disputed" if is_disputed else self.view.unsure_title or "Not sure"

    @property
    def problems(self) -> list[Problem]:
        """What a retry would try again: the turn's failure, or those behind an unsure end."""
        if self.problem is not None:
            return [self.problem]
        # A tool that failed may still have taken effect, so a retry leaves it be.
        steps = (step for step in self.steps.values() if self.is_unsure and step.kind != TOOL)
        return [step.problem for step in steps if step.problem]

    @property
    def view(self) -> TurnView:
        return self.viewer.of_turn(self, self.status == "finished")

    def view_of(self, step: Step) -> StepView:
        return self.viewer.of_step(step)

    def mark_interrupted(self) -> None:
        """Read a turn that was stored while it ran: its process was killed."""
        if self.status == "running":
            self.status = "stopped"
            for step in self.steps.values():
                if step.status == "running":
                    step.status = "stopped"
