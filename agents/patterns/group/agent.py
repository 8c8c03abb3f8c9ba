"""Who has the floor, round by round."""

from typing import Annotated, Self

from pydantic import Field, JsonValue, model_validator

from ponder.agents.errors import Failure, suggest
from ponder.agents.models.messages import assistant, user
from ponder.agents.models.settings import OrName, Positive
from ponder.agents.patterns.diagram import Arrow, Box, Diagram
from ponder.agents.patterns.group import prompts
from ponder.agents.patterns.group.members import END, ENDINGS, STAY, USER, Member
from ponder.agents.patterns.group.prompts import Speech
from ponder.agents.patterns.pattern import Pattern, model_behind
from ponder.agents.runtime.generation import answer_with
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.tool_calls import ToolUse
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import plural


class Group(Pattern):
    agents: list[Annotated[Member, OrName]] = Field(min_length=1)
    initial_agent: str | None = None
    after_work: str = END
    max_rounds: Positive = 20
    context_variables: dict[str, JsonValue] = {}

    @model_validator(mode="after")
    def _names_its_members(self) -> Self:
        names = [member.name for member in self.agents]
        for name in names:
            if name in ENDINGS or names.count(name) > 1:
                raise ValueError(f'"{name}" cannot be a member: the name is taken')
        targets = [self.after_work, *(name for each in self.agents for name in each.targets())]
        unknown = [name for name in targets if name not in (*names, *ENDINGS)]
        unknown += [name for name in [self.initial_agent] if name and name not in names]
        for name in unknown:
            advice = suggest(name, [*names, *ENDINGS])
            raise ValueError(f'"{name}" is not in this group. {advice}'.rstrip("."))
        return self

    def slots(self) -> dict[str, str]:
        return {f"agents[{index}]": member.name for index, member in enumerate(self.agents)}

    async def reply(self, turn: Turn) -> Reply:
        members = {member.name: member for member in self.agents}
        turn.reset({k: v for k, v in self.context_variables.items() if k not in turn.variables})
        floor = f"{turn.author}_speaker"
        speaker = str(turn.variables.get(floor))
        speaker = speaker if speaker in members else self._first
        talk: list[Speech] = []
        reply: Reply | None = None
        for _ in range(self.max_rounds):
            turn.set(floor, speaker)
            if forced := members[speaker].forced(turn.scope.lookup):
                target = forced.target
                with turn.step(f"{speaker} → {target}", "handoff", aside=True) as step:
                    step.report(note=forced.condition)
            else:
                said, target = await self._give_floor(turn, members[speaker], talk)
                reply = said if said.text.strip() else reply
            if target in (USER, END):
                break
            speaker = speaker if target == STAY else target

        if target != USER:  # The next message starts afresh.
            turn.set(floor, self._first)
        limit = f"The group reached its limit of {plural(self.max_rounds, 'round')}"
        if reply is None:
            ending = "The group ended" if target in (USER, END) else limit
            raise Failure(f"{ending} before any member gave an answer.", "Check its hand-offs.")
        if target not in (USER, END):
            turn.notice(f"{limit}. This is the last that was said.")
            reply.outcome = "limit"
        return reply

    async def _give_floor(
        self, turn: Turn, member: Member, talk: list[Speech]
    ) -> tuple[Reply, str]:
        agent, choices = turn.team.agent(member.name), member.choices(turn.scope.lookup)
        uses: list[ToolUse] = []
        with turn.agent_step(
            member.name,
            speaks=True,
            aside=True,
            instructions=[
                turn.scope.fill(self.system_message),
                turn.scope.fill(member.system_message),
            ],
            task=prompts.talk_for(member.name, talk, turn.prompt),
        ) as step:
            if model := agent.plain_model():
                # A model of poor judgement is not trusted with a tool where a plain choice will do.
                profile = turn.team.profiles[model]
                is_trusted = profile.judges_well and profile.calls_tools
                transfers = prompts.transfer_tools(choices) if is_trusted else []

                def is_over(latest: list[ToolUse]) -> bool:
                    is_forced = member.forced(turn.scope.lookup) is not None
                    return is_forced or any(use.next_agent for use in latest)

                reply, uses = await answer_with(
                    step, model, agent.system_message, transfers, is_over
                )
            else:
                reply, transfers = await agent.reply(step), []

            handing = {tool.spec.name for tool in transfers}
            chosen = next((use.next_agent for use in uses if use.name in handing), None)
            if choices and not transfers:
                chosen = await _choose(step, member, choices, reply.text)
            talk.append(Speech(member.name, reply.text, uses))
            results = [use for use in uses if use.name not in handing]
            target = chosen or self._named_by(results, turn) or self._by_rule(turn, member, uses)
            if not reply.text.strip() and results:
                reply.text = results[-1].finding.output.text
            note = "" if target in ENDINGS else f"to {target}"
            step.report(text=reply.text, note=": ".join(filter(None, [note, one_line(reply.text)])))
        return reply, target

    def _named_by(self, uses: list[ToolUse], turn: Turn) -> str | None:
        for use in uses:
            if use.next_agent in (*self.slots().values(), *ENDINGS):
                return use.next_agent
            if use.next_agent:
                turn.notice(f'{use.name} named "{use.next_agent}", who is not in this group.')
        return None

    def _by_rule(self, turn: Turn, member: Member, uses: list[ToolUse]) -> str:
        if uses and member.forced(turn.scope.lookup):  # Its tools have made a condition true.
            return STAY
        return member.after_work or self.after_work

    @property
    def _first(self) -> str:
        return self.initial_agent or self.agents[0].name

    def diagram(self, name: str) -> Diagram:
        arrows = []
        for member in self.agents:
            ways = [(h.target, h.when or "hand off", h.condition or "") for h in member.handoffs]
            ways.append((member.after_work or self.after_work, "after work", ""))
            arrows += [
                Arrow(member.name, member.name if target == STAY else target, label, when=condition)
                for target, label, condition in ways
            ]
        names = dict.fromkeys([*self.slots().values(), *(arrow.dest for arrow in arrows)])
        return Diagram([Box(each, each, is_start=each == self._first) for each in names], arrows)


async def _choose(step: Turn, member: Member, choices: dict[str, str], said: str) -> str | None:
    with step.step("choose who is next", "call") as call:
        spoken = [assistant(said)] if said.strip() else []
        messages = [*call.conversation(), *spoken, user(prompts.choose(choices))]
        model = model_behind(step.team, member.name)
        chosen = (await call.call_for(prompts.choice_shape(choices), model, messages)).next
        call.report(note=chosen)
    return next((name for name in choices if name.casefold() == chosen.strip().casefold()), None)
