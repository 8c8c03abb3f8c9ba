"""Choosing models: from a key, a server, Ollama or the built-in one, and then role by role."""

import asyncio
import re
from collections.abc import Awaitable, Sequence
from typing import TypeVar
from urllib.parse import urlsplit

from textual.screen import Screen

from ponder.agents.config import roles
from ponder.agents.config.roles import CHECKER, ROLES
from ponder.agents.errors import BadInput, Failure
from ponder.agents.files.saved_keys import PASTED, key_named, save_key, take_pasted
from ponder.agents.models import providers
from ponder.agents.models.address import base_of, with_version
from ponder.agents.models.calls import Usage
from ponder.agents.models.discovery.listing import KeyRefused
from ponder.agents.models.discovery.offered import offered_beside
from ponder.agents.models.local.catalog import SMOLLM3
from ponder.agents.models.settings import Model
from ponder.tui.chat import Chat
from ponder.tui.screens import models as screens
from ponder.tui.screens.picker import Picker
from ponder.tui.screens.text_dialog import TextDialog

T = TypeVar("T")
_GO_ON, _AGAIN, _AS_CONFIGURED = "Go on", "Paste it again", "(as configured)"
_PRICES = "Prices are per million tokens, in and out."
_CHECKER_READS = "The checker gets your conversations, to check the other models' answers."


class _Cancelled(Exception):
    """Esc, which leads back to the menu."""


def offer_models(chat: Chat) -> None:
    """Open the first screen if there is no model yet. A message that is sent waits for it."""
    if chat.workspace.needs_model_choice and not (
        chat.session.team.chosen_model or chat.state.preparing
    ):
        chat.turns.prepare(choose_models(chat), "choosing models")


def fetch_built_in_model(chat: Chat) -> None:
    """If it is needed, and the user has agreed to that."""

    def report(download: asyncio.Task[None]) -> None:
        if not download.cancelled() and (failure := download.exception()):
            chat.app.tell(str(failure), wrong=True)

    workspace = chat.workspace
    if (model := workspace.built_in_to_fetch) and workspace.preferences.built_in == "standard":
        workspace.gateway.downloads.start(model).add_done_callback(report)


async def load_first_model(chat: Chat) -> None:
    """While the user types, if it is one that ponder runs itself."""
    from ponder.agents.patterns.pattern import pattern_of  # See `preload`.

    team, agent = chat.session.team, chat.session.agent
    if any(model.is_local for model in team.models.values()):
        model, briefings = pattern_of(team, agent).first_model(team, agent)
        await chat.workspace.gateway.warm_up(team.models[model], briefings)


async def choose_models(chat: Chat) -> bool:
    """Return whether the user goes on with the models, rather than leaving by Esc."""
    workspace = chat.workspace
    news = ""
    while True:
        try:
            menu = await _menu(chat, news)
            if (choice := await _ask(chat, menu)) == _GO_ON:
                return True
        except _Cancelled:
            return False
        before = workspace.config
        try:
            news = await _act_on(chat, choice, menu.pasted)
        except _Cancelled:
            news = ""
        except (Failure, BadInput) as error:
            news = str(error)
        if workspace.config is not before:
            chat.use_team(workspace.config.team)
            chat.state.roles = workspace.config.lineup
            fetch_built_in_model(chat)
            chat.app.run_worker(load_first_model(chat), group="preload")
        if choice == screens.BUILT_IN:
            return True


async def _menu(chat: Chat, news: str) -> screens.ModelsMenu:
    if chat.workspace.needs_model_choice:
        intro = news or chat.state.roles.note or "No API key was found. /models comes back here."
        return screens.ModelsMenu("Which models should answer?", {}, intro)
    models = {role: model for role in (*ROLES, CHECKER) if (model := _model_for(chat, role))}
    prices = await _prices(chat, list(models.values()))
    width = max(len(model.model) for model in models.values())
    rows = {role: f"{each.model:<{width}}  {prices[each.model]}" for role, each in models.items()}
    second = roles.second_provider(chat.state.roles)
    offer = f"your {providers.PROVIDERS[second].name} key" if second else "another vendor's"
    rows.setdefault(CHECKER, f"none; {offer} would catch more mistakes")
    intro = f"{news}\n\nEnter changes a role. {_PRICES}"
    return screens.ModelsMenu("Models", {_GO_ON: "with these models", **rows}, intro)


async def _act_on(chat: Chat, choice: str, pasted: str) -> str:
    """Return what the menu is to say of it."""
    workspace = chat.workspace
    if choice == screens.KEY:
        return await _use_key(chat, pasted)
    if choice == screens.SERVER:
        return await _use_server(chat)
    if choice == screens.OLLAMA:
        workspace.pick_ladder(
            await _wait(chat, "Asking Ollama", asyncio.to_thread(roles.in_ollama))
        )
    elif choice == screens.BUILT_IN:
        workspace.preferences.built_in = "standard"
        workspace.pick_ladder(roles.BUILT_IN)
    else:
        await _pick_for(chat, choice)
    return ""


async def _ask_for_key(chat: Chat, intro: str, pasted: str = "") -> str:
    intro += " It is not shown, and is saved in a file that only you can read."
    return take_pasted(await _ask(chat, TextDialog("API key", intro, pasted, is_secret=True)))


