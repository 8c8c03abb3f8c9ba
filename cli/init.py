"""`ponder init`: writes a first config, or adds MCP servers to one. It never prompts."""

import shlex
from argparse import Namespace
from pathlib import Path

from ponder.agents.config.roles import discover
from ponder.agents.files.paths import config_file
from ponder.agents.setup.ag2_list import (
    VARIABLE,
    Converted,
    convert_ag2_list,
    read_ag2_variable,
    read_source,
)
from ponder.agents.setup.init_template import check_place, starter_text, write_config
from ponder.agents.setup.mcp_file import is_mcp_file, read_mcp_file
from ponder.agents.setup.mcp_tables import Addition, addition_to
from ponder.cli.output import write

_BUILT_IN = [
    "No provider's key and no Ollama model was found, so the built-in model is used.",
    "Its roles are commented out: with none set, ponder offers to fetch it at first use.",
]


def run(options: Namespace) -> int:
    path: Path = options.config or config_file()
    text = read_source(options.source) if options.source else None
    if text is None:
        lines = _write_new(path, options, read_ag2_variable())
    elif not is_mcp_file(text):
        lines = _write_new(path, options, convert_ag2_list(text, str(options.source)))
    else:
        servers = read_mcp_file(text, options.source)
        check_place(path, replace=True)
        if path.exists() and not options.force:
            lines = _add(path, addition_to(path, servers))
        else:
            addition = addition_to(None, servers)
            lines = _write_new(path, options, read_ag2_variable(), addition.text) + addition.report
    write("\n".join([*lines, f"To check it: {_command('doctor', options)}"]) + "\n")
    return 0


def _add(path: Path, addition: Addition) -> list[str]:
    """Write a config that has gained servers, and return what to tell the user."""
    if not addition.has_news:
        return [f"{path} is left as it was.", *addition.report]
    backup = write_config(path, addition.text, replace=True)
    return [f"Added to {path}. The old one is kept as {backup}.", *addition.report]


def _write_new(
    path: Path, options: Namespace, converted: Converted | None, ending: str = ""
) -> list[str]:
    """Write a config with the converted models or those found, and return what to tell the user."""
    check_place(path, options.force)
    built_in = False
    if converted:
        models, notes = converted.models, converted.notes
        remarks = [f"From {converted.source}. Its first entry takes all three roles."]
        if len(models) > 1:
            remarks.append("The later entries are its fallbacks.")
    else:
        roles = discover()
        models, notes = dict(roles.models), []
        built_in = roles.origin == "built-in"
        remarks = [roles.note] if roles.note else []
        if built_in:
            remarks += _BUILT_IN
    text = starter_text(models, remarks + notes, built_in) + ending
    backup = write_config(path, text, options.force)

    width = max(map(len, models))
    lines = [f"Wrote {path}." + (f" The old one is kept as {backup}." if backup else ""), *remarks]
    for name, model in models.items():
        effort = f", at {model.reasoning_effort} effort" if model.reasoning_effort else ""
        lines.append(f"  {name:<{width}}  {model.model}{effort}")
    lines += notes
    if converted is None and Path(VARIABLE).is_file():
        again = _command("init", options, "--from", VARIABLE, "--force")
        lines.append(f"This folder has an {VARIABLE}, which was not read. To use it: {again}")
    return lines


def _command(name: str, options: Namespace, *more: str) -> str:
    config = ["--config", str(options.config)] if options.config else []
    return shlex.join(["ponder", name, *config, *more])
