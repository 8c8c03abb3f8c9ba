import os
import random
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest

from ponder.agents.child_process import Cancelled
from ponder.agents.errors import BadInput
from ponder.agents.material import index as index_module
from ponder.agents.material.folder import Folder
from ponder.agents.material.index import FolderIndex
from tests.support.documents import PICTURE, pdf, write_files


@pytest.fixture
def root(tmp_path):
    notes = {f"notes/{number}.md": f"Note on topic{number}." for number in range(20)}
    return write_files(tmp_path / "work", notes | {"zoo.md": "\n\nThe okapi eats leaves.\n"})


@pytest.fixture
def index(root, monkeypatch):
    monkeypatch.setattr(index_module, "_BATCH_ROWS", 4)
    return FolderIndex(Folder(root))


def sources(index, query, **more):
    return [passage.source for passage in index.search(query, **more)]


def test_passages_have_their_source_location_and_text(root, index):
    write_files(root, {"a.pdf": pdf("Cover", "An okapi hides"), "scan.pdf": pdf(PICTURE)})
    assert [(each.source, each.extent, each.text) for each in index.search("okapi leaves")] == [
        ("zoo.md", "line 3", "The okapi eats leaves."),
        ("a.pdf", "page 2", "An okapi hides"),
    ]
    [unread] = index.unread()
    assert unread.problem.startswith("scan.pdf: is a scan") and not index.unread("notes")


def test_the_index_is_private_and_holds_nothing_that_may_not_be_read(root, index):
    write_files(
        root, {".env": "hunter", ".gitignore": "*.log", "a.log": "hunter", "../o": "hunter"}
    )
    (root / "link.md").symlink_to("../o")
    assert sources(index, "hunter") == []
    assert b"okapi" in index.path.read_bytes() and b"hunter" not in index.path.read_bytes()
    assert (index.path.stat().st_mode | index.path.parent.stat().st_mode) & 0o077 == 0


def test_no_word_of_a_deleted_file_stays(root, index):
    index.update()
    (root / "zoo.md").unlink()
    index.update()
    assert b"kapi" not in index.path.read_bytes()


def test_an_index_in_memory_starts_from_the_saved_one_and_leaves_it_alone(root, index):
    index.update()
    saved, in_memory = index.path.read_bytes(), FolderIndex(Folder(root), on_disk=False)
    write_files(root, {"new.md": "A tapir."})
    assert in_memory.update() == 1 and sources(in_memory, "tapir") == ["new.md"]
    assert index.path.read_bytes() == saved


def test_a_key_that_becomes_known_is_taken_out(root, index, monkeypatch):
    write_files(root, {"zoo.md": "The okapi is called postgres16."})
    index.update()
    monkeypatch.setenv("ZOO_PASSWORD", "postgres16")
    index = FolderIndex(Folder(root))
    assert index.search("okapi", recheck=False)[0].text == "The okapi is called [key:ZOO_PASSWORD]."
    assert b"postgres16" not in index.path.read_bytes()


def test_only_what_changed_is_read_again(root, index):
    assert (index.update(), index.update()) == (21, 0)
    (root / "notes/3.md").rename(root / "moved.md")
    write_files(root, {"zoo.md": "The tapir eats fruit."})
    assert index.update() == 2
    assert sources(index, "okapi") == [] and sources(index, "tapir") == ["zoo.md"]
    assert sources(index, "topic3", limit=1) == ["moved.md"]


def test_a_file_that_was_just_edited_is_read_again_in_case_its_time_did_not_move(
    root, index, monkeypatch
):
    monkeypatch.setattr(index_module, "_CLOCK_STEP_SECONDS", 3600)
    os.utime(root / "zoo.md")
    assert (index.update(), index.update()) == (21, 1)


@pytest.mark.parametrize("change", [{"zoo.md": "Closed."}, {".gitignore": "zoo.md"}])
def test_a_search_without_a_recheck_still_shows_no_old_text(root, index, change):
    assert sources(index, "okapi", recheck=False) == ["zoo.md"]
    write_files(root, {"new.md": "A tapir."})
    assert sources(index, "tapir", recheck=False) == []
    write_files(root, change)
    assert sources(index, "okapi", recheck=False) == []


def test_a_search_can_keep_to_one_subfolder(root, index):
    write_files(root, {"notes/deep/a.md": "okapi", "notes-old/a.md": "okapi", "notes0": "okapi"})
    assert sources(index, "okapi", under="notes/") == ["notes/deep/a.md"]
    with pytest.raises(BadInput, match="outside"):
        index.search("okapi", under="..")


def test_a_cancelled_build_goes_on_where_it_stopped(index):
    cancel, told = Event(), []
    with pytest.raises(Cancelled):
        index.update(lambda done, total: done == 7 and cancel.set(), cancel)
    index.search("okapi", recheck=False, progress=lambda *counts: told.append(counts))
    assert told == [(done, 14) for done in range(15)]


def overwrite(path, start):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(random.Random(0).randbytes(path.stat().st_size - start))


HARMS = {
    "deleted": lambda path: path.unlink(),
    "cache deleted": lambda path: shutil.rmtree(path.parent),
    "emptied": lambda path: os.truncate(path, 0),
    "cut short": lambda path: os.truncate(path, 5000),
    "overwritten": lambda path: overwrite(path, 0),
    "overwritten after the header": lambda path: overwrite(path, 4096),
}


@pytest.mark.parametrize("harm", HARMS)
def test_a_harmed_index_is_built_again(index, harm):
    index.update()
    HARMS[harm](index.path)
    assert sources(index, "okapi", recheck=False) == ["zoo.md"]


@pytest.mark.parametrize("harm", HARMS)
def test_an_index_that_is_harmed_while_it_is_built_ends_up_whole(index, harm):
    harms = [HARMS[harm]]

    def progress(done, total):
        if done == 10 and harms:
            harms.pop()(index.path)

    assert len(sources(index, "note okapi", limit=99, progress=progress)) == 21
    assert index.update() == 0


def test_a_damaged_passage_is_never_shown(index):
    expected = index.search("okapi")
    with closing(sqlite3.connect(index.path)) as database, database:
        database.execute("UPDATE passages SET packed = substr(packed, 1, 20)")
    assert index.search("okapi") == expected


def test_a_cache_that_cannot_be_written_is_named(index):
    index.path.parent.parent.mkdir(parents=True)
    index.path.parent.write_text("in the way")
    with pytest.raises(BadInput, match="index cannot be kept in"):
        index.update()


BUILD = """
import sys, pathlib
from ponder.agents.material import folder, index
def wait_for_the_other(done, total):
    if done == 0:
        print(flush=True)
        sys.stdin.read()
index._BATCH_ROWS = 2
index.FolderIndex(folder.Folder(pathlib.Path(sys.argv[1]))).update(wait_for_the_other)
"""


def test_another_process_and_threads_can_build_one_index_at_once(root, index):
    command = [sys.executable, "-c", BUILD, root]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with ThreadPoolExecutor() as threads:
            searches = [threads.submit(sources, index, "note okapi", limit=99) for _ in range(3)]
            other.stdin.close()
    assert other.returncode == 0
    for found in [
        *(search.result() for search in searches),
        sources(index, "note okapi", limit=99),
    ]:
        assert sorted(found) == sorted(index.folder.files())
