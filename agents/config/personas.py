"""Personas: files that each make an agent of their name, from another and a system message."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.files.contents import read_text, write_whole, writing
from ponder.agents.files.paths import config_file
from ponder.agents.text.api_keys import without_keys
from ponder.agents.text.clean import one_line, well_formed

NAME = re.compile(r"\w[\w-]{0,39}")
_USUAL_BASE = "escalate"


class Persona(NamedTuple):
    base: str
    text: str

    def table(self, tables: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
        """Personas serve every config, and this one's base may be in only some of them."""
        base = tables.get(self.base) or tables[_USUAL_BASE]
        told = "\n\n".join(filter(None, [base.get("system_message"), self.text]))
        return {
            **base,
            "system_message": told,
            "description": one_line(self.text, 50),
            "example": None,
        }


def read_personas() -> dict[str, Persona]:
    personas = {}
    for path in sorted(_folder().glob("*.md")):
        if NAME.fullmatch(path.stem):
            text = read_text(path, limits.SETTINGS_BYTES)
            base, text = re.findall(r"(?s)\A(?:@(.+?)\s*\n)?(.*)", text)[0]
            personas[path.stem] = Persona(base or _USUAL_BASE, text.strip())
    return personas


def save_persona(name: str, persona: Persona) -> Path:
    """One without a text is deleted."""
    path, text = _folder() / f"{name}.md", well_formed(f"@{persona.base}\n{persona.text}\n")
    if len(data := without_keys(text).encode()) > limits.SETTINGS_BYTES:
        raise BadInput(f"A persona may take {limits.SETTINGS_BYTES:,} bytes.")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, data) if persona.text else path.unlink(missing_ok=True)
    return path


def _folder() -> Path:
    return config_file().parent / "personas"
