"""A cheap model looks one part up, in a window of its own."""

from collections.abc import Sequence
from dataclasses import replace

from ponder.agents.checks.check import Answer
from ponder.agents.citations.lines import without_citations
from ponder.agents.errors import Declined, Failure
from ponder.agents.models.history import History
from ponder.agents.models.weights import same_weights
from ponder.agents.patterns.research import prompts
from ponder.agents.patterns.research.checking import checked
from ponder.agents.patterns.research.parts import Part
from ponder.agents.runtime.tool_loop import has_spent
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.clean import one_line
from ponder.agents.tools.tool import MATERIAL

_READS_UNTIL = 0.4
"""The share of the budget. The rest is for the findings, their checks and the answer."""


async def look_up(step: Turn, workers: Sequence[str]) -> Part:
    """The step's label is the question. Each worker tries it if the one before came to nothing."""
    request = "\n".join(each.content for each in prompts.without_material(step.scope.this_turn))
    _narrow_to_the_part(step)
    part, failures, before = Part(step.label), list[Failure](), None
    for model in workers:
        if before:
            if _would_repeat(step, before, model) or await has_spent(step, _READS_UNTIL):
                break
            step.report(details={f"Tried by {before}": part.note})
        before = model
        try:
            part, failures = await _try(step, model, workers[0], request, part.note), []
        except Declined:
            raise
        except Failure as failure:
            failures.append(failure)
            part = Part(step.label, "open", failure.problem.cause)
        if not part.is_open:
            break
    if failures:
        raise Failure.of(failures)
    return part


def _narrow_to_the_part(step: Turn) -> None:
    """It sees none of the conversation, and ponder searches with its question."""
    scope, material = step.scope, step.services.material
    images = [each for each in scope.attachments if each.image]
    step.scope = replace(
        scope.only_reading().with_own_findings(),
        history=History(),
        prompt=step.label,
        attachments=[*material.attachments, *images],
        instructions=(),
        lead=(),
        clarifications=[],
    )
    material = replace(material, prompt=step.label, earlier="")
    step.services = replace(step.services, material=material, reads_until=_READS_UNTIL)


def _would_repeat(step: Turn, before: str, model: str) -> bool:
    """A small model cannot search, so it would be given the same passages."""
    team = step.team
    return team.profiles[model].terse and same_weights(team.models[before], team.models[model])


async def _try(step: Turn, model: str, judge: str, request: str, fault: str) -> Part:
    told = [prompts.WORKER.format(request), fault and prompts.TRY_AGAIN.format(fault)]
    if step.team.profiles[model].terse:
        told = [prompts.TERSE_WORKER]
    text = (await step.call(model, step.conversation(*told))).text
    result, sources = await checked(step, Answer(text=text, model=model), judge)
    if result and result.verdict == "failed":
        return Part(step.label, "open", result.detail)
    quotes = (f'[{each.number}] {each.source}: "{one_line(each.quote, 1000)}"' for each in sources)
    findings = "\n".join([without_citations(text), *quotes])
    if result:
        is_passed = result.verdict == "passed"
        return Part(
            step.label, "supported" if is_passed else "unchecked", result.detail, findings, sources
        )
    if any(each.source != MATERIAL and not each.has_failed for each in step.scope.own_findings):
        return Part(step.label, "unchecked", "It rests on a tool's result.", findings)
    return Part(step.label, "open", "No source was found for it.", findings)
