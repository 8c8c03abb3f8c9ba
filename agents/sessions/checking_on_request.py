"""`/check`, `ask --check`, `ponder check` and MCP's `check`: every check that applies to a text."""

from collections.abc import Collection
from dataclasses import replace
from itertools import takewhile

from ponder.agents.checks.check import Answer
from ponder.agents.checks.claims import VERDICTS, Claim
from ponder.agents.checks.thorough import CLAIMS, Findings, check_thoroughly
from ponder.agents.citations.lines import citations_in
from ponder.agents.config.roles import ROLES
from ponder.agents.formats.evidence import evidence_of
from ponder.agents.models.history import number_of
from ponder.agents.models.messages import Text, ToolOutput
from ponder.agents.models.weights import same_weights
from ponder.agents.patterns.pattern import model_behind, models_of, models_that_ask_first
from ponder.agents.runtime.check_result import standing_of
from ponder.agents.runtime.material import Material
from ponder.agents.runtime.replies import CheckRequest, Reply
from ponder.agents.runtime.scope import Scope
from ponder.agents.runtime.turn import Turn
from ponder.agents.text.clean import one_line


async def report_on(request: CheckRequest, root: Turn) -> Reply:
    """The reply of a turn that only checks. Its `data` lists the claims with their verdicts."""
    writer = name_of(request.model, root)
    can_quote = writer and not root.team.profiles[writer].terse
    if request.turn and can_quote and not _used_material(request, root.scope):
        root.services.material = Material([], request.question)
    is_earlier = request.turn and any(number_of(t) > request.turn for t in root.scope.history.turns)
    root.scope = _before_the_answer(root.scope, request)
    results, claims = await _findings(request, root)
    # A check of the text as a whole counts as one claim, if it could tell.
    claims += [
        Claim(one_line(request.text, 200), VERDICTS[each.verdict], each.check, each.detail)
        for each in results
        if each.verdict in VERDICTS and each.check != CLAIMS
    ]
    text, checks = evidence_of(results), [each.plain() for each in results]
    if is_earlier:
        text = f"On the answer to “{one_line(request.question or request.text, 80)}”:\n\n{text}"
    root.report(text=text)
    return Reply(
        text=text,
        by="check",
        step=root.path,
        checks=checks,
        standing=standing_of(checks, may_pass=True),
        data=[each._asdict() for each in claims],
    )


async def with_every_check(reply: Reply, root: Turn) -> Reply:
    request = CheckRequest(text=reply.text, question=root.prompt, model=reply.model)
    made = [each.check for each in reply.checks]
    found = [each.plain() for each in (await _findings(request, root, made)).results]
    return reply.model_copy(update={"checks": list(dict.fromkeys([*reply.checks, *found]))})


def name_of(label: str | None, root: Turn) -> str | None:
    """In the config, of the model with this label."""
    return next((name for name, model in root.team.models.items() if model.label == label), None)


async def _findings(request: CheckRequest, root: Turn, made: Collection[str] = ()) -> Findings:
    writer = name_of(request.model, root)
    other = _ablest_other_model(root, writer)
    answer = Answer(
        text=request.text, model=writer or other or model_behind(root.team, root.author)
    )
    return await check_thoroughly(root, answer, request.question, other, made)


def _ablest_other_model(root: Turn, writer: str | None) -> str | None:
    """The checker, or else one of the agent's own or of the roles, that need not be asked for."""
    team = root.team
    guarded = models_that_ask_first(team)
    names = [team.checker, *reversed(models_of(team, root.author)), *reversed(ROLES)]
    shunned = [model for name, model in team.models.items() if name in {*guarded, writer}]
    for name in filter(None, names):
        if not any(same_weights(team.models[name], each) for each in shunned):
            return name
    return None


def _used_material(request: CheckRequest, scope: Scope) -> bool:
    """Otherwise the session's files say nothing of its claims."""
    said = [each for each in scope.history.messages if each.earlier_turn == request.turn]
    has_files = any(part.documents for each in said for part in each.all(Text))
    has_findings = any(each.all(ToolOutput) for each in said)
    return has_files or has_findings or any(citations_in(request.text))


def _before_the_answer(scope: Scope, request: CheckRequest) -> Scope:
    """What the writer saw, so that another model can answer blind."""
    if request.turn is None:
        return scope.asking_only(request.question)
    turns = scope.history.turns
    asked = (each for turn in turns if number_of(turn) == request.turn for each in turn)
    lead = list(takewhile(lambda message: message.role == "user", asked))
    history = replace(scope.history, turns=[t for t in turns if number_of(t) < request.turn])
    return replace(
        scope, history=history, prompt=request.question, lead=lead, is_restated=bool(lead)
    )
