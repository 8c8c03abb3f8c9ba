import io
import json
import sys
import tracemalloc

import pytest

from ponder.agents import Pattern, limits
from ponder.agents.config.load import load_config
from ponder.agents.errors import BadInput
from ponder.agents.formats.export import Export
from ponder.agents.formats.importing import import_file
from ponder.agents.models.gateway.streamed_request import MAX_REPLY_CHARACTERS
from ponder.agents.patterns.state_machine.definition import Definition
from ponder.cli.main import run
from ponder.tui.theming import theme_named
from tests.support.machine_replies import edge, machine
from tests.support.paths import ROOT

TOO_LONG = "x" * (limits.MESSAGE_CHARACTERS + 1)
USER = {"role": "user", "content": "Hi"}


@pytest.fixture
def workspace(start):
    return start()


@pytest.fixture
def imported(workspace, tmp_path):
    def imported(data):
        (tmp_path / "in.json").write_text(data if isinstance(data, str) else json.dumps(data))
        return workspace.store.session(import_file(workspace.store, tmp_path / "in.json")[0])

    return imported


def thought(*children):
    return {"content": "A", "value": 0, "depth": 0, "visits": 0, "children": children}


def nested(depth, wrap, core):
    for _ in range(depth):
        core = wrap(core)
    return core


def test_the_docs_state_every_limit():
    page = (ROOT / "docs" / "limits.md").read_text()
    stated = {name: value for name, value in vars(limits).items() if isinstance(value, int)}
    for name, value in (stated | {"reply": MAX_REPLY_CHARACTERS}).items():
        in_megabytes = name.endswith(("BYTES", "MB"))
        assert (f" {value // limits.MB} MB" if in_megabytes else f" {value:,} ") in page, name


def test_an_endless_pipe_is_refused(monkeypatch, capsys):
    class Endless(io.RawIOBase):
        given = 0

        def readable(self):
            return True

        def readinto(self, buffer):
            self.given += len(buffer)
            assert self.given < 10 * limits.MB
            buffer[:] = b"y" * len(buffer)
            return len(buffer)

        def readall(self):
            pytest.fail("It would never end.")

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(Endless())))
    assert run(["ask"]) == 2
    assert "piped input is longer than 1,000,000 characters" in capsys.readouterr().err


async def test_too_large_a_message_is_neither_stored_nor_sent(workspace, provider, tmp_path):
    for number in range(3):
        (tmp_path / f"long{number}.txt").write_text(TOO_LONG * 7)
    for number in range(51):
        (tmp_path / f"short{number}.txt").write_text("x")
    for prompt, attach, cause in [
        (TOO_LONG, [], "longer than 1,000,000 characters"),
        ("Hi", ["long*"], "past 20,000,000 characters"),
        ("Hi", ["/dev/zero"], "not a regular file"),
        ("Hi", ["short*"], "more than 50 attachments"),
    ]:
        with pytest.raises(BadInput, match=cause):
            await workspace.session().send(prompt, attach=attach)
    assert not workspace.store.sessions() and not provider.requests


async def test_too_long_a_paste_leaves_the_prompt_as_it_was(app):
    async with app() as user:
        await user.type("Mine")
        await user.type(TOO_LONG)
        await user.see("What you pasted is longer than")
        assert user.typed == "Mine"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("#" * (limits.MB + 1), "larger than 1 MB"),
        ("a = " + "[" * 100_000, "nested more than 120"),
        ("a = " + "[" * 121 + "]" * 121, "nested more than 120"),
        ("a" + ".a" * 5_000 + " = 1", "nested more than 120"),
        ("a = " + "1" * 5_000, "not valid TOML"),
    ],
    ids=["size", "unclosed", "lists", "keys", "number"],
)
def test_settings_past_a_limit_are_refused_in_little_memory(home, text, cause):
    (home / "themes").mkdir()
    (path := home / "themes" / "a.toml").write_text(text)
    for read in (load_config, lambda path: Definition(path, []), lambda _: theme_named("a")):
        tracemalloc.start()
        try:
            with pytest.raises(BadInput, match=cause):
                read(path)
            assert tracemalloc.get_traced_memory()[1] < 10 * limits.MB
        finally:
            tracemalloc.stop()