async def _use_key(chat: Chat, pasted: str) -> str:
    from ponder.agents.setup.doctor import try_key  # A launch has no need of it.

    workspace = chat.workspace
    key = await _ask_for_key(chat, "Paste the key. One short request will try it.", pasted)
    if (variable := providers.variable_for(key)) is None:
        names = dict.fromkeys([*providers.VARIABLES, "Another, by its address"], "")
        name = await _ask(chat, Picker("Whose key is it?", names))
        if (variable := providers.VARIABLES.get(name)) is None:
            return await _use_server(chat, key)
    name = providers.PROVIDERS[variable].name
    trial = try_key(workspace.gateway, chat.session.team.limits, workspace.store.ledger, variable)
    try:
        await _wait(chat, f"Trying the key at {name}", trial)
    except Failure as failure:
        picker = Picker(
            "The key did not work", {_AGAIN: "", "Keep it anyway": ""}, intro=str(failure)
        )
        if await _ask(chat, picker) == _AGAIN:
            return await _use_key(chat, "")
    news = save_key(variable, key)
    workspace.reload()
    if not roles.plays_a_role(variable, workspace.config.lineup):
        ladder = providers.ladder_of(variable)
        uses = {"The checker": ladder[1].model, "The ladder": "all three roles", "Nothing yet": ""}
        picker = Picker(f"What is {name} for?", uses, intro=f"{news}\n\n{_CHECKER_READS}")
        if (use := await _ask(chat, picker)) == "The checker":
            workspace.pick_model(CHECKER, ladder[1])
        elif use == "The ladder":
            workspace.pick_ladder(roles.of_provider(variable))
    return news


async def _use_server(chat: Chat, key: str | None = None) -> str:
    intro = "Choose one, or type the address of any server that speaks OpenAI's protocol."
    typed = await _ask(chat, Picker("Server", screens.USUAL_SERVERS, intro=intro, typing="adds"))
    try:
        server = Model(model="openai/", api_base=typed if "://" in typed else f"http://{typed}")
        address = with_version(server, base_of(server)) or base_of(server)
        host = urlsplit(address or "").netloc.rpartition("@")[2]
    except ValueError:
        raise BadInput("That is no address. One looks like http://localhost:1234/v1.") from None
    variable = re.sub(r"\W", "_", f"SERVER_{host}_API_KEY".upper())

    async def listed() -> list[Model]:
        sent = PASTED if key else variable if key_named(variable) else None
        asked = offered_beside(Model(model=server.model, api_base=address, api_key_env=sent))
        found = await _wait(chat, f"Asking {host}", asked)
        return [each.model_copy(update={"api_key_env": sent and variable}) for each in found]

    try:
        found = await listed()
    except KeyRefused:
        key = await _ask_for_key(chat, f"{host} wants {'another' if key else 'a'} key.")
        found = await listed()
    if not found:
        raise Failure(f"{host} has no chat model.", "Load one there, and try again.")
    news = save_key(variable, key) if key else ""
    offers = {model.model: model for model in found}
    picker = Picker(f"The models at {host}", dict.fromkeys(offers, ""), typing="filters")
    chat.workspace.pick_ladder(roles.Roles({"basic": offers[await _ask(chat, picker)]}, "picked"))
    return news


async def _pick_for(chat: Chat, role: str) -> None:
    at_hand = [*chat.session.team.models.values()]
    at_hand += [m for each in providers.variables_with_keys() for m in providers.ladder_of(each)]
    endpoints = {(m.model.partition("/")[0], m.api_base): m for m in reversed(at_hand)}.values()
    listings = asyncio.gather(*map(offered_beside, endpoints), return_exceptions=True)
    intro = f"Choose one, or type any litellm name. {_PRICES}"
    for found in await _wait(chat, "Asking for the lists of models", listings):
        if isinstance(found, Failure):
            intro += f"\n{found.problem.cause}"
        elif isinstance(found, BaseException):
            raise found
        else:
            at_hand += found
    offers: dict[str, Model] = {}
    for each in (*at_hand, SMOLLM3.model):
        offers.setdefault(each.model, each)
    choices = await _prices(chat, list(offers.values()))
    choices |= {_AS_CONFIGURED: "undo your choice"} if role in chat.workspace.picked else {}
    marked = _model_for(chat, role)
    if role == CHECKER:
        intro += f"\n{_CHECKER_READS}"
        if not marked and (second := roles.second_provider(chat.state.roles)):
            marked = providers.ladder_of(second)[1]
    picker = Picker(
        f"The model for {role}", choices, marked.model if marked else None, intro, "adds"
    )
    name = await _ask(chat, picker)
    model = None if name == _AS_CONFIGURED else offers.get(name) or Model(model=name)
    chat.workspace.pick_model(role, model)


def _model_for(chat: Chat, role: str) -> Model | None:
    team = chat.session.team
    return team.models.get((team.checker or "") if role == CHECKER else role)


async def _prices(chat: Chat, models: Sequence[Model]) -> dict[str, str]:
    async def price(model: Model) -> str:
        # A million at once would be priced as a long prompt.
        usages = Usage(input_tokens=1000), Usage(output_tokens=1000)
        costs = [await chat.workspace.gateway.estimate(model, usage) for usage in usages]
        if not any(costs):
            return "price unknown" if None in costs else "free"
        return ", ".join(f"${(cost or 0) * 1000:,.2f}" for cost in costs)

    async def prices() -> dict[str, str]:
        return {model.model: await price(model) for model in models}

    return await _wait(chat, "Looking up the prices", prices())


async def _shown(chat: Chat, dialog: Screen[T]) -> T | None:
    results: asyncio.Queue[T | None] = asyncio.Queue()
    chat.show(dialog, results.put_nowait)
    return await results.get()


async def _ask(chat: Chat, dialog: Screen[str]) -> str:
    if not (answer := await _shown(chat, dialog)):
        raise _Cancelled
    return answer


async def _wait(chat: Chat, doing: str, work: Awaitable[T]) -> T:
    task = asyncio.ensure_future(work)
    try:
        await asyncio.sleep(0)
        if not task.done():
            await _shown(chat, screens.Wait(doing, task))
        if not task.done():
            raise _Cancelled
        return task.result()
    finally:
        task.cancel()
