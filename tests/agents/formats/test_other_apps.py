"""Importing the exports of other chats."""

import io
import json
import zipfile

import pytest

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.formats.importing import ImportReport, import_file

JUNE_2024 = 1_718_000_000


@pytest.fixture
def workspace(start):
    return start()


@pytest.fixture
def imported(workspace, tmp_path):
    def imported(data, report=None):
        content = data if isinstance(data, bytes) else json.dumps(data).encode()
        (tmp_path / "in").write_bytes(content)
        return [
            workspace.session(id) for id in import_file(workspace.store, tmp_path / "in", report)
        ]

    return imported


def said(session):
    return [(turn.prompt, turn.answer) for turn in session.turns]


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data if isinstance(data, bytes) else json.dumps(data))
    return content.getvalue()


def chatgpt(*nodes, shown=None, id="c1", title="Tides", time=JUNE_2024):
    """Each node is its id, its parent's, a role, a text, and perhaps more of its message."""
    mapping = {"root": {"parent": None, "message": None}}
    for number, (name, parent, role, text, *more) in enumerate(nodes):
        message = {
            "author": {"role": role},
            "create_time": time + number,
            "content": {"content_type": "text", "parts": [text]},
            "metadata": {"model_slug": "gpt-4o"},
        }
        mapping[name] = {"parent": parent, "message": message | dict(*more)}
    times = {"create_time": time, "update_time": time + 99}
    return {"id": id, "title": title, "current_node": shown, "mapping": mapping, **times}


ASKED = [("q", "root", "user", "When is high tide?"), ("a", "q", "assistant", "At six.")]


def test_chatgpt_keeps_titles_dates_and_branches(imported, workspace):
    nodes = [
        *ASKED,
        ("a2", "q", "assistant", "At seven."),
        ("q2", "a", "user", "And low?"),
        ("q3", "a", "user", "And low tide?"),
        ("b", "q3", "assistant", "At noon."),
    ]
    [session] = imported([chatgpt(*nodes, shown="b")])
    assert said(session) == [("When is high tide?", "At six."), ("And low tide?", "At noon.")]
    assert len(session.versions(None)) == len(session.versions(session.turns[0].id)) == 2
    [info] = workspace.store.sessions()
    assert (info.title, str(info.created)[:10], str(info.updated)[:10]) == (
        "Tides",
        "2024-06-10",
        "2024-06-10",
    )
    assert session.last.reply.model == "gpt-4o"


@pytest.mark.parametrize(("default", "model"), [("gpt-5", "gpt-5"), ("auto", None)])
def test_an_answer_that_names_no_model_has_its_conversations(imported, default, model):
    later = [("q2", "a", "user", "And low?"), ("a2", "q2", "assistant", "Noon.", {"metadata": {}})]
    [session] = imported([chatgpt(*ASKED, *later) | {"default_model_slug": default}])
    assert [turn.reply.model for turn in session.turns] == ["gpt-4o", model]


def test_what_chatgpt_hides_stays_hidden_and_its_tools_become_steps(imported):
    hidden = {"metadata": {"is_visually_hidden_from_conversation": True}}
    cited = {"matched_text": "\ue200cite\ue202turn0\ue201", "alt": "([Tables](https://t.example))"}
    [session] = imported(
        chatgpt(
            ("s", "root", "user", "My profile", hidden),
            ("q", "s", "user", "Half an emoji: \ud83d"),
            ("c", "q", "assistant", "tides()", {"recipient": "python"}),
            ("r", "c", "tool", "06:00"),
            (
                *("a", "r", "assistant", "At six. \ue200cite\ue202turn0\ue201"),
                {"metadata": {"content_references": [cited]}},
            ),
        )
    )
    assert said(session) == [("Half an emoji: �", "At six. ([Tables](https://t.example))")]
    assert [step.label for step in session.last.steps.values()][1:] == ["tool call", "tool result"]


