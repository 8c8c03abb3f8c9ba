from pathlib import Path

import pytest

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
        await user.say("/write other.sh")
        await user.see("Write to other.sh")
        await user.press("down", "enter")
    assert Path("notes.md").read_text() == answer + "\n"
    assert Path("one.sh").read_text() == Path("other.sh").read_text() == "ls\n"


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
