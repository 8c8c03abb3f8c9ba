import difflib
import random
import subprocess

import pytest

from ponder.agents.errors import BadInput
from ponder.agents.files.changes import FileChange, make_changes
from ponder.agents.files.diffs import diffs_in
from ponder.agents.files.patches import changes_in

HEAD = "--- a/f\n+++ b/f\n"
NEW = "--- /dev/null\n+++ b/sub/new\n@@ -0,0 +1 @@\n+hello\n"


@pytest.fixture
def root(tmp_path):
    (root := tmp_path / "project").mkdir()
    (root / "f").write_text("a\nb\nc\n")
    return root


def contents(root):
    return {str(p.relative_to(root)): p.is_file() and p.read_bytes() for p in root.rglob("*")}


@pytest.mark.parametrize(
    ("before", "hunks", "after"),
    [
        (b"a\nb\nc\n", "@@ -70,9 +70,1 @@\n a\n-b\n+B\n", b"a\nB\nc\n"),
        (b"a\nb\nc\n", "@@ ... @@\n-c\n+C\n@@\n-a\n", b"b\nC\n"),
        (b"a\r\nb\r\n", "@@\n a\n+x\n", b"a\r\nx\r\nb\r\n"),
        (b"a \n\nb\n", "@@\n a\n\n-b\n+B\n\n", b"a \n\nB\n"),
        (b"x\ny\nx\n", "@@ -3 +3 @@\n-x\n+z\n", b"x\ny\nz\n"),
        (b"a\nb", "@@\n-b\n+B\n", b"a\nB"),
        (b"a\nb", "@@\n-b\n\\ No newline at end of file\n+b\n", b"a\nb\n"),
        (b"a\nb\n", "@@\n-b\n+b\n\\ No newline at end of file\n", b"a\nb"),
        (b"\xef\xbb\xbfa\n\xff\n", "@@\n-a\n+é\n", b"\xef\xbb\xbf\xc3\xa9\n\xff\n"),
        (b"\xef\xbb\xbfa\n", "@@\n-\ufeffa\n+\ufeffb\n", b"\xef\xbb\xbfb\n"),
        (b"\xff\xfea\0\r\0\n\0", "@@\n-a\n+b\n", b"\xff\xfeb\0\r\0\n\0"),
        (b"a\x0cb\nc\n", "@@\n-c\n+C\n", b"a\x0cb\nC\n"),
        (b"-- old\nb\n", "@@\n--- old\n+++ new\n b\n", b"++ new\nb\n"),
    ],
)
def test_a_hunk_is_placed_by_its_text(root, before, hunks, after):
    (root / "f").write_bytes(before)
    assert changes_in([HEAD + hunks], root)[0].after == after


@pytest.mark.parametrize("context", [0, 1, 3])
def test_a_true_diff_gives_its_target_unless_it_reads_as_applied(root, context):
    dice, refused = random.Random(context), 0
    for _ in range(200):
        old, new = ([dice.choice("abc") + "\n" for _ in range(dice.randint(1, 12))] for _ in "12")
        (root / "f").write_text("".join(old))
        if patch := "".join(difflib.unified_diff(old, new, "f", "f", n=context)):
            try:
                assert changes_in([patch], root)[0].after.decode() == "".join(new), patch
            except BadInput as error:  # With three kinds of line, some add what follows anyway.
                refused += 1 if "already applied" in str(error) else 200
    assert refused <= 10


def test_files_are_made_changed_and_deleted_together(root):
    (root / "f").chmod(0o755)
    (root / "old").write_text("x\n")
    gone = "diff --git a/old b/old\ndeleted file mode 100644\n--- a/old\n+++ /dev/null\n@@\n-x\n"
    make_changes(changes_in([NEW + gone + HEAD + "@@\n-a\n", HEAD + "@@\n-c\n"], root))
    assert contents(root) == {"f": b"b\n", "sub": False, "sub/new": b"hello\n"}
    assert (root / "f").stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        (HEAD + "@@\n-z\n", "Hunk 1 of f fits nowhere"),
        (HEAD + "@@\n+z\n", "fits in 4 places"),
        (HEAD + "@@\n a\n...\n-c\n", "fits nowhere"),
        (HEAD + "@@ -2,3 +2,4 @@\n+z\n", "fits in 4 places"),
        (HEAD + "@@\n-a\n+A\n@@\n-a\n+B\n", "change the same place"),
        (HEAD + "@@\n a\n b\n", "shows no change"),
        (NEW + HEAD, "names f, but shows no change"),
        ("diff --git a/g b/g\n" + NEW, "names g, but shows no change"),
        ("@@\n-a\n" + NEW, "names no file"),
        ("-a\n+A\n" + NEW, "outside any file's hunks"),
        ("--- /dev/null\n+++ b/f\n@@\n+a\n+b\n+c\n", "already applied"),
        ("diff --git a/f b/f\ndeleted file mode 100644\n", "has lines that"),
        ("--- a/f\n+++ b/g\n@@\n-a\n", "renames a file .f to g"),
        (NEW + "diff --git a/f b/g\ncopy from f\ncopy to g\n", "copies a file .copy from f"),
        (NEW + "Binary files a/p and b/p differ\n", "binary file"),
        ("diff --git a/sub/new b/sub/new\nnew file mode 120000\n" + NEW, "a link"),
        ("diff --git a/f b/f\nindex 1a..2b 160000\n" + HEAD + "@@\n-a\n", "a submodule"),
        ("diff --git a/g b/g\nnew file mode 100644\nhello\n", "outside any file's hunks"),
        ("Only in b: g\n" + NEW, "without its lines"),
        (NEW.replace("b/sub/new", '"b/a\\tb"'), "not plain text"),
        (NEW.replace("b/sub/new", '"b/a\\000"'), "not plain text"),
        ("--- a/alias\n+++ /dev/null\n@@\n-a\n-b\n-c\n", "alias is a link"),
        (NEW.replace("sub/new", "f"), "f exists already"),
        ("--- a/g\n+++ b/g\n@@\n+z\n", "g is not in"),
        ("--- a/f\n+++ /dev/null\n@@\n-a\n", "has lines that"),
        ("rename from f\nrename to g\n" + HEAD + "@@\n-a\n", "renames"),
        *[
            (NEW.replace("b/sub/new", name), "outside")
            for name in ("../out", "/tmp/out", "link/out", ".git/hooks/pre-commit")
        ],
    ],
)
def test_a_diff_that_does_not_fit_is_refused(root, patch, cause):
    (root / "link").symlink_to(root.parent)
    (root / "alias").symlink_to("f")
    with pytest.raises(BadInput, match=cause):
        changes_in([patch], root)