def test_claude_keeps_branches_thinking_files_and_artifacts(imported):
    def message(id, parent, sender, *content, **more):
        when = f"2025-03-01T10:00:0{id}Z"
        fields = {"uuid": id, "parent_message_uuid": parent, "sender": sender, "created_at": when}
        return fields | {"content": content} | more

    artifact = {"title": "tide.py", "language": "python", "content": "print(6)"}
    file = {"file_name": "table.txt", "extracted_content": "06:00"}
    messages = [
        message("1", None, "human", text="When?", attachments=[file]),
        message("2", "1", "assistant", {"type": "text", "text": "Soon."}),
        message(
            *("3", "1", "assistant"),
            {"type": "thinking", "thinking": "Read the table."},
            {"type": "tool_use", "name": "artifacts", "input": artifact},
        ),
    ]
    [session] = imported([{"uuid": "u", "name": "Sea", "chat_messages": messages}])
    assert said(session) == [("When?", "`tide.py`\n\n```python\nprint(6)\n```")]
    assert session.title == "Sea" and len(session.versions(None)) == 2
    assert session.last.attachments[0].text == "06:00"
    assert session.last.writer.thinking == "Read the table."


def test_sharegpt(imported):
    spoken = [("system", "Be brief."), ("human", "When?"), ("gpt", "At six.")]
    [session] = imported([{"conversations": [{"from": a, "value": b} for a, b in spoken]}])
    assert said(session) == [("When?", "At six.")]
    assert session.context.variables["system_message"] == "Be brief."


def test_llm_logs_are_gathered_and_put_in_order(imported):
    def row(conversation, second, prompt):
        when = f"2025-03-01T10:00:0{second}"
        fields = {"conversation_id": conversation, "datetime_utc": when, "model": "m"}
        return fields | {"prompt": prompt, "response": prompt.upper()}

    one, two = imported([row("a", 3, "then"), row("b", 2, "other"), row("a", 1, "first")])
    assert said(one) == [("first", "FIRST"), ("then", "THEN")]
    assert said(two) == [("other", "OTHER")]


@pytest.mark.parametrize("system", ["Be brief.", [{"type": "text", "text": "Be brief."}]])
async def test_an_anthropic_requests_system_is_sent_with_the_next_turn(imported, provider, system):
    messages = [{"role": "user", "content": "When?"}, {"role": "assistant", "content": "At six."}]
    [session] = imported({"model": "claude", "system": system, "messages": messages})
    provider.script(middle="Yes")
    await session.send("Sure?")
    assert "Be brief." in provider.requests[0]["messages"][0]["content"]
    assert "At six." in provider.told()


@pytest.mark.parametrize(
    ("parts", "cure"), [(1, "conversations-0.json: .* Split"), (2, "Unpack it")]
)
def test_unpacking_is_advised_only_where_it_would_help(imported, monkeypatch, parts, cure):
    monkeypatch.setattr(limits, "EXPORT_BYTES", limits.MB)
    part = b" " * (limits.MB // parts + 1)
    with pytest.raises(BadInput, match=cure):
        imported(zipped({f"conversations-{n}.json": part for n in range(parts)}))


def test_archives_are_searched_for_conversations_only(imported):
    parts = {f"x/conversations-00{n}.json": [chatgpt(*ASKED, id=f"c{n}")] for n in range(2)}
    archive = zipped(parts | {"user.json": {"email": "me@example.com"}})
    assert len(imported(archive)) == 2
    assert len(imported(zipped({"Conversations-part-1.zip": archive}))) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"photo.png": b"x"}), "holds no conversations.json"),
        (zipped({"conversations.json": [chatgpt(*ASKED)]})[:-30], "ZIP"),
        ([chatgpt(("q", "a", "user", "Hi"), ("a", "q", "assistant", "Ho"))], "own ancestors"),
        ([chatgpt()], "holds no message"),
    ],
    ids=["no chats", "cut short", "a circle", "empty"],
)
def test_a_file_with_nothing_to_read_says_why(imported, workspace, content, cause):
    with pytest.raises(BadInput, match=cause):
        imported(content)
    assert not workspace.store.sessions()


