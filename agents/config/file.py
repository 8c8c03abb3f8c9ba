"""Reads a config file."""

from pathlib import Path
from typing import Any

from pydantic import Field

from ponder.agents.files.toml_text import read_toml
from ponder.agents.files.validation import validate
from ponder.agents.models.settings import Model, Names, Settings, WebSettings
from ponder.agents.runtime.budget import BudgetLimits
from ponder.agents.tools.mcp.settings import McpSettings


class Interface(Settings):
    theme: str | None = None
    ascii: bool = False
    bell: bool = True


class ConfigFile(Settings):
    default_agent: str = "escalate"
    checker: str | None = None
    summarise: bool = True
    plugins: Names = []
    ui: Interface = Field(default_factory=Interface)
    keys: dict[str, Names] = {}
    budget: BudgetLimits = Field(default_factory=BudgetLimits)
    web: WebSettings = Field(default_factory=WebSettings)
    models: dict[str, Model] = {}
    mcp: dict[str, McpSettings] = {}
    agents: dict[str, dict[str, Any]] = {}


def read_config(path: Path) -> ConfigFile:
    return validate(ConfigFile, read_toml(path), path)


def built_in_agents() -> dict[str, dict[str, Any]]:
    """Their tables, by name."""
    return read_config(Path(__file__).with_name("builtin.toml")).agents