def test_a_failure_midway_undoes_the_rest(root):
    before = contents(root)
    changes = changes_in([HEAD + "@@\n-a\n", NEW, NEW.replace("sub/new", "f/inner")], root)
    with pytest.raises(BadInput, match="cannot be written"):
        make_changes(changes)
    assert contents(root) == before


def test_a_file_that_changed_since_the_preview_is_left_alone(root):
    changes = changes_in([NEW, HEAD + "@@\n-a\n"], root)
    (root / "f").write_text("mine\n")
    with pytest.raises(BadInput, match="has changed since"):
        make_changes(changes)
    assert contents(root) == {"f": b"mine\n"}


def test_all_that_git_says_of_a_file_is_done(root):
    def git(*arguments):
        return subprocess.check_output(["git", "-C", root, *arguments], text=True)

    def state():
        files = (path for path in root.rglob("*") if path.is_file() and ".git" not in path.parts)
        return {path: (path.read_bytes(), path.stat().st_mode & 0o100) for path in files}

    for name, text in {"empty": "", "tool": "x\n", "plain": "y\n", "é 1.txt": "z\n"}.items():
        (root / name).write_text(text)
    (root / "plain").chmod(0o755)
    git("init", "-q")
    git("add", ".")
    old = git("write-tree").strip()
    (root / "pkg").mkdir()
    written = {"pkg/__init__.py": "", "run.sh": "ls\n", "é 1.txt": "Z\n", 'ü "2"': "", "f": "a\n"}
    for name, text in written.items():
        (root / name).write_text(text)
    for name, mode in {"run.sh": 0o755, "tool": 0o755, "plain": 0o644}.items():
        (root / name).chmod(mode)
    (root / "empty").unlink()
    git("add", ".")
    wanted, diff = state(), git("diff", "--cached", "--no-renames", "--no-color", old)
    for reply in (f"```diff\n{diff}```", f"Try this:\n{diff}\nThat is all."):
        git("read-tree", "--reset", "-u", old)
        assert state() != wanted
        make_changes(changes_in(diffs_in(reply), root))
        assert state() == wanted
        git("add", ".")


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("```\ndiff --git a/f b/g\nrename from f\nrename to g\n```", "renames"),
        ("```diff\n-c\n+C\n```", "outside any file's hunks"),
        ("```python\n@@ -3 +3 @@\n-c\n+C\n```", "names no file"),
        (HEAD + "@@\n-c\n+C", "outside the blocks"),
        ("-c\n+C", "outside the blocks"),
    ],
)
def test_no_part_of_an_answers_diff_is_left_out(root, more, cause):
    reply = f"```diff\n{HEAD}@@\n-a\n```\n\n- It drops a.\n\n```yaml\n- a\n```\n\n"
    assert changes_in(diffs_in(reply), root)[0].after == b"b\nc\n"
    with pytest.raises(BadInput, match=cause):
        changes_in(diffs_in(reply + more), root)


def test_a_new_file_keeps_blank_lines_that_lack_their_sign(root):
    [change] = changes_in([NEW + "\n+again\n\n"], root)
    assert change.after == b"hello\n\nagain\n"


def test_a_read_only_file_is_left_alone(root):
    changes = changes_in([NEW, HEAD + "@@\n-a\n"], root)
    (root / "f").chmod(0o444)
    for attempt in (lambda: make_changes(changes), lambda: FileChange.none_to(root / "f")):
        with pytest.raises(BadInput, match="f is read-only"):
            attempt()
    assert contents(root) == {"f": b"a\nb\nc\n"}


def test_hard_links_stay_one_file(root):
    (root / "g").hardlink_to(root / "f")
    edit, before = HEAD + "@@\n-a\n", contents(root)
    for other, cause in [
        ("--- a/g\n+++ b/g\n@@\n-c\n", "the same file"),
        (NEW.replace("sub/new", "f/inner"), "cannot be written"),
    ]:
        with pytest.raises(BadInput, match=cause):
            make_changes(changes_in([edit, other], root))
        assert contents(root) == before
    make_changes(changes := changes_in([edit], root))
    assert contents(root) == {"f": b"b\nc\n", "g": b"b\nc\n"}
    assert "hard links" in changes[0].notes[0]


def test_the_preview_shows_a_last_newline_that_goes(root):
    shown = FileChange.none_to(root / "f").to("a\nb\nc").as_diff()
    assert shown.endswith("-c\n+c\n\\ No newline at end of file")
