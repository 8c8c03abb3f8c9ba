import os
import random
import shutil
import subprocess

import pytest

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.material.folder import Folder
from ponder.agents.material.projects import is_project
from tests.support.documents import write_files


@pytest.fixture
def root(tmp_path):
    write_files(tmp_path, {"outside/private.txt": "private", "work-2/a.txt": "private"})
    files = {".gitignore": "build/\n", "build/out.txt": "built", ".env": "KEY=1", "src/a.py": "a"}
    return write_files(tmp_path / "work", files)


def test_a_folder_is_listed_and_read(root):
    folder = Folder(root)
    assert folder.list_folder() == [".gitignore", "src/"]
    assert folder.list_folder("src/") == folder.files("src") == ["src/a.py"]
    assert folder.files(limit=1) == [".gitignore"]
    for spelling in ("src/a.py", "./src//a.py", "src/../src/a.py", str(root / "src/a.py")):
        assert (folder.read(spelling).source, folder.read(spelling).text) == ("src/a.py", "a")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("../outside/private.txt", "outside"),
        ("../outside/missing.txt", "outside"),
        ("../work-2/a.txt", "outside"),
        ("{root}/../outside/private.txt", "outside"),
        (".env", "secrets"),
        ("src/../.env", "secrets"),
        ("build/out.txt", "ignored"),
        ("build/missing.txt", "ignored"),
        ("BUILD/out.txt", r"does not exist\.$"),
        (".ENV", r"does not exist\.$"),
        ("src/A.py", 'though "a.py" does'),
        ("src", "is a folder"),
        ("src/a.py/b", "Not a directory"),
        ("a\0b", "not a path"),
        ("x" * 5000, "does not exist"),
    ],
    ids=lambda value: value[:30],
)
def test_a_path_that_is_not_allowed_is_refused(root, path, cause):
    with pytest.raises(BadInput, match=cause):
        Folder(root).read(path.format(root=root))


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("../outside/private.txt", "outside"),
        ("../outside", "outside"),
        ("../outside/missing", "outside"),
        (".env", "secrets"),
        ("build/out.txt", "ignored"),
        ("build", "ignored"),
        ("link", "cannot be read"),
        ("missing", "cannot be read"),
    ],
)
def test_a_link_to_what_is_not_allowed_is_neither_listed_nor_read(root, target, cause):
    (root / "link").symlink_to(target)
    folder = Folder(root)
    assert folder.files() == [".gitignore", "src/a.py"]
    assert folder.list_folder() == [".gitignore", "src/"]
    for path in ("link", "link/private.txt", "link/out.txt"):
        with pytest.raises(BadInput, match=cause):
            folder.read(path)


def test_links_within_the_folder_are_read_and_make_no_loop(root):
    (root / "alias.py").symlink_to("src/a.py")
    (root / "src/up").symlink_to("..")
    folder = Folder(root)
    assert folder.files() == [".gitignore", "alias.py", "src/a.py"]
    assert folder.read("alias.py").text == folder.read("src/up/src/a.py").text == "a"
    with pytest.raises(BadInput, match="ignored"):
        folder.read("src/up/build/out.txt")


def test_pipes_and_unprintable_names_are_left_out(root):
    os.mkfifo(root / "src/.gitignore")
    write_files(root, {"src/a\nb": "", "src/\x1b[2J": "", "src/blob": b"\0\1"})
    folder = Folder(root)
    assert folder.files("src") == ["src/a.py", "src/blob"]
    for path, cause in {"src/.gitignore": "not a regular file", "src/blob": "not UTF-8"}.items():
        with pytest.raises(BadInput, match=cause):
            folder.read(path)


SECRETS = """.env.local .ENV.Production .envrc prod.env .env.bak id_rsa tls/server.KEY server.key~
    .ssh/config .aws/config credentials client_secret_1.json k8s/secrets.yaml secrets/db.txt .npmrc
    .docker/config.json prod.tfvars .git/config github_token.txt .config/gcloud/a.json"""
HARMLESS = """.env.example .env.sample secrets.example.yaml secrets.py docs/secrets.md keys.py
    secrets/store.go environment.yml tokenizer.json secretary.txt .github/ci.yml"""


def test_files_of_secrets_are_left_out_but_not_code_about_them(tmp_path):
    root = write_files(tmp_path / "work", dict.fromkeys(f"{SECRETS} {HARMLESS}".split(), "x"))
    assert sorted(Folder(root).files()) == sorted(HARMLESS.split())
    for name in SECRETS.split():
        with pytest.raises(BadInput, match=r"may hold secrets|is ignored"):
            Folder(root).read(name)
    with pytest.raises(BadInput, match="secrets"):
        Folder(root / ".ssh")


def test_a_private_key_is_not_read_under_any_name(root):
    header = "-----BEGIN OPENSSH PRIVATE KEY-----"
    write_files(root, {"deploy": f"{header}\n{'A' * 64}", "parser.py": f"START = '{header}'"})
    assert header in Folder(root).read("parser.py").text
    with pytest.raises(BadInput, match="holds a private key"):
        Folder(root).read("deploy")


def test_rules_from_above_hold_only_within_a_repository(tmp_path):
    files = {".gitignore": "*.log\n/sub/b.txt", "sub/a.log": "", "sub/b.txt": "", "sub/c.txt": ""}
    top = write_files(tmp_path / "top", files)
    assert len(Folder(top / "sub").files()) == 3
    write_files(top, {".git/HEAD": ""})
    assert Folder(top / "sub").files() == ["c.txt"]


