import pytest

from ponder.agents import BadInput
from tests.provider import considered

PNG = b"\x89PNG\r\n\x1a\nrest"


async def test_an_image_goes_to_the_first_tier_that_sees(provider, configure, start, tmp_path):
    (tmp_path / "a.dat").write_bytes(PNG)
    configure(basic="vision = false")
    provider.script(middle=considered("A cat", 9), small=considered("Welcome", 9))
    turn = await start().session().send("What is it?", attach=["a.dat"])
    assert turn.asides[0].note == "small cannot see images."
    image, text = provider.requests[0]["messages"][-1]["content"]
    assert image["image_url"]["url"].startswith("data:image/png;base64,")
    assert text["text"] == "What is it?"
    turn = await start().latest_session().send("Thanks")
    assert turn.answer == "Welcome" and "earlier ones were left out" in turn.notices[0]


async def test_a_text_file_stays_in_the_conversation_once_it_is_gone(provider, start, tmp_path):
    (tmp_path / "a.txt").write_text("Grüße", "utf-16")
    provider.rule = lambda request: "Fine"
    await start().session().send("Read", "chat", ["a.txt"])
    (tmp_path / "a.txt").unlink()
    session = start().latest_session()
    await session.ask_again(session.last)
    await session.send("Again", "chat")
    assert all("Grüße" in provider.told(call) for call in range(3))


@pytest.mark.parametrize(
    ("start_of_file", "size", "complaint"),
    [(b"a", 1_000_001, "limit for text"), (PNG, 5_000_001, "5 MB"), (b"\xff\xff", 9, "neither")],
)
async def test_what_cannot_be_attached_starts_no_turn(
    session, tmp_path, start_of_file, size, complaint
):
    (tmp_path / "a").write_bytes(start_of_file.ljust(size))
    with pytest.raises(BadInput, match=complaint):
        await session.send("Read", attach=["a"])
    assert not session.turns
