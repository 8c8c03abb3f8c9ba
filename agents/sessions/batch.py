"""Many messages that run at once, as the turns of one session. None of them sees another."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence

from ponder.agents.errors import BadInput
from ponder.agents.models.gateway import GatewayLike
from ponder.agents.patterns.pattern import model_behind, models_of
from ponder.agents.runtime.journal import fingerprint, settings_fingerprint
from ponder.agents.runtime.replies import CheckRequest
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.sessions import new_turn
from ponder.agents.sessions.runner import Runner
from ponder.agents.sessions.session import Session
from ponder.agents.sessions.subscriptions import Subscriptions
from ponder.agents.store.database import Store
from ponder.agents.store.rows import BATCH, title_for


async def sample_turn(session: Session, attach: Sequence[new_turn.Attachable]) -> TurnRecord:
    """What a new session would start with, but for the message."""
    turn = new_turn.turn_after(None, session.team, session.agent, session.options)
    turn.initial, turn.response_format = session.opening_context, session.response_format
    turn.kept_facts = {key: fact.value for key, fact in session.kept.items()}
    turn.check = CheckRequest() if session.checks_thoroughly else None
    turn.unmasked, turn.stands_alone = session.unmasked, True
    if attach:
        await new_turn.add_attachments(turn, attach, session.unmasked)
    return turn


class Batch:
    """The same batch, run again, finds its turns and goes on with those that did not finish."""

    def __init__(
        self, store: Store, gateway: GatewayLike, team: Team, sample: TurnRecord, title: str
    ) -> None:
        """Each turn is like `sample`, whose own prompt only tells the batch from others."""
        self._store, self._gateway, self._team = store, gateway, team
        self.sample, self._title = sample, title_for(title)
        names = models_of(team, sample.agent) or [model_behind(team, sample.agent)]
        models = [team.models[name] for name in names]
        self.at_once = 2 * max(model.max_concurrency for model in models)
        """Twice what a model takes, so that a call is waiting whenever one ends."""
        settings = sample.model_dump(mode="json", exclude={"created", "kept_facts"})
        identities = [model.identity._replace(api_base=None) for model in models]
        agent = settings_fingerprint(team.agent(sample.agent))
        self.id = BATCH + fingerprint(settings, sample.unmasked, identities, agent)[:10]
        if not store.locks.acquire(self.id):
            raise BadInput("This batch is running in another ponder.")
        self._tab = store.ledger.tab(self.id, 0, 0)  # Held, so that all lines share it.
        self.subscriptions = Subscriptions()
        self.allow_downloads = False
        stored = store.session(self.id) if store.has_session(self.id) else None
        self._head, self._count = (stored.head, stored.turns) if stored else (None, 0)
        self._earlier = defaultdict[str, list[int]](list)
        query = """SELECT id, json_extract(messages, '$[0].content') FROM turns
            WHERE session = ? ORDER BY id DESC"""
        for id, prompt in store.read(query, self.id):
            self._earlier[fingerprint(prompt)].append(id)

    async def turn_for(
        self, message: str, notes: list[str], is_of_use: Callable[[TurnRecord], bool]
    ) -> TurnRecord:
        """That of an earlier run if it is of use, or else a new one. Ask for one at a time."""
        sample = self.sample
        turn = new_turn.turn_after(None, self._team, sample.agent, sample.options)
        new_turn.copy_message(turn, sample, sample.attachments)
        new_turn.write_message(turn, self._team, message)
        while ids := self._earlier.get(fingerprint(turn.prompt)):
            if is_of_use(earlier := self._store.turn(ids.pop())):
                return earlier
        new_turn.set_starting_context(turn, self._team)
        turn.check, turn.kept_facts = sample.check, sample.kept_facts
        turn.attachment_notes = [*sample.attachment_notes, *notes]
        turn.parent, turn.number = self._head, self._count + 1
        is_first = self._head is None
        await asyncio.wrap_future(
            self._store.add_turn(self.id, self._title, turn.agent, turn, is_first)
        )
        self._head, self._count = turn.id, turn.number
        return turn

    async def finish(self, turn: TurnRecord) -> None:
        """Run it until it ends or needs the human. No finished call is made again."""
        store, turn.unmasked = self._store, self.sample.unmasked
        if places := [place for problem in turn.problems for place in problem.effects]:
            store.forget(turn.id, places)
        await store.written()
        with store.claim(turn):
            runner = Runner(store, self._gateway, self.id, self.subscriptions)
            await runner.run(turn, self._team, (0, 0), self.allow_downloads)
