import asyncio
import io
import signal
import tracemalloc
import zipfile

import psutil
import pytest

from ponder.agents import BadInput
from tests.support.paths import PONDER
from tests.support.provider import considered
from tests.support.waiting import until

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
    [
        (b"a", 10_000_001, "10,000,000 characters"),
        (PNG, 5_000_001, "5 MB"),
        (b"\xff\xff", 9, "not UTF-8"),
    ],
)
async def test_what_cannot_be_attached_starts_no_turn(
    session, tmp_path, start_of_file, size, complaint
):
    (tmp_path / "a").write_bytes(start_of_file.ljust(size))
    with pytest.raises(BadInput, match=complaint):
        await session.send("Read", attach=["a"])
    assert not session.turns


def zipped(*names):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "<a/>" * 50)
    return data.getvalue()


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (zipped("[Content_Types].xml", "_rels/.rels", "xl/workbook.xml"), "XLSX format"),
        (zipped("a.txt"), "ZIP format. Unpack"),
        (b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\x00", "PDF format"),
    ],
    ids=["xlsx", "zip", "pdf"],
)
def test_a_file_that_is_no_text_is_named_for_what_it_is(configure, ponder, tmp_path, data, named):
    (tmp_path / "a.csv").write_bytes(data)
    assert named in ponder("eval", "a.csv").err
    assert (named if "PDF" in named else "no conversations.json") in ponder("import", "a.csv").err
    as_a_document = named if "ZIP" in named else "damaged"
    assert as_a_document in ponder("ask", "Hi", "--attach", "a.csv").err
    assert named in ponder("ask", "Hi", stdin=data).err


async def test_only_the_newest_images_are_sent_again(provider, start, tmp_path):
    for name in "abc":
        (tmp_path / name).write_bytes(PNG + name.encode() * 3_000_000)
    provider.otherwise = lambda request: "Fine"
    await start().session().send("Compare", "chat", list("abc"))
    await (session := start().latest_session()).send("And the first?", "chat")
    turn = await session.send("And the last?", "chat")
    await session.ask_again(session.turns[0])
    sent = [
        [part.get("image_url") for part in each["messages"][0]["content"][:-1]]
        for each in provider.requests
    ]
    assert len(sent[0]) == 3 and sent[1:] == [sent[0], sent[0][1:], sent[0]]
    assert "no longer sent" in provider.told(2) and ": a. Attach" in turn.notices[0]


async def test_copies_of_large_requests_are_freed(provider, session, tmp_path):
    (tmp_path / "a").write_bytes(PNG + bytes(4_000_000))
    provider.otherwise = lambda request: provider.requests.clear() or "Fine"
    await session.send("Look", "chat", ["a"])
    tracemalloc.start()
    try:
        for _ in range(10):
            await session.send("Again", "chat")
        assert tracemalloc.get_traced_memory()[0] < 40_000_000  # Uncollected, it is 110 MB.
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
async def test_a_slow_conversion_ends_with_ask(configure, tmp_path, ending):
    (tmp_path / "list.html").write_text("<ol>" + "<li>item</li>" * 60_000)
    command = [PONDER, "ask", "--no-stdin", "-a", "list.html", "Sum up"]
    ask = await asyncio.create_subprocess_exec(*command)

    def converters():
        children = psutil.Process(ask.pid).children()
        return [each for each in children if "converter" in str(each.cmdline())]

    await until(converters)
    [converter] = converters()
    await until(lambda: sum(converter.cpu_times()[:2]) > 0.5)
    ask.send_signal(ending)
    await until(lambda: ask.returncode is not None)
    await until(lambda: not converter.is_running() or converter.status() == psutil.STATUS_ZOMBIE)