def test_a_worktree_follows_the_excludes_of_its_repository(tmp_path):
    files = {"main/.git/info/exclude": "mine.txt", "main/.git/worktrees/w/commondir": "../..\n"}
    files |= {"w/.git": "gitdir: ../main/.git/worktrees/w\n", "w/mine.txt": "", "w/ours.txt": ""}
    assert Folder(write_files(tmp_path, files) / "w").files() == ["ours.txt"]


def test_an_ignored_folder_can_be_opened_by_itself(root):
    write_files(root, {".git/HEAD": "", ".gitignore": "*"})
    assert Folder(root / "build").files() == ["out.txt"]


PATTERNS = (
    *("*.log", "!*.log", "a", "a/", "!a/", "!a", "/b", "a/*", "a/**", "!a/b", "**/b", "a/**/x.log"),
    *("*", "!*/", "!*.py", "[x-y].*", "[!x].py", "?.py", "x.log  ", r"\#n", "#n", "b/**/", "*/b"),
    *("/*", "**", "a**", "[", "x.py\r", r"\!n", "{a,b}", "!", "/", "[[:alpha:]].log", "**/a/**"),
    *("x.py\\", "[x.py", "z[.py", "??.py", "é.py", "[!é].py", "[]x].py"),
)


@pytest.mark.skipif(not shutil.which("git"), reason="git is the reference.")
def test_random_rules_ignore_what_git_ignores(tmp_path):
    root, chance = tmp_path / "repository", random.Random(1)
    folders = ("", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/")
    names = ("x.log", "x.py", "z.py", "#n", "!n", "é.py", "[x.py", "z[.py")
    write_files(root, {folder + name: "" for folder in folders for name in names})
    git = ["git", "-C", str(root), "-c", f"core.excludesFile={os.devnull}"]
    subprocess.run([*git, "init", "--quiet"], check=True)
    for _ in range(150):
        places = (".gitignore", "a/.gitignore", "a/b/.gitignore", ".git/info/exclude")
        rules = {at: "\n".join(chance.sample(PATTERNS, chance.randrange(4))) for at in places}
        write_files(root, rules)
        listed = subprocess.check_output([*git, "ls-files", "-z", "--others", "--exclude-standard"])
        assert sorted(Folder(root).files()) == sorted(listed.decode().split("\0")[:-1]), rules


@pytest.mark.parametrize("is_configured", [False, True])
def test_gits_global_excludes_are_respected(tmp_path, monkeypatch, is_configured):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    rules = "*.private.md\n**/.claude/settings.local.json"
    if is_configured:
        write_files(tmp_path, {"gitconfig": f"[core]\nexcludesFile = {tmp_path}/mine"})
    write_files(tmp_path, {"mine" if is_configured else "config/git/ignore": rules})
    names = ["a.md", "a.private.md", "b/.claude/settings.local.json"]
    assert Folder(write_files(tmp_path / "work", dict.fromkeys(names, ""))).files() == ["a.md"]


@pytest.mark.parametrize("top", ["", "me"])
def test_the_dot_entries_of_the_home_folder_are_left_out(tmp_path, monkeypatch, top):
    monkeypatch.setenv("HOME", str(tmp_path / "users/me"))
    names = [".bashrc", ".config/hub", "notes.md", "shop/.gitattributes"]
    write_files(tmp_path / "users/me", dict.fromkeys(names, "text"))
    folder, start = Folder(tmp_path / "users" / top), "" if top else "me/"
    assert folder.files() == [f"{start}notes.md", f"{start}shop/.gitattributes"]
    with pytest.raises(BadInput, match="settings of your home folder"):
        folder.read(f"{start}.config/hub")
    assert Folder(tmp_path / "users/me/.config").files() == ["hub"]


def test_ponders_own_files_are_left_out_but_not_others_beside_them(tmp_path, home, start):
    write_files(tmp_path, {"team.toml": "", "home/config.toml.bak2": "", "home/notes.md": ""})
    write_files(tmp_path, {"home/serve.key": "", "cache/ponder/indexes/a.db": ""})
    (tmp_path / "alias.toml").symlink_to(home / "config.toml")
    assert start(config="team.toml").store.path.exists()
    assert Folder(tmp_path).files() == ["home/notes.md"]


def test_too_many_files_and_a_missing_folder_are_refused(root, monkeypatch):
    monkeypatch.setattr(limits, "FOLDER_FILES", 2)
    with pytest.raises(BadInput, match="more than 2 files"):
        Folder(root).files()
    for name in ("missing", "src/a.py"):
        with pytest.raises(BadInput, match="cannot be opened as a folder"):
            Folder(root / name)


def test_instructions_are_found_unless_they_lead_outside(root):
    assert Folder(root).instructions() is None
    (root / "AGENTS.md").symlink_to("../outside/private.txt")
    assert Folder(root).instructions() is None
    (root / "AGENTS.md").unlink()
    write_files(root, {"AGENTS.md": "Be brief."})
    assert Folder(root).instructions().text == "Be brief."


def test_html_is_code_in_a_project_and_a_page_elsewhere(root):
    write_files(root, {"a.html": "<p>Hello</p>"})
    assert Folder(root).read("a.html").text == "Hello"
    write_files(root, {"package.json": "{}"})
    assert Folder(root).read("a.html").text == "<p>Hello</p>"


def test_a_repository_of_dotfiles_makes_no_project_of_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_files(tmp_path, dict.fromkeys([".git/HEAD", "notes/a", "app/.git/HEAD", "app/src/a"], ""))
    folders = (".", "notes", "app", "app/src")
    assert [name for name in folders if is_project(tmp_path / name)] == ["app", "app/src"]
