import io
import json
import os
import sys
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass
from typing import get_args
from unittest.mock import patch

import pytest

from ponder.agents.models import collector
from ponder.agents.models.gateway import litellm_loader
from ponder.agents.models.providers import PROVIDERS
from ponder.agents.runtime.registry import PROGRAM, Table
from ponder.agents.sessions.workspace import Workspace
from ponder.agents.text import api_keys
from ponder.cli.main import run
from tests.support.config import model_tables
from tests.support.provider import Provider

pytest_plugins = [
    f"tests.support.{name}" for name in ("app", "checks", "keys", "quiz", "searches", "serving")
]


@pytest.fixture(autouse=True, scope="session")
def loaded():
    """Warm up once. Textual's pilot would wait on a busy loader at each key."""
    collector.take_over()
    litellm_loader.start_loading(rehearse=True).result()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keeps every test away from the user's own config, sessions, models and keys."""
    for variable in (*PROVIDERS, "OLLAMA_HOST", "NO_COLOR"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(api_keys, "_REGISTERED", {})
    api_keys.KEY_VARIABLES.clear()
    folders = os.environ["PATH"].split(os.pathsep)
    without_ollama = [each for each in folders if not os.access(f"{each}/ollama", os.X_OK)]
    monkeypatch.setenv("PATH", os.pathsep.join(without_ollama))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("PONDER_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("OMP_WAIT_POLICY", "PASSIVE")  # llama.cpp shares the cores with tests.
    monkeypatch.chdir(tmp_path)
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def registries():
    """What one test registers outside a plugin is gone for the next."""
    with ExitStack() as stack:
        for table in get_args(Table):
            stack.enter_context(patch.dict(getattr(PROGRAM, table)))
        yield


@pytest.fixture
def provider():
    provider = Provider()
    yield provider
    provider.close()


@pytest.fixture
def configure(home, provider):
    """Writes a config with three scripted models. Keyword arguments add lines to a role."""

    def configure(more="", **role_lines):
        (home / "config.toml").write_text(f"{more}\n{model_tables(provider, **role_lines)}")

    configure()
    return configure


@pytest.fixture
async def start(configure):
    """Opens a workspace, as a newly started ponder does."""
    async with AsyncExitStack() as stack:

        def start(**flags):
            workspace = Workspace(**flags)
            stack.push_async_exit(workspace)
            return workspace

        yield start


@pytest.fixture
def session(start):
    return start().session()


@pytest.fixture
def team(configure, start):
    """A session whose agent, `team`, is of this kind. `more` goes on in its table."""

    def team(kind, more="", **role_lines):
        configure(f'default_agent = "team"\n[agents.team]\nkind = "{kind}"\n{more}', **role_lines)
        return start().session()

    return team


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def ponder(capsys, monkeypatch):
    """Runs the command in this process, which saves loading litellm for each."""

    def ponder(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        return Result(run(arguments), *capsys.readouterr())

    return ponder
