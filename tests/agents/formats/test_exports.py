import json
import random

import pytest
from markdown_it import MarkdownIt

from ponder.agents import BadInput
from ponder.agents.errors import StoreError
from ponder.agents.formats.export import Export
from ponder.agents.formats.importing import import_file
from tests.support.pages import tags_in
from tests.support.provider import Say, asking, considered

HOSTILE = (
    "<script>alert(1)</script> <img src=x onerror=alert(1)> [a](javascript:alert(1)) "
    "![b](http://127.0.0.1/b.png) `<b>` \\(a_1 <b_2\\) \x1b]0;title\x07\n\n```html\n<i>open"
)
CHAT = [
    {"role": "system", "content": "Be brief"},
    {"role": "user", "content": [{"type": "text", "text": "Hi"}]},
    {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": "wave"}}]},
    {"role": "tool", "content": "Waved"},
    {"role": "assistant", "content": "Hello"},
]


@pytest.fixture
def workspace(start):
    return start()


@pytest.fixture
def export(workspace):
    store = workspace.store
    return lambda id, format: Export(format).of(store, store.session(id)).decode()


@pytest.fixture
def imported(workspace, tmp_path):
    def imported(text):
        (tmp_path / "in.json").write_text(text)
        return import_file(workspace.store, tmp_path / "in.json")

    return imported


@pytest.mark.parametrize("format", ["md", "html"])
async def test_text_stays_text_and_each_message_is_signed(provider, workspace, export, format):
    provider.script(small=considered(HOSTILE, 2, HOSTILE), middle=[considered(HOSTILE, 9), "Last"])
    session = workspace.session()
    await session.send(HOSTILE)
    await session.send("Next", "chat")
    text = export(session.id, format)
    page = MarkdownIt().render(text) if format == "md" else text
    tags = tags_in(page)
    assert not {"script", "i"} & {tag for tag, _ in tags} and "\x1b" not in text
    assert not any("onerror" in keys or "javascript" in keys.get("href", "") for _, keys in tags)
    assert format == "md" or not any("src" in keys for _, keys in tags)
    assert "<p>Last</p>" in page and "<code>&lt;b&gt;</code>" in page and "\\(a_1 " in text
    assert (
        "middle · 0." in text and text.count(f"{session.last.created.astimezone():%Y-%m-%d}") == 4
    )
    assert format == "md" or ("escalation_count" in page and "Reasoning · 3 steps" in page)


@pytest.mark.parametrize("format", ["md", "html", "json", "dot"])
async def test_a_pasted_key_is_in_no_export(provider, workspace, export, monkeypatch, format):
    monkeypatch.setenv("OTHER_API_KEY", key := "sk-abcdef0123456789")
    provider.script(middle=f"You said {key}")
    session = workspace.session()
    await session.send(f"Is {key} right?", "chat")
    assert key not in export(session.id, format) and "OTHER_API_KEY" in export(session.id, format)


@pytest.mark.parametrize(
    "typed",
    [
        "d[i](y)",
        "if a<b and List<int>: 2*3*4",
        "def __init__():\n    pass\n\n\n\t# note ",
        "```\nopen",
        r"C:\*.txt &amp; ~~x~~ $a_1$",
        "[1]: https://example.org",
    ],
)
async def test_typed_text_is_exported_unchanged(provider, workspace, export, typed):
    provider.script(middle="Fine")
    session = workspace.session()
    await session.send(typed, "chat")
    tokens = MarkdownIt().parse(export(session.id, "md"))
    assert [each.content for each in tokens if each.type == "fence"] == [session.last.prompt + "\n"]
    assert session.last.prompt.strip() == typed.strip()
    title = "".join(each.content for each in tokens[1].children)
    assert title == workspace.store.session(session.id).title


async def test_typed_prose_is_exported_as_prose(provider, workspace, export):
    provider.script(middle="Fine")
    session, typed = workspace.session(), "Is 3 < 5 & a_b [sic] $5?\nOr not!\n\nSay why (briefly)."
    await session.send(typed, "chat")
    text = export(session.id, "md")
    assert f"\n\n{typed}\n\n" in text and "`" not in text


async def test_ponders_json_comes_back_whole_and_resumes(
    provider, workspace, export, imported, tmp_path
):
    (tmp_path / "a.txt").write_text("Attached")
    provider.script(
        middle=["One", Say("Two", reasoning="Hm")], small=[asking("Which?"), considered("That", 9)]
    )
    session = workspace.session()
    await session.ask_again(await session.send("Go", "chat", ["a.txt"]))
    await session.send("Pick")
    [id] = imported(export(session.id, "json"))
    before, after = (json.loads(export(each, "json")) for each in (session.id, id))
    for turn in after["turns"]:
        turn.update(id=turn["id"] - 3, parent=turn["parent"] and turn["parent"] - 3)
    assert after | {"id": session.id, "head": 3, "updated": before["updated"]} == before
    assert (await workspace.session(id).answer("Left")).answer == "That"
    assert len(provider.requests) == 4


async def test_an_imported_file_approves_nothing(provider, configure, start, export, imported):
    configure('[agents.escalate]\ntiers = [{ name = "basic", ask_first = true }]')
    provider.script(small=considered("Yes", 9))
    session = start().session()
    await session.send("Go")
    await session.answer("yes")
    [id] = imported(export(session.id, "json"))
    assert (await start().session(id).resume()).question.kind == "tier"


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (json.dumps(CHAT, indent=2), 1),
        (json.dumps({"messages": CHAT}), 1),
        ("\r\n\r\n".join(map(json.dumps, CHAT)), 1),
        (f"{json.dumps({'messages': CHAT})}\n" * 2, 2),
    ],
    ids=["list", "object", "a message a line", "a conversation a line"],
)
async def test_messages_are_imported_and_the_chat_goes_on(
    provider, workspace, imported, text, count
):
    ids = imported(text)
    provider.script(middle="Bye")
    await workspace.session(ids[-1]).send("Bye")
    assert len(ids) == count
    assert all(said in provider.told() for said in ("Be brief", "Hi", "Waved", "Hello"))