def test_one_bad_conversation_of_an_export_is_named_and_the_rest_come_in(
    ponder, configure, tmp_path
):
    export = [chatgpt(*ASKED), {"title": "Odd", "mapping": 7}, chatgpt(id="c2")]
    (tmp_path / "conversations.json").write_text(json.dumps(export))
    result = ponder("import", str(tmp_path))
    assert len(result.out.split()) == 1
    assert "conversation 2 (“Odd”)" in result.err
    assert "Imported 1 session (1 empty, 1 skipped)." in result.err


@pytest.mark.parametrize("data", [[chatgpt(*ASKED)], [{"role": "user", "content": "Hi"}]])
def test_importing_twice_adds_nothing(imported, workspace, data):
    [first], [again] = imported(data), imported(data, report := ImportReport())
    assert first.id == again.id and len(workspace.store.turn_ids(first.id)) == 1
    assert str(report) == "Imported 0 sessions (1 already here)."


async def test_a_later_export_adds_its_new_turns_beside_ones_own(imported, workspace, provider):
    [session] = imported([chatgpt(*ASKED)])
    provider.script(middle="Here")
    await session.send("Mine")
    session.save()
    [grown] = imported([chatgpt(*ASKED, ("q2", "a", "user", "Theirs"))])
    assert said(grown) == [("When is high tide?", "At six."), ("Mine", "Here")]
    assert len(workspace.store.turn_ids(grown.id)) == 3


async def test_old_chats_do_not_become_the_latest_session(imported, workspace, provider):
    provider.script(middle="Here")
    await (mine := workspace.session()).send("Mine", agent="chat")
    imported([chatgpt(*ASKED)])
    assert workspace.latest_session().id == mine.id


def old_claude(text, with_blocks):
    said = {"sender": "assistant", "text": text}
    said |= {"content": [{"type": "text", "text": text}]} if with_blocks else {}
    return [{"uuid": "c1", "chat_messages": [{"sender": "human", "text": "Greet"}, said]}]


@pytest.mark.parametrize("with_blocks", [True, False])
def test_claudes_inline_tags_become_thinking_and_code(imported, with_blocks):
    text = (
        '<antThinking>Short.</antThinking>\n\n<antArtifact identifier="g" language="python" '
        'title="a > b">\n  __greet__()\n</antArtifact>\n\nWrite `<antThinking>` so.\n'
        '<antArtifact type="text/html">\n<p>Cut'
    )
    [session] = imported(old_claude(text, with_blocks))
    assert session.last.steps["1"].thinking == "Short."
    assert session.last.answer == (
        "`a > b`\n\n```python\n  __greet__()\n```\n\nWrite `<antThinking>` so.\n\n"
        "```html\n<p>Cut\n```"
    )


def test_an_export_is_stored_as_it_is_read_so_a_cut_one_keeps_its_start(imported, workspace):
    whole = json.dumps([chatgpt(*ASKED, id=f"c{n}", time=JUNE_2024 - n) for n in range(250)])
    with pytest.raises(BadInput, match=r"is not valid JSON.* Up to there: Imported 200 sessions"):
        imported(whole[:-9].encode())
    sessions = imported(whole.encode(), report := ImportReport())
    assert report.outcomes == {"known": 200, "new": 50}
    assert [each.id for each in workspace.store.sessions()] == [each.id for each in sessions]


def test_an_answer_is_stored_for_its_step_too_and_found_only_by_its_own_words(imported, workspace):
    [session] = imported([chatgpt(("q", "root", "user", "abcd"), ("a", "q", "assistant", "bcde"))])
    assert session.last.steps["1"].text == "bcde"
    assert [len(workspace.store.sessions(each)) for each in ("bcde", "abcde")] == [1, 0]
