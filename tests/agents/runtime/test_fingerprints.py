from pydantic import create_model

from ponder.agents.models.settings import Model
from ponder.agents.patterns.chat import Chat
from ponder.agents.runtime.journal import settings_fingerprint
from tests.support.every_agent import AGENTS, CONFIG


def test_every_setting_counts_but_a_new_one_at_its_default_does_not():
    plain = Model(model="openai/a")
    changes = [{}, {"seed": 1}, {"json_schema": False}, {"params": {"top_k": 2}}]
    changes += [{"price": {"input": 1, "output": 1, "cached_input": n}} for n in (0, 1)]
    hashes = {settings_fingerprint(Model(model="openai/a", **each)) for each in changes}
    assert len(hashes) == len(changes)
    later = create_model("Model", __base__=Model, colour=(str, "red"))
    assert settings_fingerprint(later(model="openai/a")) == settings_fingerprint(plain)


def test_a_function_counts_by_its_name():
    def tools():
        def read() -> str: ...
        def write() -> str: ...

        return read, write

    first, again = ([settings_fingerprint(Chat(tools=[f])) for f in tools()] for _ in range(2))
    assert first == again and len(set(first)) == 2


def test_each_kind_of_agent_has_the_same_fingerprint_after_a_restart(configure, start):
    configure(CONFIG)
    first, again = (
        [settings_fingerprint(team.agent(name)) for name in AGENTS]
        for team in (start().session().team, start().session().team)
    )
    assert first == again and len(set(first)) == len(AGENTS)
