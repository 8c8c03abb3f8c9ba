"""What the next message will send, to whom and at what cost, and what an earlier one sent."""

import asyncio
from contextlib import closing, suppress
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from ponder.agents.config.tuning import tuned
from ponder.agents.errors import Failure
from ponder.agents.models.calls import Request, Usage
from ponder.agents.models.gateway import Gateway
from ponder.agents.models.settings import Model
from ponder.agents.patterns.pattern import Pattern, model_behind, models_of, pattern_of
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.sessions.dry_run import Call, DryRun
from ponder.agents.sessions.request_items import LATER, Item, items_of
from ponder.agents.sessions.session import Session
from ponder.agents.store.database import Store

_USUAL_REPLY = 200  # In tokens.


class Receiver(NamedTuple):
    model: Model
    usd: float | None
    """For one call. That of a later receiver has the items that are marked as later too."""


class Preview(NamedTuple):
    request: Request
    items: list[Item]
    window: int | None
    receivers: list[Receiver]
    """The first is sent the items. The others are those that the agent may go on to."""
    most_usd: float | None
    """For the whole turn, if its agent can tell."""
    warnings: list[str]

    @property
    def tokens(self) -> int:
        """Of the first request."""
        return sum(item.tokens for item in self.items if item.note != LATER)


async def preview_of(turn: TurnRecord, session: Session, store: Store, gateway: Gateway) -> Preview:
    """`turn` is from `Session.unsent_turn`."""
    team, agent = tuned(session.team, turn.options), turn.agent
    names = models_of(team, agent) or [model_behind(team, agent)]
    run = DryRun(store, gateway, is_a_preview=True)
    if _is_built_in(team, agent):  # The user's own code runs only when they send a message.
        await run.run(turn, session.id, session.team)
    if run.first is None:
        run, turn.agent = DryRun(store, gateway, is_a_preview=True), names[0]
        run.warnings.append(f"This is what a plain chat would send. {agent} may differ.")
        await run.run(turn, session.id, session.team)
    if run.first is None:
        raise Failure(f"What {agent} will send cannot be worked out.")
    (first, request), window = run.first, None
    if first.label != team.models[names[0]].label:
        run.warnings += pattern_of(team, agent).why_it_starts_higher(turn)
    try:
        request, window = await gateway.as_sent(first, request, run.warnings.append)
    except Failure as failure:
        run.warnings.append(failure.problem.cause)
    items = await asyncio.to_thread(items_of, request, turn, run.material)
    in_all = sum(item.tokens for item in items)
    later = sum(item.tokens for item in items if item.note == LATER)

    async def receiver(model: Model) -> Receiver:
        tokens = in_all - later if model is first else min(in_all, model.context_window or in_all)
        # The ledger knows what this model's replies have cost of late.
        extra = store.ledger.extra_cost(model.label)
        usage = Usage(input_tokens=tokens, output_tokens=0 if extra else _USUAL_REPLY)
        usd = await gateway.estimate(model, usage)
        return Receiver(model, usd and usd + (extra.usual_usd if extra else 0))

    others = (team.models[name] for name in [*names, *filter(None, [team.checker])])
    models = {first.identity.served_as: first}
    for each in others:
        models.setdefault(each.identity.served_as, each)
    receivers = [await receiver(each) for each in models.values()]
    most_usd = await forecast_cost(gateway, team, in_all, pattern_of(team, agent))
    return Preview(request, items, window, receivers, most_usd, run.warnings)


async def forecast_cost(gateway: Gateway, team: Team, tokens: int, agent: Pattern) -> float | None:
    """About the most dollars that a turn would take, if all its models have prices."""
    costs = [
        await gateway.estimate(team.models[model], usage)
        for model, usage in agent.forecast_usage(tokens).items()
    ]
    return None if None in costs else sum(filter(None, costs))


async def first_request(team: Team, gateway: Gateway, model: Model, prompt: str) -> Request | None:
    """That of the default agent with `model` in every place. None if it asks the user first."""
    team = replace(team, models=dict.fromkeys(team.models, model))
    with closing(Store(kinds=team.kinds, in_memory=True)) as store:
        session, run = Session(store, gateway, team), DryRun(store, gateway, is_a_preview=True)
        await run.run(session.unsent_turn(prompt), session.id, team)
    return run.first and run.first[1]


async def calls_of(
    step: str, turn: TurnRecord, session: Session, store: Store, gateway: Gateway
) -> list[Call]:
    """What a step was sent and what it got back, as far as the turn can be replayed."""
    await store.written()
    run, calls = DryRun(store, gateway, is_a_preview=False), list[Call]()
    if turn.agent in session.team.agents:
        await run.run(store.turn(turn.id), session.id, session.team)
    for call in (each for each in run.replayed if each.step == step):
        request = call.request
        if request.briefing:
            dated = request.briefing.replace(
                str(date.today()), str(turn.created.astimezone().date())
            )
            request = request.model_copy(update={"briefing": dated})
        with suppress(Failure):  # Such as a key that has since gone.
            request, _ = await gateway.as_sent(call.model, request, lambda notice: None)
        calls.append(call._replace(request=request))
    return calls


def _is_built_in(team: Team, name: str) -> bool:
    agent = team.agent(name)
    is_own = type(agent).__module__.startswith("ponder.")
    return is_own and all(_is_built_in(team, slot) for slot in agent.slots().values())
