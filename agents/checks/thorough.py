"""Every check that applies to an answer, for a user who has asked for that."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from ponder.agents.checks.by_claim import checked_claims
from ponder.agents.checks.check import Answer, Check, results_of
from ponder.agents.checks.claims import Claim, result_of
from ponder.agents.checks.computed import COMPUTED, recomputed
from ponder.agents.checks.manual import manual
from ponder.agents.checks.program import program
from ponder.agents.checks.sandbox import sandbox
from ponder.agents.checks.second_opinion import SECOND_OPINION, second_opinion
from ponder.agents.checks.shape import is_short, works_out_a_number
from ponder.agents.citations.lines import without_citations
from ponder.agents.runtime.check_result import CheckResult
from ponder.agents.runtime.turn import Turn

CLAIMS = "claims"
FREE_CHECKS: dict[str, Check] = {"manual": manual, "sandbox": sandbox}
"""They call no model."""
_ALONE = "A check of it takes a second model, and no other is at hand."


class Findings(NamedTuple):
    results: list[CheckResult]
    claims: list[Claim]


async def check_thoroughly(
    step: Turn, answer: Answer, question: str, other: str | None, made: Collection[str] = ()
) -> Findings:
    """`other` is the ablest model that did not write the answer. The step must not see that.

    `made` names the checks that it has had. Of those, only a second opinion could say more.
    """
    has_material = step.services.material.has_any
    checks = {**FREE_CHECKS, **step.team.registry.checks}
    is_json = step.scope.response_format is not None
    is_comparable = bool(question) and (is_json or is_short(answer)) and not has_material
    if is_comparable and works_out_a_number(answer.text, question):
        checks["program"] = program
    if is_comparable and other and step.team.profiles[other].judges_well:
        checks[SECOND_OPINION] = partial(second_opinion, other)
    if question and step.services.material.has_tables:
        checks[COMPUTED] = recomputed
    left = {
        name: each for name, each in checks.items() if name == SECOND_OPINION or name not in made
    }
    results = await results_of(left, step, answer)

    # A model may hold its own claims against the material, but not against its own memory.
    judge = other or (answer.model if has_material else None)
    if is_comparable or judge is None:
        alone = [] if results or made else [CheckResult("unknown", _ALONE, SECOND_OPINION)]
        return Findings(results or alone, [])
    claims = await checked_claims(step, without_citations(answer.text), question, judge)
    state = "in the sources" if has_material else f"confirmed by {step.team.models[judge].label}"
    return Findings([*results, result_of(claims, CLAIMS, state)], claims)
