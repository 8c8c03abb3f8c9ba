"""The research agent: plans the parts, has them looked up, and writes from the findings."""

from collections.abc import Sequence

from pydantic import Field

from ponder.agents.checks.check import Answer
from ponder.agents.checks.support import SOURCES
from ponder.agents.citations.lines import without_citations
from ponder.agents.errors import Failure
from ponder.agents.models.briefing import briefing
from ponder.agents.models.calls import Request, Source
from ponder.agents.models.messages import Message, system, user
from ponder.agents.patterns.pattern import Pattern
from ponder.agents.patterns.research import prompts
from ponder.agents.patterns.research.checking import checked, results_of
from ponder.agents.patterns.research.inquiry import Inquiry
from ponder.agents.patterns.research.parts import PLAN, Part, findings_text, parts_in
from ponder.agents.runtime import events
from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.generation import answer_with, generate
from ponder.agents.runtime.replies import ANSWER_ANYWAY, Reply
from ponder.agents.runtime.retrieval import material_remarks
from ponder.agents.runtime.turn import Turn
from ponder.agents.runtime.variables import facts_text
from ponder.agents.text.clean import one_line

_NO_MATERIAL = (
    "There is nothing to look in, so this answer is from memory. Attach files, give a folder with "
    "/folder or --folder, or set `search` under [web] in the config."
)


class Research(Pattern):
    briefs = True

    model: str = "advanced"
    workers: list[str] = Field(default=["basic", "intermediate"], min_length=1)

    def named_models(self) -> dict[str, str]:
        workers = {f"workers[{n}]": name for n, name in enumerate(self.workers)}
        return workers | {"model": self.model}

    async def reply(self, turn: Turn) -> Reply:
        if turn.team.profiles[self.model].terse:  # It would think for minutes, to copy a few lines.
            turn.think_less(self.model, "off")
        if not (means := ", ".join(prompts.means_of(turn))):
            turn.notice(_NO_MATERIAL)
            reply, _ = await answer_with(turn, self.model, self.system_message)
            reply.checks = [CheckResult("unknown", "It is from memory.", SOURCES)]
            return reply

        plan = turn.step("plan", PLAN, speaks=True)
        inquiry = Inquiry(plan, self.workers)
        with plan:
            await inquiry.run(parts_in(turn.services.inherited) or await self._plan(plan, means))
        while True:
            parts, failures = list(inquiry.parts.values()), list(inquiry.failures.values())
            if parts and len(failures) == len(parts):
                raise Failure.of(failures)
            with turn.step("answer", "answer", speaks=True) as step:
                reply = await self._answer(step, parts)
            if failures:
                reply.outcome, reply.reasons = "unsure", [failures[-1].problem.cause]
            if not await inquiry.take_steering():  # The human may have steered meanwhile.
                return reply
            with plan:
                await inquiry.run([])

    async def _plan(self, step: Turn, means: str) -> list[Part]:
        if step.team.profiles[self.model].terse:
            messages = [*system(prompts.TERSE_PLANNER), *prompts.without_material(step.scope.talk)]
            questions = (await step.call_for(prompts.Questions, self.model, messages)).parts
            questions = questions or [step.prompt]
        else:
            told = [prompts.PLANNER.format(means), step.scope.background]
            said = await step.call_for(prompts.Plan, self.model, _messages(step, *told))
            if said.question_for_user:
                await step.ask(said.question_for_user, [ANSWER_ANYWAY])
                told.append("Ask the user nothing more.")
                said = await step.call_for(prompts.Plan, self.model, _messages(step, *told))
            questions = said.parts
        return [Part(each) for each in dict.fromkeys(map(str.strip, questions)) if each]

    async def _answer(self, step: Turn, parts: Sequence[Part]) -> Reply:
        is_small, result = step.team.profiles[self.model].terse, None
        # If the user's own questions are the parts, a small model could only garble their answers.
        if is_small and any(each.findings for each in parts) and _make_up(step.prompt, parts):
            text, step.model = _joined(step, parts), step.team.models[self.workers[0]].label
        else:
            text = await self._write(step, parts, is_small)
            result, _ = await checked(step, Answer(text=text, model=self.model), self.workers[0])
            result = result or CheckResult("unknown", "It cites no source.", SOURCES)
        if still_open := [f"- {each.summary}" for each in parts if each.is_open]:
            text = "\n".join([text, "", "**Still open**", *still_open]).lstrip()
        step.report(text=text)
        checks = results_of(parts, result)
        return Reply(text=text, by=step.author, model=step.model, step=step.path, checks=checks)

    async def _write(self, step: Turn, parts: Sequence[Part], is_small: bool) -> str:
        messages = _messages(
            step,
            *step.scope.instructions,
            prompts.TERSE_WRITER if is_small else prompts.WRITER,
            step.scope.fill(self.system_message),
            *material_remarks(step, self.model, has_tools=False, cites=False),
        )
        findings = findings_text(parts)  # A small model reads slowly, and cannot quote.
        if parts:
            messages.append(user(without_citations(findings) if is_small else findings))
        told = "" if is_small else briefing(with_setting=True, may_offer_facts=False)
        request = Request(messages=messages, briefing=told)
        return (await generate(step, self.model, request, use_tools=False)).completion.text


def _messages(step: Turn, *told: str | None) -> list[Message]:
    return [*system(*told, facts_text(step.beliefs)), *prompts.without_material(step.scope.talk)]


def _make_up(prompt: str, parts: Sequence[Part]) -> bool:
    """Whether the message holds nothing but these questions."""
    for part in parts:
        prompt = prompt.replace(part.question, "")
    return not any(map(str.isalpha, prompt))


def _joined(step: Turn, parts: Sequence[Part]) -> str:
    """The findings as they are, with their sources numbered through."""
    lines, sources = [], list[Source]()
    for part in (each for each in parts if each.findings):
        own = [
            s.model_copy(update={"number": n}) for n, s in enumerate(part.sources, len(sources) + 1)
        ]
        sources += own
        marks = "".join(f" [{each.number}]" for each in own)
        doubt = "" if part.state == "supported" else " *(unchecked)*"
        lines.append(f"- {one_line(without_citations(part.findings), 2000)}{marks}{doubt}")
    step.services.emit(step.path, events.Cited(sources=sources))
    return "\n".join(lines)
