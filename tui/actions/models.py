"""Choosing the model behind a role, and fetching the built-in one."""

import asyncio
from functools import partial

from ponder.agents.config.roles import CHECKER
from ponder.agents.errors import Failure
from ponder.agents.models.settings import Model
from ponder.tui.chat import Chat
from ponder.tui.screens.models import DOWNLOAD, download_picker, models_on_offer, role_picker
from ponder.tui.screens.picker import Picker

_AS_CONFIGURED = "(as configured)"


def choose_models(chat: Chat) -> None:
    def choose(role: str) -> None:
        chat.app.run_worker(_pick_for(chat, role), group="models", exclusive=True)

    chat.ask(role_picker(chat.workspace.config), choose)


def offer_built_in_model(chat: Chat, is_unexpected: bool) -> None:
    """If it is needed, ask whether to fetch it, or go on with a download that was agreed to."""
    workspace, preferences = chat.workspace, chat.workspace.preferences
    if (model := workspace.built_in_to_fetch) is None:
        return

    def report(download: asyncio.Task[None]) -> None:
        if not download.cancelled() and (failure := download.exception()):
            chat.app.tell(str(failure), wrong=True)

    def fetch() -> None:
        workspace.gateway.downloads.start(model).add_done_callback(report)
        chat.layout.paint_soon()

    def decide(choice: str) -> None:
        if choice == DOWNLOAD:
            preferences.built_in = "standard"
            preferences.write()
            fetch()

    if workspace.needs_model_choice:
        chat.ask(download_picker(workspace.config, is_unexpected), decide)
    else:
        fetch()


async def _pick_for(chat: Chat, role: str) -> None:
    from ponder.agents.models.discovery.offered import offered_beside  # A launch has no need of it.

    models, offers = chat.session.team.models, models_on_offer(chat.workspace.config)
    endpoints = {model.api_base: model for model in models.values()}.values()
    intro = "Choose one, or type any litellm name."
    if role == CHECKER:
        intro += " From now on it gets your conversations, to check the other models' answers."
    for found in await asyncio.gather(*map(offered_beside, endpoints), return_exceptions=True):
        if isinstance(found, Failure):
            intro += f"\n{found.problem.cause}"
        elif isinstance(found, BaseException):
            raise found
        else:
            offers |= {m.model: (m, m.api_base or "") for m in found if m.model not in offers}
    choices = {name: origin for name, (_, origin) in offers.items()}
    choices |= {_AS_CONFIGURED: "undo your choice"} if role in chat.workspace.picked else {}
    picker = Picker(f"The model for {role}", choices, _model_for(chat, role), intro, typing="adds")
    chat.ask(picker, partial(_use, chat, role, {name: m for name, (m, _) in offers.items()}))


def _use(chat: Chat, role: str, offers: dict[str, Model], name: str) -> None:
    model = None if name == _AS_CONFIGURED else offers.get(name) or Model(model=name)
    chat.workspace.pick_model(role, model)
    config = chat.workspace.config
    chat.session.team, chat.state.roles = config.team, config.lineup
    chat.app.tell(f"{role} is now {_model_for(chat, role) or 'none'}")


def _model_for(chat: Chat, role: str) -> str:
    team = chat.session.team
    model = team.models.get((team.checker or "") if role == CHECKER else role)
    return model.model if model else ""
