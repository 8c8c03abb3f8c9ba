"""Puts the config file, the built-in agents and the flags together into a team."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ponder.agents.config.file import ConfigFile, Interface, built_in_agents, read_config
from ponder.agents.config.key_sources import note_keys_in
from ponder.agents.config.kinds import kinds_in
from ponder.agents.config.lazy import LazyMapping
from ponder.agents.config.personas import read_personas
from ponder.agents.config.plugins import load_plugin
from ponder.agents.config.preferences import Preferences
from ponder.agents.config.roles import BUILT_IN, CHECKER, ROLES, Roles, discover, second_provider
from ponder.agents.config.validate import check_cycles, check_names, check_tools, unknown
from ponder.agents.errors import BadInput, suggest
from ponder.agents.files.paths import CONFIGS_READ, config_file
from ponder.agents.files.saved_keys import read_keys
from ponder.agents.files.validation import validate, wrong
from ponder.agents.models.local.catalog import is_path, with_local_defaults
from ponder.agents.models.profile import profile_of
from ponder.agents.models.settings import LOCAL_PREFIX, Model
from ponder.agents.models.weights import same_weights
from ponder.agents.runtime.registry import Registry
from ponder.agents.runtime.team import Introduction, Team
from ponder.agents.text.clean import well_formed
from ponder.agents.tools.mcp.settings import McpSettings

if TYPE_CHECKING:
    from ponder.agents.runtime.agent import Agent
    from ponder.agents.tools.mcp.server import McpServer


Tables = dict[str, dict[str, Any]]


class Config(NamedTuple):
    team: Team
    lineup: Roles
    ui: Interface
    keys: Mapping[str, list[str]]
    path: Path
    """The config file, or where it would be."""


def load_config(
    path: Path | None = None,
    model: str | None = None,
    more_agents: Mapping[str, "Agent | dict[str, Any]"] | None = None,
    more_models: Mapping[str, Mapping[str, Any]] | None = None,
    picked: Mapping[str, Model] | None = None,
    registry: Registry | None = None,
) -> Config:
    """`model` takes all three roles, but for those `picked` in the app."""
    read_keys()
    file = read_config(path or config_file()) if path or config_file().exists() else ConfigFile()
    CONFIGS_READ.add((path := path or config_file()).absolute())
    models = {name: _anchored(each, path.parent) for name, each in file.models.items()}
    for name, table in (more_models or {}).items():
        models[name] = _anchored(validate(Model, dict(table), "", f"models.{name}"), Path())
    for group in (models, picked or {}, file.mcp, {"web": file.web}):
        note_keys_in({name: vars(settings) for name, settings in group.items()})
    registry = registry or Registry.for_workspace()
    for plugin in file.plugins:
        load_plugin(path.parent / Path(plugin).expanduser(), registry)
    built_in = built_in_agents()

    if model in (built_in | file.agents):
        raise BadInput(f'--model: "{model}" is an agent. Choose it with --agent.')
    if file.checker is not None and file.checker not in [*models, *ROLES]:
        raise wrong(path, "checker", unknown("model", file.checker, models))
    # A checker is no part of the line-up, even where the config has no other model.
    others = {name: each for name, each in models.items() if name in ROLES or name != file.checker}
    lineup = _with_picks(_lineup(others if model is None else models, model), picked or {})
    checker = file.checker
    if picked and CHECKER in picked:
        models[checker := CHECKER] = picked[CHECKER]
    if lineup.origin == "provider" and not checker and (second := second_provider(lineup)):
        lineup = lineup._replace(note=f"{lineup.note} /models can make {second} the checker.")
    models = {
        name: with_local_defaults(each) for name, each in (models | lineup.all_roles()).items()
    }
    if lineup.origin == "built-in":
        built_in["escalate"]["tiers"] = list(lineup.models)
    built_in["reason"] |= _fitted_search(file.agents.get("reason", {}), models)

    merged = _merged(built_in, file.agents)
    bases = merged | {name: {"kind": "chat", "model": name} for name in models}
    personas = {name: p.table(bases) for name, p in read_personas().items() if name not in bases}
    kinds, tables = kinds_in(registry), {**merged, **personas, **(more_agents or {})}

    def make_agent(name: str) -> "Agent":
        table = (
            tables[name] if name in tables else bases[name] | {"description": models[name].model}
        )
        with registry.in_use():
            return _agent(name, table, kinds.classes, path) if isinstance(table, Mapping) else table

    agents = LazyMapping([*tables, *models], make_agent)
    # A built-in agent that the user has left alone cannot be wrong, and waits until it is used.
    own = {name: agents[name] for name in [*file.agents, *(more_agents or {})]}
    check_names(models, list(tables), own, path)
    check_cycles(own, LazyMapping(list(tables), agents.__getitem__), path)
    check_tools(own, registry, file.mcp, path)
    if file.default_agent not in agents:
        raise wrong(path, "default_agent", unknown("agent", file.default_agent, tables))
    team = Team(
        models=models,
        agents=agents,
        introductions={
            name: Introduction(*map(fields.get, Introduction._fields))
            for name, fields in (built_in | personas | {n: vars(own[n]) for n in own}).items()
        },
        default_agent=file.default_agent,
        chosen_model=None if picked else _as_remembered(model, models),
        servers={name: _server(name, each, path) for name, each in file.mcp.items()},
        limits=file.budget,
        summarises=file.summarise,
        web=file.web,
        checker=checker,
        registry=registry,
        kinds=kinds,
        saved=LazyMapping(list(tables), lambda name: agents[name].load_saved(name)),
    )
    return Config(team, lineup, file.ui, file.keys, path)


def load_as_chosen(path: Path | None, model: str | None) -> Config:
    """The config with the choices made in the app, which is what a chat would use."""
    return load_config(path, model, picked={} if model else Preferences.read().picks_for(path))


def _as_remembered(flag: str | None, models: Mapping[str, Model]) -> str | None:
    """A file's path is remembered whole, as the session may be opened from another folder."""
    return flag if flag is None or flag in models else models["basic"].model


