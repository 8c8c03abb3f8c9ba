"""The manual says what is true. Its examples are run, with scripted models in place of theirs."""

import ast
import asyncio
import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

import ponder.agents
from ponder.agents.runtime.registry import PROGRAM
from tests.support.config import MODELS
from tests.support.every_agent import finish, reply_to
from tests.support.keymap import default_keymap
from tests.support.paths import PONDER, ROOT
from tests.support.provider import shape_of
from tests.support.serving import KEY
from tests.support.team_replies import obliging

DOCS = ROOT / "docs"
PAGES = [*ROOT.glob("*.md"), *sorted(DOCS.glob("*.md")), ROOT / "benchmarks/README.md"]
ADDRESS = r'https?://[^"]+'


def examples(language):
    return [
        pytest.param(example, id=f"{page.stem}-{number}")
        for page in [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
        for number, example in enumerate(
            re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text()), 1
        )
    ]


def test_the_key_table_is_the_apps_own():
    page = (DOCS / "keys-and-themes.md").read_text().replace("`", "")
    keymap = default_keymap()
    rows = [
        (keymap.shown_keys(each), each.usage, each.help, id) for id, each in keymap.actions.items()
    ]
    assert "\n".join(f"| {' | '.join(row)} |" for row in rows) in page


@pytest.mark.parametrize("example", examples("toml"))
async def test_each_config_example_gives_answers(example, start, home, provider):
    # Only `reply_to` can fill in a shape of the example's own.
    provider.rule = lambda sent: (reply_to if shape_of(sent) == "Summary" else obliging)(sent)
    (home / "config.toml").write_text(re.sub(ADDRESS, provider.url, example))
    tables = tomllib.loads(example)
    scripted = {
        name: {"model": f"openai/{name}", "api_base": provider.url}
        for name in {*MODELS, *tables.get("models", ())}
    }
    workspace = start(models=scripted)
    default_keymap(workspace.config.keys)
    for agent in tables.get("agents", [None]):
        session = workspace.session()
        await session.send("Help", agent)
        while session.last.question and (options := session.last.question.options):
            await session.answer(options[0])
        assert (await finish(session)).answer == "Text"


@pytest.mark.parametrize("example", examples("python"))
def test_each_python_example_runs(example, provider, serve_command, monkeypatch, capsys):
    provider.rule = obliging
    monkeypatch.setenv("PATH", str(Path(PONDER).parent), prepend=os.pathsep)
    monkeypatch.setenv("PONDER_SERVE_KEY", KEY)
    example = re.sub(ADDRESS, lambda _: serve_command().url, example)
    # A fragment may leave out its imports, and the function around an `await`.
    names = {name: getattr(ponder.agents, name) for name in ponder.agents.__all__}
    code = compile(example, "example", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    if coroutine := eval(code, names):
        asyncio.run(coroutine)
    if "print(" in example:
        assert capsys.readouterr().out.startswith("Text")
    elif "turn" in names:
        assert names["turn"].status == "finished"
    else:
        assert PROGRAM.tools or PROGRAM.checks or PROGRAM.actions or PROGRAM.kinds


@pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")
def test_the_recipes_for_scripts_run(configure, provider, monkeypatch):
    def reply(sent):
        said = sent["messages"][-1]["content"]
        if "schema" in said:
            return f'[sure 9]\n{{"urgent": {str("down" in said).lower()}}}'
        return "[sure 9, code]\nTry:\n```sh\ndu\n```" if "command" in said else "[sure 9]\n993"

    provider.rule = reply
    monkeypatch.setenv("PATH", str(Path(PONDER).parent), prepend=os.pathsep)
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", (DOCS / "scripts.md").read_text()))
    command = ["bash", "-eo", "pipefail", "-c", script]
    printed = subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True).splitlines()
    assert printed == ["993", "993", "du", "true", "The site is down.\ttrue", "Nice logo.\tfalse"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_leads_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
