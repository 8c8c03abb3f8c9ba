"""Everything that sessions need, opened once and closed once."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ponder.agents.config.kept_facts import KeptFacts
from ponder.agents.config.load import Config, load_config
from ponder.agents.config.preferences import Preferences
from ponder.agents.config.roles import ROLES, Roles
from ponder.agents.errors import BadInput, StoreError
from ponder.agents.files.json_text import well_formed_value
from ponder.agents.models.gateway import Gateway
from ponder.agents.models.local.catalog import SMOLLM3
from ponder.agents.models.settings import Model
from ponder.agents.runtime.registry import Registry
from ponder.agents.runtime.team import Team
from ponder.agents.runtime.variables import MODEL
from ponder.agents.sessions.session import Session
from ponder.agents.store.database import Store
from ponder.agents.text.clean import well_formed

if TYPE_CHECKING:
    from ponder.agents.patterns.pattern import Pattern


class Workspace:
    def __init__(
        self,
        config: Path | str | None = None,
        model: str | None = None,
        agents: Mapping[str, "Pattern | dict[str, Any]"] | None = None,
        models: Mapping[str, Mapping[str, Any]] | None = None,
        effort: str | None = None,
        folder: Path | str | None = None,
    ) -> None:
        """`agents` and `models` join those of the config. The others are the command's flags."""
        self._model, self._effort, self._folder = model, effort, folder
        self._config_file = None if config is None else Path(config)
        self._load = partial(
            load_config,
            self._config_file,
            more_agents=agents,
            more_models=models,
            registry=Registry.for_workspace(),
        )
        self.preferences = Preferences.read()
        self.picked = {} if model or models else self.preferences.picks_for(config)
        """The roles whose model was chosen in the app."""
        self.config = self._load(model, picked=self.picked)
        self.gateway = Gateway()
        self.kept_facts = KeptFacts()
        self.bills_unsaved_sessions = False
        """The commands do. A program's `save=False` is to write no file."""

    @cached_property
    def store(self) -> Store:
        """Opened on first use, so that sessions which are not saved leave no file."""
        return Store(kinds=self.config.team.kinds)

    def unsaved_store(self, is_billed: bool = True) -> Store:
        """A new store in memory. Its calls go into the ledger if it is billed, or a budget asks."""
        team = self.config.team
        in_memory = partial(Store, kinds=team.kinds, in_memory=True)
        if team.limits.periods():
            return in_memory(ledger=self.store.ledger)
        try:
            return in_memory(ledger=self.store.ledger if is_billed else None)
        except (StoreError, BadInput) as error:  # As in a home that cannot be written.
            store = in_memory()
            store.ledger.problem = str(error)
            return store

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await asyncio.gather(*(server.close() for server in self.config.team.servers.values()))
        await self.gateway.close()
        if "store" in vars(self):
            self.store.close()

    def session(
        self,
        id: str | None = None,
        *,
        messages: Sequence[Mapping[str, Any]] = (),
        save: bool = True,
    ) -> Session:
        """The stored session with this id, or a new one, which is stored with its first turn.

        A new one can start from `{role, content}` messages. Unless it is to be saved, it is kept
        in memory alone.
        """
        team = self.config.team
        if id is not None and (messages or not save):
            raise BadInput("A stored session has its own messages, and is always saved.")
        store = self.store if save else self.unsaved_store(self.bills_unsaved_sessions)
        if messages:
            from ponder.agents.formats.openai_messages import from_messages  # Few need it.

            history = well_formed_value([dict(each) for each in messages])
            [id] = store.add_sessions([from_messages(history, team.default_agent)])
        stored = None if id is None else store.session(well_formed(id))
        session = Session(store, self.gateway, team, stored)
        session.kept_facts = self.kept_facts
        if self._effort is not None:
            session.set_effort(self._effort)
        if self._folder is not None:
            session.set_folder(self._folder)
        if isinstance(remembered := session.context.settings.get(MODEL), str):
            session.team = self.team_with(remembered)
        return session

    def team_with(self, model: str | None) -> Team:
        """For a session that remembers a `--model`. One that was given now comes first."""
        if model is None or self._model is not None:
            return self.config.team
        return self._sharing_servers(self._load(model)).team

    def latest_session(self) -> Session:
        if newest := self.store.latest_chat():
            return self.session(newest)
        raise BadInput("There is no session to continue yet.")

    @property
    def built_in_to_fetch(self) -> Model | None:
        """The built-in model, if a role has it and it is neither here nor on its way."""
        lineup, model = self.config.lineup, SMOLLM3.model
        plays_a_role = any(each.model == model.model for each in lineup.models.values())
        is_needed = lineup.origin == "built-in" and plays_a_role
        return model if is_needed and self.gateway.downloads.needs_consent(model) else None

    @property
    def needs_model_choice(self) -> bool:
        """Whether nothing could answer, and the user has yet to choose what should."""
        has_chosen = self.preferences.built_in == "standard" or self.picked.keys() & ROLES
        return self.built_in_to_fetch is not None and not has_chosen

    def pick_model(self, role: str, model: Model | None) -> None:
        """Give a role this model, now and from now on. None gives it back to the config."""
        self._pick({role: model and model.model_copy(update={"fallbacks": []})})

    def pick_ladder(self, ladder: Roles) -> None:
        """Nothing is pinned if ponder would choose these anyway, so that newer defaults apply."""
        self._pick(dict.fromkeys(ROLES))
        if self.config.lineup.all_roles() != ladder.all_roles():
            self._pick(ladder.all_roles())

    def reload(self) -> None:
        self.config = self._sharing_servers(self._load(self._model, picked=self.picked))

    def _pick(self, picks: Mapping[str, Model | None]) -> None:
        for role, model in picks.items():
            self.picked.pop(role, None)
            self.picked.update({role: model} if model else {})
            self.preferences.pick(self._config_file, role, model)
        self.reload()
        self.preferences.write()

    def _sharing_servers(self, config: Config) -> Config:
        """The MCP servers of the present config may be connected."""
        servers = {**config.team.servers, **self.config.team.servers}
        return config._replace(team=replace(config.team, servers=servers))
