"""What the file tools give a model: every line in the end, every match, and a tree."""

import re
from pathlib import Path

import pytest

from ponder.agents.errors import Failure
from ponder.agents.material import grep
from ponder.agents.material.document import Document
from ponder.agents.material.folder import Folder
from ponder.agents.material.index import FolderIndex
from ponder.agents.material.wrapper import unwrap
from ponder.agents.tools.files import FileTools
from ponder.agents.tools.tool import ToolContext
from tests.support.documents import excel, pdf, write_files
from tests.support.provider import calling


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def call(work):
    async def call(name, attached=(), **arguments):
        tools = FileTools(FolderIndex(Folder(work)), attached).tools
        [tool] = [each for each in tools if each.spec.name == name]
        context = ToolContext("", {}, {}, "", Path(), print, call.notices.append)
        return (await tool.run(arguments, context)).text

    call.notices = []
    return call


async def followed(call, name, **arguments):
    """Each result, doing as the one before it says."""
    results = [await call(name, **arguments)]
    while way_on := re.search(r"Go on with (.*)\.", results[-1]):
        more = {key: int(value) for key, value in re.findall(r"(\w+) = (\d+)", way_on[1])}
        results.append(await call(name, **arguments, **more))
    return results


async def test_every_row_of_a_long_sheet_is_reached_once(call, work):
    rows = {f"A{n + 1}": f"item{n}" for n in range(5000)}
    write_files(work, {"book.xlsx": excel(Long=rows, Short={"A1": "item5000"})})
    results = await followed(call, "read_file", path="book.xlsx", last=2)
    assert re.findall(r"item(\d+)", "".join(results)) == [str(n) for n in range(5001)]
    line = re.search(r"sheet 1:(\d+): ", await call("grep_files", pattern="item4321"))[1]
    assert re.search(rf"\n{line}│[^\n]*item4321", "".join(results))
    there = await call("read_file", path="book.xlsx", line=int(line))
    assert re.search(rf"\[sheet 1]\n{line}│[^\n]*item4321", there)


@pytest.mark.parametrize("text", ["ab\n" * 30_000, "one\n" + "long " * 20_000 + "\nlast\n"])
async def test_no_character_of_a_text_is_lost_or_repeated(call, work, text):
    write_files(work, {"a.txt": text})
    results = await followed(call, "read_file", path="a.txt")
    read = "".join(each.text for result in results for each in unwrap(result))
    assert read.replace("\n", "") == text.replace("\n", "") and max(map(len, results)) < 40_000


async def test_a_place_past_the_end_is_an_error(call, work):
    write_files(work, {"a.txt": "one\n", "empty.txt": ""})
    assert "empty.txt" in await call("read_file", path="empty.txt")
    with pytest.raises(Failure, match="ends before"):
        await call("read_file", path="a.txt", line=10**12)


@pytest.mark.parametrize("quote", ["the boiler is\n3│serviced in March", "2│Note that the boiler"])
async def test_a_quote_may_keep_its_line_numbers(provider, start, work, quote):
    write_files(work, {"a.md": "# House\nNote that the boiler is\nserviced in March.\n"})
    provider.script(middle=[calling("read_file", path="a.md", first=2), f'[1] a.md: "{quote}"'])
    [source] = (await start(folder=work).session().send("When?", "chat")).sources
    assert "2│Note that the boiler is\n3│serviced" in provider.told()
    assert source.verified and re.match("lines? 2", source.location)


async def test_grep_gives_each_match_with_its_place(call, work):
    files = {"a.py": "x = 1\nretry(retry)\n", "docs/b.pdf": pdf("One", "We retry twice.")}
    hidden = {".env": "retry=1", ".gitignore": "out/", "out/c.py": "retry", "d.bin": b"\0retry"}
    write_files(work, files | hidden | {"bad.pdf": b"%PDF-1.4 broken"})
    said = await call("grep_files", [Document("pipe", "Retry")], pattern="(?i)retry")
    places = ["pipe:1: Retry", "a.py:2: retry(retry)", "docs/b.pdf, page 2:1: We retry twice."]
    assert said.startswith("3 matching lines") and said.splitlines()[2:5] == places
    assert "Not searched: bad.pdf" in said and "bad.pdf" in call.notices[0]
    for narrowed in ({"glob": "**/*.py"}, {"path": "docs"}, {"path": "a.py"}):
        assert (await call("grep_files", pattern="retry", **narrowed)).startswith("1 matching")


async def test_grep_counts_what_is_past_200_and_goes_on(call, work):
    write_files(work, {"a.txt": "".join(f"{'x' * 900} hit{n} {'y' * 900}\n" for n in range(450))})
    results = await followed(call, "grep_files", pattern="hit")
    assert results[0].startswith("450 matching lines in all. Go on with skip = 200.")
    assert re.findall(r"hit(\d+)", "".join(results)) == [str(n) for n in range(450)]


async def test_grep_cannot_probe_a_secret(call, work):
    write_files(work, {"a.py": 'password = "Xk29fjq81LmZ"\n'})
    assert await call("grep_files", pattern="Xk29") == "0 matching lines in all."


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(", "not a regular expression"),
        ("(a|aa)+$", "takes too long"),
        ("((a{999}){999}){999}", "repeats too much"),
    ],
)
async def test_a_bad_pattern_is_an_error(call, work, monkeypatch, pattern, cause):
    monkeypatch.setattr(grep, "_SECONDS", 0.1)
    write_files(work, {"a.txt": "a" * 80 + "!"})
    with pytest.raises(Failure, match=cause):
        await call("grep_files", pattern=pattern)


async def test_a_tree_has_as_many_levels_as_fit(call, work):
    deep = {f"src/app/many/{n}.py": "" for n in range(300)}
    write_files(work, {"README": "", "src/app/main.py": "", "src/.env": "", **deep})
    assert await call("list_files", depth=2) == "README\nsrc/\n  app/"
    assert (await call("list_files", path="src", depth=9)).splitlines() == [
        "src/app/",
        "  main.py",
        "  many/",
        "(Only 2 levels fit. List a folder to see more.)",
    ]


async def test_a_link_to_a_folder_above_does_not_make_a_tree_endless(call, work):
    write_files(work, {"a/b.txt": ""})
    (work / "a/up").symlink_to(work / "a")
    assert len((await call("list_files", depth=10**9)).splitlines()) < 10
