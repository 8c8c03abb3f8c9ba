import os

import pytest

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.material.selection import select_files, split_names
from tests.support.documents import write_files


@pytest.fixture
def base(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    names = ["a.py", "src/b.py", "src/deep/c.py", "src/.env", "src/x.log", "build/d.py"]
    names += ["my notes/it's.md", "[id]/page.ts", ".git/HEAD", "../elsewhere/e.md"]
    files = {".gitignore": "*.log\nbuild/", "src/logo.png": b"\x89PNG\r\n\x1a\n\0"}
    (tmp_path / "work").mkdir()
    return write_files(tmp_path / "work", dict.fromkeys(names, "text") | files)


def select(line, base):
    return select_files(split_names(line, base), base)


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("a.py src/b.py ./a.py", ["a.py", "src/b.py"]),
        ("*.py", ["a.py"]),
        ("**/*.py", ["a.py", "src/b.py", "src/deep/c.py"]),
        ("*/deep/*.{py,md}", ["src/deep/c.py"]),
        ("src/deep/**", ["src/deep/c.py"]),
        ("src/*.png", ["src/logo.png"]),
        ("[id]/*.ts", ["[id]/page.ts"]),
        ("src/.env src/x.log", ["src/.env", "src/x.log"]),
        ("~/elsewhere", ["~/elsewhere/e.md"]),
        ("../elsewhere/*.md", ["~/elsewhere/e.md"]),
        ("my notes/it's.md", ["my notes/it's.md"]),
        (r"BASE/my\ notes/it\'s.md ", ["my notes/it's.md"]),
        ("'BASE/my notes/it'\\''s.md' \"a.py\"", ["my notes/it's.md", "a.py"]),
        ("file://BASE/my%20notes/it%27s.md", ["my notes/it's.md"]),
    ],
)
def test_what_is_named_becomes_files_with_relative_names(base, line, names):
    files = select(line.replace("BASE", str(base)), base).files
    assert list(files) == names
    assert all(path.is_file() for path in files.values())


def test_a_folder_reports_what_it_leaves_out(base):
    (base / "src/out.md").symlink_to("../../elsewhere/e.md")
    selection = select("src", base)
    assert list(selection.files) == ["src/b.py", "src/deep/c.py"]
    assert {each.name: each.reason.split(",")[0] for each in selection.left_out} == {
        "src/.env": "may hold secrets",
        "src/logo.png": "is not text",
        "src/out.md": "leads outside the folder",
        "src/x.log": "is ignored",
    }


@pytest.mark.parametrize(
    ("line", "left_out"),
    [("src/.en?", "src/.env"), ("build", "build/"), ("build/*", "build/"), ("b*/*.py", "build/")],
)
def test_a_glob_or_a_folder_never_takes_a_secret_or_ignored_file(base, line, left_out):
    with pytest.raises(BadInput, match=f"covers no file .* Not attached: {left_out} "):
        select(line, base)


def test_a_file_that_is_also_named_is_not_reported_as_left_out(base):
    selection = select("src/*.log src/x.log", base)
    assert (list(selection.files), selection.left_out) == (["src/x.log"], [])


def test_addresses_are_set_apart(base):
    assert select("a.py https://a.test/?q=*", base).addresses == ["https://a.test/?q=*"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("missing.py", "does not exist"),
        ("*.rs", "matches no files"),
        ("missing/*.py", "matches no files"),
        ("a.py/*", "cannot be opened as a folder"),
        ("'a.py", "open quote"),
        ("pipe", "not a regular file"),
        ("**/*.py", "more than 2 attachments"),
        ("{1..9999}.py", "too many choices"),
        ("a\0", "does not exist"),
    ],
)
def test_a_name_that_gives_nothing_or_too_much_is_refused(base, line, cause, monkeypatch):
    monkeypatch.setattr(limits, "ATTACHMENTS", 2)
    os.mkfifo(base / "pipe")
    with pytest.raises(BadInput, match=cause):
        select(line, base)
