import io

import pytest
import xlsxwriter

from ponder.agents import BadInput, limits
from tests.support.documents import write_files
from tests.support.provider import calling

LARGE = "region,amount\n" + "North,10.25\nSouth,2\n" * 2500 + "East,777.77\n"
SUMS = """import csv
sums = {}
with open(%r, newline="", encoding="utf-8-sig") as file:
    for row in csv.DictReader(file):
        sums[row["region"]] = sums.get(row["region"], 0) + float(row["amount"])
print(sums)"""
PRINTED = "{'North': 25625.0, 'South': 5000.0, 'East': 777.77}"


@pytest.fixture
def run(provider, start, tmp_path):
    """What a model is told when its program has run, and the turn."""

    async def run(code, files, attach=(), session=None):
        write_files(tmp_path / "work", files)
        session = session or start(folder=None if attach else tmp_path / "work").session()
        provider.script(middle=[calling("run_python", code=code), "Done"])
        turn = await session.send("Add it up", "chat", [f"work/{name}" for name in attach])
        return provider.requests[-1]["messages"][-1]["content"], turn

    return run


@pytest.mark.parametrize("attach", [["sales.csv"], []])
async def test_a_large_table_is_outlined_and_computed_on(run, provider, attach):
    printed, _ = await run(SUMS % "sales.csv", {"sales.csv": LARGE}, attach)
    assert printed.startswith(PRINTED)
    assert "5,001 rows of region (text), amount (number)" in provider.told(0)
    assert "777.77" not in provider.told(0) and len(provider.told(0)) < 3000


async def test_an_attached_table_is_computed_on_after_its_file_has_gone(
    run, provider, start, tmp_path
):
    await run("1", {"sales.csv": LARGE}, ["sales.csv"])
    (tmp_path / "work/sales.csv").unlink()
    printed, _ = await run(SUMS % "work/sales.csv", {}, session=start().latest_session())
    assert printed.startswith(PRINTED)
    assert len(provider.told()) < 4000


async def test_read_file_gives_a_large_tables_outline_unless_rows_are_asked_for(
    provider, start, tmp_path
):
    write_files(tmp_path / "work", {"old/sales.csv": LARGE})
    read = [calling("read_file", path="old/sales.csv", **each) for each in ({}, {"first": 5002})]
    provider.script(middle=[*read, "Done"])
    await start(folder=tmp_path / "work").session().send("Look", "chat")
    assert "5,001 rows" in provider.told(1) and len(provider.told(1)) < 3000
    assert "East,777.77" in provider.told(2)


@pytest.mark.parametrize("attach", [["a.csv"], []])
async def test_the_model_and_the_user_learn_what_was_left_open(run, attach):
    table = "Sales\nregion;amount\nNorth;1.200\nSouth;950\n"
    printed, turn = await run(SUMS % "a.csv", {"a.csv": table}, attach)
    assert printed.startswith("{'North': 1200.0, 'South': 950.0}")
    assert "1.2 or 1200" in printed and "1.2 or 1200" in " ".join(turn.notices)


@pytest.mark.parametrize("attach", [["b.xlsx"], []])
async def test_sheets_are_rows_of_their_true_values(run, attach):
    with xlsxwriter.Workbook(data := io.BytesIO(), {"in_memory": True}) as book:
        book.add_worksheet("Notes").write_column(0, 0, ["note", "none"])
        sheet, rounded = book.add_worksheet("Q 1"), book.add_format({"num_format": "£#,##0"})
        sheet.write(0, 1, "Sales")
        sheet.write_row(2, 1, ["region", "amount"])
        sheet.merge_range(3, 1, 4, 1, "North")
        sheet.write_column(5, 1, ["South", "Total"])
        sheet.write_column(3, 2, [1234.5678, 1, 1.125, 1236.6928], rounded)
    code = f"{SUMS % 'b.xlsx/Q 1'}\nprint(open('b.xlsx').read())"
    printed, _ = await run(code, {"b.xlsx": data.getvalue()}, attach)
    assert printed.startswith("{'North': 1235.5678, 'South': 1.125}\nnote\nnone")
    assert "only this sheet, and not Q 1" in printed and "Unsure" not in printed


@pytest.mark.parametrize(
    ("code", "refusal"),
    [
        ("open('.env').read()", "may hold secrets"),
        ("open('build/a.csv').read()", "is ignored"),
        ("open('../outside.txt').read()", "does not exist"),
        ("open('link.txt').read()", "leads outside"),
        ("open('a.txt', 'w')", "only be listed and read"),
        ("import pathlib; pathlib.Path('a.txt').unlink()", "only be listed and read"),
        ("import pandas", "No module named"),
    ],
)
async def test_a_program_keeps_to_the_folders_rules(run, tmp_path, code, refusal):
    write_files(tmp_path, {"outside.txt": "unseen", "work/a.txt": "kept"})
    (tmp_path / "work/link.txt").symlink_to(tmp_path / "outside.txt")
    files = {".env": "unseen", ".gitignore": "build/", "build/a.csv": "a\nunseen"}
    printed, _ = await run(code, files)
    assert refusal in printed and "unseen" not in printed
    assert (tmp_path / "work/a.txt").read_text() == "kept"


async def test_a_program_lists_only_what_it_may_read(run):
    code = """import os, pathlib
print(os.listdir(), sorted(map(str, pathlib.Path().rglob("*.txt"))))
print(os.path.exists(".env"), os.path.isdir("in"), os.path.isfile("in/b.txt"))"""
    printed, _ = await run(code, {".env": "x", "a.txt": "a", "in/b.txt": "b"})
    assert printed == "['a.txt', 'in'] ['a.txt', 'in/b.txt']\nFalse True True"


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
async def test_a_program_cannot_print_a_secret_even_in_pieces(run, name):
    code = f"print(*open({name!r}).read().split('='))"
    printed, _ = await run(code, {name: "setting\ndb_password=hunter2hunter2\n"})
    assert "[secret:" in printed and "hunter2" not in printed


async def test_a_table_has_a_higher_limit_than_a_text(run, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_CHARACTERS", 1000)
    printed, _ = await run(SUMS % "a.csv", {"a.csv": LARGE}, ["a.csv"])
    assert printed.startswith(PRINTED)
    monkeypatch.setattr(limits, "TABLE_BYTES", 2000)
    with pytest.raises(BadInput, match="the limit"):
        await run("1", {}, ["a.csv"])