def _lineup(models: dict[str, Model], flag: str | None) -> Roles:
    if flag is not None and flag not in ROLES:
        _check_model_flag(flag, models)
        return Roles({"basic": models.get(flag) or _anchored(Model(model=flag), Path())}, "flag")
    if roles := {role: models[role] for role in ROLES if role in models}:
        lineup = Roles(roles, "config")
    elif models:
        name = next(iter(models))
        note = f'The config sets no role, so its first model, "{name}", takes all three.'
        lineup = Roles({"basic": models[name]}, "config", note)
    else:
        lineup = discover()
    return lineup if flag is None else Roles({"basic": lineup.all_roles()[flag]}, "flag")


def _with_picks(lineup: Roles, picked: Mapping[str, Model]) -> Roles:
    if not (roles := [role for role in ROLES if role in picked]):
        return lineup
    if len(roles) == len(ROLES):
        whole = Roles({role: picked[role] for role in ROLES}, "picked", "Chosen with /models.")
        return BUILT_IN if whole.models == BUILT_IN.all_roles() else whole
    models = (lineup.models if lineup.origin == "built-in" else lineup.all_roles()).items()
    chosen = dict(models) | dict(picked)
    note = f"{lineup.note} You chose {' and '.join(roles)} with /models.".strip()
    return Roles({role: chosen[role] for role in ROLES if role in chosen}, lineup.origin, note)


def _check_model_flag(flag: str, models: dict[str, Model]) -> None:
    """Catch the slips that can be told from a litellm name without loading litellm."""
    if not flag.strip():
        raise BadInput("--model needs a name.")
    if flag != well_formed(flag):
        raise BadInput(f'--model: "{flag}" is not valid text.')
    names = [*ROLES, *models]
    if flag not in names and flag.isalpha() and get_close_matches(flag, names, cutoff=0.75):
        raise BadInput(f"--model: {unknown('model', flag, names)}")


def _anchored(model: Model, folder: Path) -> Model:
    """The model, with a relative path to its file read from `folder`."""
    name = model.model.removeprefix(LOCAL_PREFIX)
    if not (model.is_local and is_path(name)):
        return model
    path = (folder / Path(name).expanduser()).absolute()
    return model.model_copy(update={"model": f"{LOCAL_PREFIX}{path}"})


def _fitted_search(own: Mapping[str, Any], models: Mapping[str, Model]) -> dict[str, object]:
    """The ablest model writes the answer, unless the user has chosen the model or the method."""
    searcher, advanced = models.get(str(own.get("model", "intermediate"))), models["advanced"]
    settings: dict[str, object] = {}
    is_written_by_the_ablest = "model" not in own and own.get("method", "weigh") == "weigh"
    if searcher and profile_of(searcher).slow:
        settings = {"beam_size": 2, "branching": 2}
        # Thinking mends more of a small model's mistakes than a search does.
        is_written_by_the_ablest |= same_weights(advanced, searcher) and advanced != searcher
    return settings | {"answer_model": "advanced" if is_written_by_the_ablest else None}


def _merged(built_in: Tables, own: Tables) -> Tables:
    tables = dict(built_in)
    for name, table in own.items():
        base = built_in.get(name, {})
        same_kind = table.get("kind", base.get("kind")) == base.get("kind")
        tables[name] = base | table if same_kind else table
    return tables


def _agent(
    name: str, table: dict[str, Any], kinds: Mapping[str, type["Agent"]], path: Path
) -> "Agent":
    table = dict(table)
    kind = table.pop("kind", None)
    if not isinstance(kind, str) or kind not in kinds:
        problem = "this key is required." if kind is None else f'"{kind}" is not a kind of agent.'
        raise wrong(path, f"agents.{name}.kind", f"{problem} {suggest(str(kind or ''), kinds)}")
    return validate(kinds[kind], table, path, f"agents.{name}")


def _server(name: str, settings: McpSettings, path: Path) -> "McpServer":
    from ponder.agents.tools.mcp.server import McpServer  # Most launches have no need of it.

    return McpServer(name, settings, path.parent)
