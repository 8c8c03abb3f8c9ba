import threading
from pathlib import Path

import pytest

from ponder.agents.formats import transcript
from ponder.agents.material.masking import masked
from ponder.tui.opening import Opening
from tests.support.provider import Say
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("echo")

CODE = "Here:\n\n```python\ndef take():\n\treturn 1\n```"
DIFF = """```diff
--- a/bucket.py
+++ b/bucket.py
@@ -10,2 +10,2 @@
 def take(tokens):
-    return tokens - 1
+    return max(tokens - 1, 0)
--- /dev/null
+++ b/test_bucket.py
@@ -0,0 +1 @@
+assert take(0) == 0
```"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path / "shop")


@pytest.mark.parametrize("typed", ["/save bucket.py", "/write src/bucket.py", "/save Makefile"])
async def test_a_name_for_code_gets_the_code(app, provider, typed):
    provider.script(middle=CODE)
    async with app() as user:
        await user.ask("Write it")
        await user.say(typed)
        await user.see("Wrote code 1")
    assert Path(typed.split()[1]).read_text() == "def take():\n\treturn 1\n"


async def test_the_answer_or_one_of_several_blocks_is_written(app, provider):
    provider.script(middle=(answer := CODE + "\n\n```sh\nls\n```"))
    async with app() as user:
        await user.ask("Write it")
        await user.say("/write notes.md")
        await user.say("/write 2 one.sh")
        await user.say("/write other.cfg")
        await user.see("Write to other.cfg")
        await user.press("down", "enter")
    assert Path("notes.md").read_text() == answer + "\n"
    assert Path("one.sh").read_text() == Path("other.cfg").read_text() == "ls\n"


@pytest.mark.parametrize(
    ("name", "starts"), [("test.py", "def take"), ("run.sh", "ls"), ("fix.patch", "--- a/")]
)
async def test_a_file_takes_the_one_block_in_its_language(app, provider, name, starts):
    provider.script(middle=f"{DIFF}\n\n{CODE.replace('python', 'Py3')}\n\n```bash\nls\n```")
    async with app() as user:
        await user.ask("Write it")
        await user.say(f"/write {name}")
    assert Path(name).read_text().startswith(starts)


BUCKET = "def take(tokens):\n    return tokens - 1\n"


async def applied(user):
    await user.say("/apply")
    await user.see("y yes")
    await user.press("y")


async def test_with_a_folder_the_model_hears_of_diffs_and_of_what_they_changed(app, provider):
    Path("bucket.py").write_text(f"password = 'hunter2-Xk29fj3'\n{BUCKET}")
    Path(".gitignore").write_text("test_bucket.py")
    provider.script(middle=DIFF)
    async with app() as user:
        user.app.session.set_folder(".")
        await user.ask("Mend it")
        assert "give a unified diff" in provider.told()
        await user.see("/apply the diff")
        await applied(user)
        await user.ask("And now?")
        news = provider.requests[-1]["messages"][-1]["content"]
        assert "bucket.py has changed" in news and "+    return max(tokens - 1, 0)" in news
        assert "hunter2" not in news and "test_bucket" not in news
        await user.say("/undo")
        await user.ask("And now?")
        assert "+    return tokens - 1" in provider.requests[-1]["messages"][-1]["content"]


async def test_a_changed_file_is_sent_again_only_if_it_was_attached(app, provider):
    Path("bucket.py").write_text(BUCKET)
    provider.script(middle=DIFF)
    async with app() as user:
        await user.ask("Mend @bucket.py")
        await applied(user)
        await user.ask("And now?")
    news = provider.requests[-1]["messages"][-1]["content"]
    assert "def take(tokens):\n    return max(" in news and "test_bucket" not in news


async def test_changes_are_undone_last_first_unless_a_file_has_changed_since(app, provider):
    (bucket := Path("bucket.py")).write_text(BUCKET)
    (gone := Path("gone")).write_text("x\n")
    gone.chmod(0o700)
    provider.script(middle=f"{DIFF}\n```diff\n--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n```")
    async with app() as user:
        user.app.session.set_folder(".")
        await user.ask("Mend it")
        await applied(user)
        await user.say("/write docs/new/notes.md")
        await user.say("/undo")
        assert not Path("docs").exists()
        bucket.write_text((left := bucket.read_text()) + "# mine\n")
        await user.say("/undo")
        await user.see("undone.")
        assert "# mine" in bucket.read_text() and not gone.exists()
        bucket.write_text(left)
        user.app.chat.prompt.clear()
        await user.say("/undo")
        await user.ask("And now?")
        assert provider.requests[-1]["messages"][-1]["content"] == "And now?"
        await user.say("/undo")
        await user.see("changed nothing")
    assert sorted(Path().iterdir()) == [bucket, gone]
    assert (bucket.read_text(), gone.stat().st_mode & 0o777) == (BUCKET, 0o700)


async def test_keys_are_taken_while_a_chat_is_saved(app, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(transcript, "as_markdown", lambda *given: str(release.wait(20)))
    async with app() as user:
        await user.ask("Hello")
        await user.say("/save chat.md")
        await user.press("x")
        assert user.typed == "x"
        release.set()
        await user.see("Saved to")
    assert Path("chat.md").read_text() == "True"


async def test_a_file_is_replaced_only_on_a_yes(app, provider):
    (path := Path("bucket.py")).write_text("mine\n")
    provider.script(middle=CODE)
    async with app() as user:
        await user.ask("Write it")
        await user.say("/write bucket.py")
        await user.see("-mine", "+def take")
        await user.press("enter", "n")
        assert path.read_text() == "mine\n"
        await user.say("/write bucket.py")
        await user.see("-mine")
        await user.press("y")
        assert "def take" in path.read_text()


@pytest.mark.parametrize("size", [(80, 24), (140, 42)], ids=["80x24", "140x42"])
async def test_a_diff_is_previewed_and_applied(app, provider, size, snapshot):
    (path := Path("bucket.py")).write_text("RATE = 5\n\ndef take(tokens):\n    return tokens - 1\n")
    provider.script(middle=DIFF)
    async with app(size) as user:
        await user.ask("Mend it")
        await user.say("/apply ")
        await user.see("Change 2 files")
        assert user.screen == snapshot and not Path("test_bucket.py").exists()
        await user.press("y")
        await user.see("Changed 2 files.")
    assert "max(" in path.read_text() and Path("test_bucket.py").exists()


@pytest.mark.parametrize(
    ("answer", "typed", "said"),
    [
        ("Words", "/save bucket.py", "has no code for"),
        (CODE, "/write 2 bucket.py", "has 1 code block"),
        (CODE, "/apply ", "There is no diff"),
        (DIFF, "/apply ", "bucket.py is not in"),
    ],
)
async def test_a_slip_writes_nothing(app, provider, answer, typed, said):
    provider.script(middle=answer)
    async with app() as user:
        await user.ask("Go")
        await user.say(typed)
        await user.see(said)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("finish", ["length", None], ids=["cut off", "broken off"])
async def test_an_unfinished_answer_is_never_written(app, provider, finish):
    unfinished = Say("```diff\n--- /dev/null\n+++ b/new.py\n@@\n+b =", finish=finish)
    provider.script(middle=[unfinished] * 9)
    async with app() as user:
        await user.ask("@chat Go")
        refusal = "This answer was cut off" if finish else "There is no finished answer"
        for typed in ("/apply ", "/write new.py", "/save new.py"):
            await user.say(typed)
            await user.see(refusal)
            user.app.chat.prompt.clear()
            user.app.clear_notifications()
            await until(lambda: refusal not in user.screen)
    assert not list(Path().iterdir())


async def test_a_stopped_answer_is_never_written(app, provider):
    provider.script(middle=Say(CODE, hold_at="return"))
    async with app() as user:
        await user.say("@chat Go")
        await user.see("def take")
        await user.press("escape")
        await user.see("Stopped")
        await user.say("/write new.py")
        await user.see("There is no finished answer")
    assert not list(Path().iterdir())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_a_replaced_file_keeps_its_encoding_and_line_endings(app, provider, encoding):
    (path := Path("bucket.py")).write_bytes("mine\r\n".encode(encoding))
    provider.script(middle=CODE)
    async with app() as user:
        await user.ask("Write it")
        await user.say("/write bucket.py")
        await user.see("-mine")
        await user.press("y")
    assert path.read_bytes() == "def take():\r\n\treturn 1\r\n".encode(encoding)


async def test_the_preview_names_what_no_line_shows(app, provider):
    provider.script(middle="diff --git a/run b/run\nnew file mode 100755")
    async with app() as user:
        await user.ask("Go")
        await user.say("/apply ")
        await user.see("run · new · empty · executable")


SETTINGS = "url = postgres://shop:Zq8vLm3xTr7w@db/shop\nport = 1\n"


def with_masks(text):
    hidden = masked(text)
    assert "Zq8v" not in hidden
    return hidden


@pytest.mark.parametrize(
    ("block", "typed"),
    [
        ("{url}\nport = 2", "/write shop.ini"),
        ("--- shop.ini\n+++ shop.ini\n@@ -2 +2 @@ {url}\n {url}\n-port = 1\n+port = 2", "/apply "),
        ("--- shop.ini\n+++ shop.ini\n@@\n-{url}\n-port = 1\n+{url}\n+port = 2", "/apply "),
    ],
)
async def test_a_mask_goes_back_into_its_file_as_the_secret(app, provider, block, typed):
    (path := Path("shop.ini")).write_text(SETTINGS, newline="\r\n")
    provider.script(middle=f"```\n{block.format(url=with_masks(SETTINGS).splitlines()[0])}\n```")
    async with app() as user:
        await user.ask("Go")
        await user.say(typed)
        await user.see("Change 1 file")
        await user.press("y")
    assert path.read_bytes() == SETTINGS.replace("1\n", "2\n").replace("\n", "\r\n").encode()


@pytest.mark.parametrize("typed", ["/write new.ini", "/write other.ini", "/write a.md", "/apply "])
async def test_a_mask_goes_into_no_other_file_and_a_copy_tells_of_it(app, provider, typed):
    files = {"shop.ini": SETTINGS, "other.ini": SETTINGS.replace("Zq8", "Yp7")}
    for name, text in files.items():
        Path(name).write_text(text)
    url = with_masks(SETTINGS).splitlines()[0]
    edits = (f"--- {name}\n+++ {name}\n@@\n port = 1\n+{url}2\n" for name in files)
    provider.script(middle=f"```diff\n{''.join(edits)}```")
    async with app() as user:
        await user.ask("Go")
        await user.say(typed)
        await user.see("was not written")
        await user.press("ctrl+c")  # A refused command stays in the prompt.
        await user.say("/copy 1")
        await user.see("Copied code 1", "Still masked:")
        assert url in user.app.clipboard and "Zq8v" not in user.screen
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


async def test_a_diff_without_a_fence_keeps_its_signs(app, provider):
    provider.script(
        middle="Try:\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n- old\n+ new\n\nThat is **all**."
    )
    async with app() as user:
        await user.ask("@chat Mend it")
        await user.see("- old", "+ new", "That is all.")


async def test_a_prompt_that_grows_leaves_no_border_behind(app):
    async with app((80, 24)) as user:
        await user.see("checks its answers")
        Opening(piped="line\n" * 5).begin(user.app.chat)
        await user.see("│ line")
        assert sum(row.startswith("╰") for row in user.screen.splitlines()) == 2
