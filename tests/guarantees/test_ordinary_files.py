import asyncio
import json
from pathlib import Path

import pytest

from ponder.agents.config.file import read_config
from ponder.agents.errors import BadInput
from ponder.agents.formats.importing import import_file
from ponder.agents.patterns.state_machine.definition import Definition
from ponder.agents.sessions.attaching import read_attachments
from ponder.tui.theming import theme_named
from tests.support.machine_replies import machine

FILES = {
    "config.toml": '[agents.a]\ngreeting = """Café\nau lait"""\n',
    "themes/mine.toml": '# Café\n[colours]\naccent = "blue"\n',
    "machine.json": json.dumps(machine([]) | {"initial": "Start"}, indent=1).replace(
        '"transitions": [', '"transitions": [{"trigger": "café", "source": "Waiting"},'
    ),
    "chat.json": '[\n{"role": "user", "content": "Café"}\n]\n',
    "note.txt": "Café\nau lait\n",
}


@pytest.fixture
def read(home, start):
    store = start().store

    def imported(path):
        return store.history(store.session(*import_file(store, path)).head)

    readers = {
        "config.toml": read_config,
        "themes/mine.toml": lambda path: theme_named(path.stem),
        "machine.json": lambda path: Definition(path, []).transitions,
        "chat.json": imported,
        "note.txt": lambda path: asyncio.run(read_attachments([path], unmasked=False)).attachments,
    }

    def read(name, text, encoding="utf-8"):
        Path(home, name).parent.mkdir(exist_ok=True)
        Path(home, name).write_bytes(text.encode(encoding))
        return readers[name](home / name)

    return read


@pytest.mark.parametrize("name", FILES)
def test_a_file_reads_the_same_however_an_editor_saved_it(read, name):
    clean = read(name, FILES[name])
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        for newline in ("\n", "\r\n", "\r"):
            assert read(name, FILES[name].replace("\n", newline), encoding) == clean
    for encoding in ("cp1252", "utf-16-le", "utf-32"):
        with pytest.raises(BadInput, match="UTF-8"):
            read(name, FILES[name], encoding)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("config.toml", 'default_agent =\xa0"chat"', "no-break space"),
        ("config.toml", "default_agent = “chat”", "left double quotation mark"),
        ("config.toml", "```toml\n[ui]\n```", "Remove the lines of ```"),
        ("themes/mine.toml", 'extends = "DARK"', 'Did you mean "dark"'),
        ("machine.json", '{"states": ["A",]}', "comma"),
        ("machine.json", "// Mine\n{}", "comment"),
        ("chat.json", "\n", "is empty"),
    ],
)
def test_a_slip_is_named(read, name, text, cause):
    with pytest.raises(BadInput, match=cause):
        read(name, text)
