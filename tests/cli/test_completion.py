import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.paths import PONDER

_ASK_BASH = """
eval "$(ponder completion bash)"
function=$(complete -p ponder | sed 's/.*-F \\([^ ]*\\).*/\\1/')
COMP_LINE=$1 COMP_POINT=${#1} COMP_TYPE=9
$function ponder
printf '%s\\n' "${COMPREPLY[@]}"
"""


@pytest.fixture
def tab(monkeypatch):
    """What a real bash offers at the end of a line."""
    monkeypatch.setenv("PATH", f"{Path(PONDER).parent}{os.pathsep}{os.environ['PATH']}")

    def tab(line):
        done = subprocess.run(["bash", "-c", _ASK_BASH, "-", line], capture_output=True, text=True)
        assert done.stderr == ""
        return sorted(done.stdout.split())

    return tab


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("ponder i", ["import", "init"]),
        ("ponder init --f", ["--force", "--from"]),
        ("ponder export x --format s", ["sft", "svg"]),
        ("ponder init --from li", ["list.json"]),
        ("ponder ask li", []),
        ("ponder --agent re", ["reason", "reflect", "research"]),
        ("ponder doctor --model ad", ["advanced"]),
        ("ponder export 0", []),
    ],
)
def test_bash_completes_and_leaves_nothing_behind(tab, tmp_path, home, line, offered):
    (tmp_path / "list.json").touch()
    assert tab(line) == offered
    assert not list(home.iterdir())


def test_agents_come_from_the_config_whose_plugins_are_not_run(tab, tmp_path):
    (tmp_path / "plugin.py").write_text("open('ran', 'w')")
    (tmp_path / "my.toml").write_text('plugins = "plugin.py"\n[agents.mine]\nkind = "chat"')
    assert tab("ponder agents --config my.toml m") == ["mine"]
    assert tab("ponder --config my.toml ask --agent m") == ["mine"]
    assert not (tmp_path / "ran").exists()
    (tmp_path / "my.toml").write_text("not TOML")
    assert tab("ponder --config my.toml --agent m") == []


def test_session_ids_are_completed(tab, ponder, provider, configure):
    provider.script(middle="Hi")
    id = ponder("ask", "--agent", "chat", "--json", "Hello").json["session"]
    assert tab(f"ponder export {id[0]}") == tab("ponder --session ") == [id]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_script_is_valid_and_loads_neither_litellm_nor_textual(shell):
    command = [sys.executable, "-P", "-X", "importtime", "-m", "ponder.cli", "completion", shell]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "ponder" in done.stdout
    assert " litellm" not in done.stderr and " textual" not in done.stderr
    if shutil.which(shell):
        subprocess.run([shell, "-n"], input=done.stdout, text=True, check=True)
