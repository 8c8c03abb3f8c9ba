"""Secrets in material reach no request, store, index or export, unless the user says so."""

import random
import sqlite3
import subprocess
import zlib
from contextlib import closing

import pytest

from ponder.agents import Chat, Failure, ToolContext
from ponder.agents.files.paths import indexes_folder
from ponder.tui.opening import Opening
from tests.support.documents import pdf, write_files
from tests.support.made_up_secrets import KINDS, planted
from tests.support.provider import Say, calling
from tests.support.waiting import until


class Garden:
    """Makes texts with a secret of each kind, and remembers them all."""

    def __init__(self, seed, monkeypatch):
        self._dice = random.Random(seed)
        self.secrets = [f"known{seed}walnut7almond"]
        monkeypatch.setenv("SHOP_API_KEY", self.secrets[0])

    def text(self, marker):
        lines, secrets = zip(*(planted(kind, self._dice) for kind in KINDS), strict=True)
        self.secrets += secrets
        return "\n".join([f"database {marker}", *lines, f"or {self.secrets[0]}", ""])

    def found_in(self, text):
        return [each for each in self.secrets if each[-10:].lower() in text.lower()]


@pytest.fixture(params=[1, 2])
def garden(request, monkeypatch):
    return Garden(request.param, monkeypatch)


def all_that_is_kept(home):
    files = [path for path in (*home.rglob("*"), *indexes_folder().glob("*")) if path.is_file()]
    kept = [path.read_bytes() for path in files]
    for path in indexes_folder().glob("*.db"):
        with closing(sqlite3.connect(path)) as index:
            kept += [
                zlib.decompress(row) for (row,) in index.execute("SELECT packed FROM passages")
            ]
    return b"".join(kept).decode("latin-1")


def test_none_gets_past_ask(garden, provider, configure, ponder, home, tmp_path, caplog):
    files = {"a.txt": garden.text("attached"), "b.pdf": pdf(garden.text("converted"))}
    files |= {"src/c.py": garden.text("globbed"), "work/d.yml": garden.text("searched")}
    files |= {"work/e.py": garden.text("opened"), "work/AGENTS.md": garden.text("followed")}
    write_files(tmp_path, files | {"f.md": garden.text("mentioned")})
    provider.pages["/page"] = garden.text("fetched")
    tools = [calling("search_files", query="searched"), calling("read_file", path="e.py")]
    provider.script(middle=[*tools, "Done"])
    attached = [
        x for name in ("a.txt", "b.pdf", "src", f"{provider.url}/page") for x in ("-a", name)
    ]
    command = ["ask", "--agent", "chat", "--folder", "work", "--json", *attached, "See @f.md"]
    said = ponder(*command, stdin=garden.text("piped").encode())

    sent = str(provider.requests)
    markers = "attached converted globbed searched opened followed mentioned fetched piped"
    assert all(f"database {marker}" in sent for marker in markers.split())
    exports = [ponder("export", said.json["session"], "--format", f).out for f in ("json", "html")]
    for text in (sent, all_that_is_kept(home), *exports, said.out, said.err, caplog.text):
        assert not garden.found_in(text)
    masked_in = {notice.split(": ")[0] for notice in said.json["notices"] if "Masked" in notice}
    assert len(masked_in) == len(markers.split()) and "SHOP_API_KEY" in said.err
    assert "Attached: a.txt, b.pdf, src/c.py, f.md" in said.err


async def test_none_gets_past_a_tool(garden, provider, start, home):
    def works(context: ToolContext) -> str:
        context.progress(garden.text("reported")[:900])
        return garden.text("returned")

    def fails() -> str:
        raise Failure(garden.text("raised"))

    provider.script(middle=[calling("works"), calling("fails"), "Done"])
    await start(agents={"mine": Chat(tools=[works, fails])}).session().send("Go", "mine")
    assert "database returned" in provider.told() and "database raised" in provider.told()
    assert not garden.found_in(provider.told() + all_that_is_kept(home))


async def test_none_gets_past_the_app(garden, provider, app, echo, home, tmp_path):
    write_files(tmp_path, {"out.txt": garden.text("printed")})
    async with app() as user:
        Opening(piped=garden.text("piped")).begin(user.app.chat)
        await user.ask("Why?")
        await user.say("!cat out.txt")
        await until(lambda: user.app.chat.state.files)
        await user.ask("And this?")
        await user.see("secrets in $ cat out.txt")
    assert "database piped" in provider.told() and "database printed" in provider.told()
    assert not garden.found_in(provider.told() + all_that_is_kept(home))


def test_a_diff_of_a_tracked_env_file_keeps_its_values(provider, configure, ponder, tmp_path):
    write_files(
        tmp_path, {"a/.env": "A=walnut\n\n\n\nB=almond\n", "b/.env": "A=walnut\n\n\n\nB=pecan\n"}
    )
    diff = subprocess.run(["git", "diff", "--no-index", "a", "b"], capture_output=True).stdout
    provider.script(middle="Change B")
    ponder("ask", "--agent", "chat", "Write a commit message for this", stdin=diff)
    assert "+B=[secret:B-" in provider.told()
    assert not any(nut in provider.told() for nut in ("walnut", "almond", "pecan"))


def test_unmasked_sends_all_as_it_is_and_indexes_none(
    garden, provider, configure, ponder, tmp_path
):
    write_files(tmp_path, {"a.txt": garden.text("attached"), "work/b.txt": garden.text("found")})
    provider.script(middle=[calling("search_files", query="found"), "Done"])
    command = ["ask", "--agent", "chat", "--unmasked", "--folder", "work", "-a", "a.txt", "Look"]
    said = ponder(*command, stdin=garden.text("piped").encode())
    assert garden.found_in(provider.told()) == garden.secrets and "Masked" not in said.err
    assert not list(indexes_folder().glob("*"))


def test_an_answer_keeps_its_mask_and_says_so(provider, configure, ponder):
    provider.rule = lambda request: request["messages"][-1]["content"].split("\n")[-1]
    said = ponder("ask", "--agent", "chat", "--quiet", "Copy", stdin=b"DB_PASSWORD=h4zel9nut")
    assert said.out.startswith("DB_PASSWORD=[secret:DB_PASSWORD-")
    assert "in place of a secret" in said.err


async def test_a_tool_that_changes_things_is_given_no_mask(provider, start, tmp_path):
    def save(text: str) -> str:
        return str((tmp_path / "out").write_text(text))

    provider.script(middle=[calling("save", text="x=[secret:password-3fa2c1]"), Say("Sorry")])
    await start(agents={"mine": Chat(tools=[save])}).session().send("Go", "mine")
    assert "only stands for a secret" in provider.told() and not (tmp_path / "out").exists()
