"""The hosted providers, each played by a server on loopback."""

import pytest

from ponder.agents.models.providers import PROVIDERS
from tests.support.protocols.anthropic import Anthropic
from tests.support.protocols.gemini import Gemini
from tests.support.protocols.openai import OpenAI
from tests.support.provider import Provider, considered

MADE_UP = "m4deUp" * 6
KEYS = {
    "OpenAI": f"sk-proj-{MADE_UP}",
    "Anthropic": f"sk-ant-api03-{MADE_UP}",
    "Gemini": f"AIza{MADE_UP}",
    "OpenRouter": f"sk-or-v1-{MADE_UP}",
}


def key_sent(request):
    headers = request["headers"]
    sent = headers["x-api-key"] or headers["x-goog-api-key"] or headers["Authorization"]
    return sent.removeprefix("Bearer ")


def files_with_a_key(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path.name for path in files if MADE_UP.encode() in path.read_bytes()]


@pytest.fixture
def hosted(configure, home, monkeypatch):
    """By the provider's name. There is no config."""
    (home / "config.toml").unlink()
    forms = {"Anthropic": (Anthropic, ""), "Gemini": (Gemini, "/v1beta")}
    servers = {}
    for provider in set(PROVIDERS.values()):
        protocol, path = forms.get(provider.name, (OpenAI, "/v1"))
        server = servers[provider.name] = Provider(protocol)
        server.otherwise = lambda request: considered("Tokyo", 9)
        for variable in provider.address_variables:
            monkeypatch.setenv(variable, server.url + path)
    yield servers
    for server in servers.values():
        server.close()