@pytest.mark.parametrize("order", [1, -1])
def test_agents_nest_only_so_deep(configure, order):
    def load(depth):
        writers = [*(f"a{n}" for n in range(1, depth)), "basic"]
        table = '[agents.a{}]\nkind = "reflection"\nwriter = "{}"\ncritic = "basic"\n'
        configure("".join([table.format(*each) for each in enumerate(writers)][::order]))
        load_config()

    load(limits.AGENT_DEPTH)
    for depth in (limits.AGENT_DEPTH + 1, 1200):
        with pytest.raises(BadInput, match="agents within agents more than 20 deep"):
            load(depth)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (machine([f"S{n}" for n in range(499)]), "states: there are more than 500"),
        (machine([nested(10, lambda s: {"name": "S", "children": [s]}, "S")]), "10 states deep"),
        (machine([], *[edge("go", "*", "Waiting")] * 2500), "there are more than 5,000"),
    ],
    ids=["states", "depth", "transitions"],
)
def test_too_large_a_machine_is_refused(tmp_path, file, cause):
    (tmp_path / "m.json").write_text(json.dumps(file))
    with pytest.raises(BadInput, match=cause):
        Definition(tmp_path / "m.json", [])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: "[" * 100_000, "nested more than 120"),
        (lambda: "[" + "[]," * 13_000_000, "more than 25,000,000 values"),
        (lambda: [USER | {"content": TOO_LONG}], "message 1 is longer than"),
        (lambda: [{"role": "ai", "content": TOO_LONG[:600_000]}] * 2, "reply 1 is longer than"),
        (lambda: [{"role": "system", "content": TOO_LONG[1:]}, *[USER] * 101], "system message"),
        (lambda: thought(*[thought()] * limits.STEPS), "more than 50,000 thoughts"),
        (lambda: nested(52, thought, thought()), "52 thoughts deep"),
    ],
    ids=["depth", "values", "prompt", "reply", "system", "thoughts", "height"],
)
def test_an_import_past_a_limit_adds_nothing(workspace, imported, make, cause):
    with pytest.raises(BadInput, match=cause):
        imported(make())
    assert not workspace.store.sessions()


def test_turns_are_counted_for_each_conversation(imported, monkeypatch):
    monkeypatch.setattr(limits, "IMPORTED_TURNS", 3)
    with pytest.raises(BadInput, match="more than 3 turns"):
        imported([USER] * 4)
    assert imported([[USER] * 3] * 2).turns == 3


def test_what_is_just_within_the_depth_limits_can_be_read_and_exported(workspace, imported):
    tree = imported(nested(51, thought, thought()))
    document = json.loads(Export("json").of(workspace.store, tree))
    variables = document["turns"][0]["variables"]
    variables["deep"] = nested(limits.NESTING - 4, lambda value: [value], 1)
    for format in ("html", "json", "dot", "tree"):
        assert Export(format).of(workspace.store, imported(document))
    variables["deep"] = [variables["deep"]]
    with pytest.raises(BadInput, match="nested more than 120"):
        imported(document)


class Wide(Pattern):
    async def reply(self, turn):
        while True:
            turn.step("More", "work")


class Deep(Pattern):
    async def reply(self, turn):
        return await turn.delegate("mine")


@pytest.mark.parametrize(("agent", "cause"), [(Wide, "500 steps"), (Deep, "nested 150 deep")])
async def test_a_turn_cannot_grow_without_end(start, imported, monkeypatch, agent, cause):
    monkeypatch.setattr(limits, "STEPS", 500)
    workspace = start(agents={"mine": agent()})
    turn = await (session := workspace.session()).send("Go", "mine")
    assert cause in turn.problem.cause
    exported = Export("json").of(workspace.store, workspace.store.session(session.id))
    assert Export("html").of(workspace.store, imported(exported.decode()))
