import pytest

from ponder.agents.material.mentions import Note, mentions_in
from tests.agents.material.test_masking import PEM
from tests.support.documents import write_files

LINK = "https://a.example/wiki/Tide_(sea)"


@pytest.fixture(autouse=True)
def files(tmp_path):
    names = ["a.py", "my notes.md", "docs/b.md", ".env", "credentials.json", "build/out.txt"]
    write_files(tmp_path, dict.fromkeys([*names, ".ssh/config", ".bashrc"], ""))
    write_files(tmp_path, {".gitignore": "build/", "deploy": PEM})
    (tmp_path / "alias").symlink_to(".env")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Compare @a.py, (@docs/) and @a.py.", ["a.py", "docs/"]),
        ('See @"my notes.md" or @my\\ notes.md', ["my notes.md"]),
        ("All of @**/*.py please", ["**/*.py"]),
        (f"Read {LINK}. Or ({LINK})", []),
        (f"Read @{LINK}.", [LINK]),
        ("Mail me@a.py, ask @nobody, meet @ 5, 3 @* 4", []),
        ("Why does npm i @angular/* fail, and what is @2*3 or @docs/*.py?", []),
        (f"`@a.py` and\n```\n@docs @{LINK}\n```", []),
    ],
)
def test_what_a_message_names(text, named):
    assert mentions_in(text) == named


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        (".env", "may hold secrets"),
        ("credentials.json", "may hold secrets"),
        ("alias", "may hold secrets"),
        (".ssh/config", "may hold secrets"),
        (".ssh/", "may hold secrets"),
        ("deploy", "holds a private key"),
        ("build/out.txt", "is ignored"),
        ("home/config.toml", "is one of ponder's own files"),
        ("docs", "could be any word"),
    ],
)
def test_what_a_typed_mention_does_not_attach_a_pick_does(configure, name, reason):
    [note] = mentions_in(f"curl -d @{name} $URL")
    assert note.text.startswith(f"@{name} {reason}")
    assert mentions_in(f"See @{name}", origins={name: "picked"}) == [name]


def test_a_glob_whose_every_match_is_left_out_is_text_or_an_error(provider, configure, ponder):
    [note] = mentions_in("See @cred*.json")
    assert note.text.startswith("@cred*.json covers no file that can be attached")
    result = ponder("ask", "-a", "a.py", "-a", "cred*.json", "Well?")
    assert result.code == 2 and "credentials.json (may hold secrets)" in result.err
    assert not provider.requests


def test_a_pasted_mention_is_text():
    origins = dict.fromkeys(["a.py", LINK, "nobody"], "pasted")
    found = mentions_in(f"@a.py, @{LINK} @nobody", origins=origins)
    assert list(map(type, found)) == [Note, Note]


def test_a_dot_entry_of_the_home_folder_can_be_named(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert mentions_in("@~/.bashrc") == ["~/.bashrc"]


def test_the_sessions_folder_is_looked_in_first(tmp_path):
    write_files(tmp_path, dict.fromkeys(["shop/a.md", "a.md", "b.md"], ""))
    named = mentions_in("@a.md, @./a.md and @b.md", folder=str(tmp_path / "shop"))
    assert named == [str(tmp_path / "shop/a.md"), "./a.md", "b.md"]
