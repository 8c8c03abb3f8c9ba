"""Adds imported MCP servers to the text of a config, and changes nothing that is there."""

import json
import re
import textwrap
import tomllib
from pathlib import Path
from typing import NamedTuple

from ponder.agents.config.file import read_config
from ponder.agents.errors import BadInput
from ponder.agents.files.contents import read_text
from ponder.agents.runtime.registry import Registry
from ponder.agents.runtime.tool_offer import own_tools
from ponder.agents.setup.init_template import as_comments, table_text
from ponder.agents.setup.mcp_entry import EntryConverter, Unsupported
from ponder.agents.setup.mcp_file import McpFile
from ponder.agents.setup.naming import unused
from ponder.agents.text.env_references import REFERENCE


class Addition(NamedTuple):
    text: str
    """The config, with the new tables at its end."""
    has_news: bool
    report: list[str]


def addition_to(config: Path | None, file: McpFile) -> Addition:
    """With no `config`, the text is the new tables alone."""
    old, present = (read_text(config), read_config(config).mcp) if config else ("", {})
    # A new secret must not get the variable of one in the config, whose value is not known here.
    variables = {f"${{{name}}}": name for name, _ in re.findall(REFERENCE, old)}
    names = _table_names(file)
    text, report, usable, unsupported = old, list[str](), list[str](), list[str]()
    for theirs, name in names.items():
        if name in present or f"\n# [mcp.{name}]\n" in old:
            report.append(f"[mcp.{name}] is in the config already, and was left as it is.")
            continue
        try:
            server = EntryConverter(file, theirs, variables).convert()
        except Unsupported as reason:
            unsupported.append(f"Left out {theirs}: {reason}.")
            continue
        notes = [f"{theirs} is named {name} here."] * (name != theirs) + server.notes
        table = table_text("mcp", name, server.settings)
        text += "\n" + as_comments([f"From {file.path}.", *notes])
        text += textwrap.indent(table, "# ") if server.is_off else table
        report += [f"  [mcp.{name}]", *(f"    {note}" for note in notes)]
        usable += [] if server.is_off else [name]
    if len(unsupported) == len(names):
        raise BadInput(" ".join([f"{file.path}: has no server that ponder can run.", *unsupported]))
    try:
        tomllib.loads(text)
    except ValueError:
        cure = "Write each of its servers as an [mcp.NAME] table first."
        raise BadInput(
            f"{config}: cannot take more servers, as its mcp is inline. {cure}"
        ) from None
    report += [*unsupported, *file.notes]
    if usable:
        tools = f"tools = {json.dumps(usable)}"
        report.append(f"To let an agent use them, put {tools} in its table, such as [agents.chat].")
    return Addition(text, text != old, report)


def _table_names(file: McpFile) -> dict[str, str]:
    """Each server's name in the config, where it has no dot and is not that of a built-in tool."""
    reserved = own_tools(Registry.for_workspace())
    names: dict[str, str] = {}
    for theirs in file.entries:
        plain = re.sub(r"[^\w-]+", "-", theirs, flags=re.ASCII).strip("-") or "server"
        others = [each for each in file.entries if each != theirs]
        names[theirs] = unused(plain, "-", [*reserved, *others, *names.values()])
    return names