def test_a_fault_in_one_conversation_imports_none(workspace, imported):
    with pytest.raises(BadInput, match="conversation 2: message 1 needs"):
        imported(json.dumps([{"messages": CHAT}, {"messages": [{"role": "narrator"}]}]))
    assert workspace.store.sessions() == []


async def test_a_damaged_file_is_refused_or_opens(provider, workspace, export, imported):
    provider.script(small=[asking("Which?"), considered("a", 2)], middle=considered("b", 9))
    session = workspace.session()
    await session.send("Go")
    await session.answer("That")
    chance, opened = random.Random(0), 0
    for sample in [export(session.id, "json"), json.dumps(CHAT)] * 150:
        data = holder = json.loads(sample)
        while True:
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.9):
                break
            holder = holder[key]
        holder[key] = chance.choice([None, -1, 10**30, "", "\ud800", [], {}, [[]], True])
        try:
            [id] = imported(json.dumps(data))
        except BadInput:
            continue
        opened += all(export(id, format) for format in ("md", "html", "json", "dot"))
    assert opened > 30


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("CAFE strasse", 1),
        ("寿", 1),
        ("司の作", 1),
        ("привет", 1),
        ("c++", 1),
        ("cafe missing", 0),
        ('"', 1),
    ]
    + [(query, 0) for query in ("a* OR (", "NEAR(x y)", "text:x", "%", "\ud800", "^x-y\0z")],
)
async def test_any_text_is_a_query(provider, workspace, query, found):
    provider.script(middle='Привет, "C++" 寿司の作り方')
    await workspace.session().send("Café an der Straße", "chat")
    assert len(workspace.store.sessions(query)) == found


async def test_a_deleted_session_is_not_found_and_cannot_be_written_over_another(
    provider, workspace
):
    provider.rule = lambda request: "Fine"
    old = workspace.session()
    await old.send("Secret", "chat")
    workspace.store.delete(old.id)
    await workspace.session().send("New", "chat")
    with pytest.raises(StoreError, match="deleted"):
        old.settle("Corrected")
    assert (
        workspace.store.sessions("secret") == []
        and workspace.latest_session().last.answer == "Fine"
    )
