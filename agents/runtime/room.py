"""How many tokens a prompt may take, for work that is planned before any request is made."""

from collections.abc import Sequence
from contextlib import suppress

from ponder.agents.errors import Failure
from ponder.agents.models.settings import Model
from ponder.agents.runtime.open_step import OpenStep
from ponder.agents.runtime.services import TurnServices


def learnt_room(services: TurnServices, models: Sequence[Model], most: int) -> int:
    """Half of the shortest request that one of the models has not taken."""
    too_long = filter(None, map(services.overflows.shortest, models))
    return min([most, *(tokens // 2 for tokens in too_long)])


async def smallest_room(
    services: TurnServices, models: Sequence[Model], size: int, most: int
) -> int:
    """Journal it, since what is known of a window may change before the turn is resumed."""
    rooms = [learnt_room(services, models, most)]
    for model in models:
        with suppress(Failure):  # Such as a missing key, which its own call will report.
            rooms += filter(None, [await services.gateway.prompt_budget(model, size)])
    return min(rooms)


async def room_for(step: OpenStep, names: Sequence[str], size: int, most: int) -> int:
    models = [step.team.models[name] for name in names]
    return await step.effects.run("room", lambda: smallest_room(step.services, models, size, most))
