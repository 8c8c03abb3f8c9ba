"""Each request of a conversation reads the one before it from the provider's cache."""

from itertools import pairwise

import pytest

from ponder.agents.runtime.variables import Edit
from tests.support.protocols.anthropic_cache import CachingAnthropic
from tests.support.protocols.openai_cache import CachingOpenAI
from tests.support.provider import calling, wants_a_first_line

pytestmark = pytest.mark.parametrize(
    ("protocol", "model"),
    [
        (CachingAnthropic, "anthropic/claude-sonnet-5-5"),
        (CachingOpenAI, "openai/gpt-6.2-sol"),
        (CachingOpenAI, "openrouter/openai/gpt-6.2-sol"),
    ],
)


@pytest.fixture(autouse=True)
def notes(tmp_path, provider):
    (folder := tmp_path / "notes").mkdir()
    for name in "abc":
        (folder / f"{name}.txt").write_text("".join(f"{name} is {n}.\n" for n in range(900)))
    provider.otherwise = lambda request: "[sure 9]\nYes." if wants_a_first_line(request) else "Yes."
    return folder


def usages_of(turns):
    return [charge.usage for turn in turns for charge in turn.charges.values()]


@pytest.mark.parametrize("agent", ["chat", "escalate"])
async def test_turns_about_an_attachment(connect, notes, model, agent):
    session = connect(model=model)
    turns = [await session.send("Is it?", agent, attach=[notes / "a.txt"])]
    turns += [await session.send(prompt, agent) for prompt in ("And b?", "And c?")]
    before, after = zip(*pairwise(usages_of(turns)), strict=True)
    assert [each.cached_tokens for each in after] == [each.input_tokens for each in before]


@pytest.mark.parametrize("agent", ["chat", "escalate"])
async def test_tool_rounds_in_a_folder(provider, connect, notes, model, agent):
    reads = [calling("read_file", path=f"{name}.txt") for name in "abc"]
    provider.rule = lambda request: reads.pop() if reads else None
    session = connect(model=model)
    session.set_folder(notes)
    turns = [await session.send(prompt, agent) for prompt in ("Is it?", "And b?", "And c?")]
    before, after = zip(*pairwise(usages_of(turns)[1:]), strict=True)  # The first is too short.
    assert [each.cached_tokens for each in after] == [each.input_tokens for each in before]
    assert len(after) == 4


async def test_a_file_is_read_from_the_cache_though_beliefs_change(connect, notes, model):
    session = connect(model=model)
    for number in range(3):
        session.edit(Edit(target="beliefs", key="day", value=number))
        turn = await session.send("And?", "chat", attach=[] if number else [notes / "a.txt"])
        assert not number or turn.usage.cached_tokens > turn.usage.input_tokens * 0.9
