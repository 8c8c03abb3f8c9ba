import json

import pytest

from tests.provider import Provider
from tests.providers.anthropic import Anthropic
from tests.providers.gemini import Gemini
from tests.providers.ollama import Ollama
from tests.providers.openai import OpenAI

KEY = "own-secret-0123456789"
PROTOCOLS = [OpenAI, Anthropic, Gemini, Ollama]


@pytest.fixture(params=PROTOCOLS, ids=lambda protocol: protocol.__name__)
def protocol(request):
    return request.param


@pytest.fixture
def provider(protocol):
    provider = Provider(protocol, minds_paths=True)
    yield provider
    provider.close()


@pytest.fixture
def connect(home, provider, start, monkeypatch):
    """A session whose one model is at the provider. Keyword arguments are its settings."""
    monkeypatch.setenv("OWN", KEY)
    # Without the waits that ponder chooses itself. Those that a server asks for stay.
    monkeypatch.setattr("ponder.agents.models.gateway.persistence._FIRST_BACK_OFF", 0.001)

    def connect(more="", name="m", **settings):
        usual = {
            "model": provider.protocol.model.format(name),
            "api_base": provider.url + provider.protocol.base,
            "api_key_env": "OWN",
        }
        lines = (f"{k} = {json.dumps(v)}" for k, v in (usual | settings).items() if v is not None)
        price = "price = { input = 1, output = 10 }"
        (home / "config.toml").write_text("\n".join([more, "[models.basic]", price, *lines]))
        return start().session()

    return connect


def only(*protocols):
    return pytest.mark.parametrize("protocol", protocols, ids=lambda protocol: protocol.__name__)


async def chat(session, prompt="Hello"):
    return await session.send(prompt, "chat")
