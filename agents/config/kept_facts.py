"""Facts that the user has asked ponder to keep across sessions."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, JsonValue

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.files.contents import read_text, write_whole, writing_alone
from ponder.agents.files.json_text import parse_json, well_formed_value
from ponder.agents.files.paths import data_folder
from ponder.agents.files.validation import validate
from ponder.agents.text.api_keys import without_keys
from ponder.agents.text.clean import one_line

# A block of code matches too, with no fact, so that such a line within it is passed over.
_OFFER = re.compile(r"^ *(```|~~~)(?s:.*?)(?:\1|\Z)|^`?/remember +(\S.*?)`? *$", re.MULTILINE)


class KeptFact(BaseModel, defer_build=True):
    key: str
    value: JsonValue
    folder: str | None = None
    """Where it holds, with the folders inside. Unset, it holds everywhere."""


def facts_offered_in(answer: str) -> list[str]:
    """A model offers one as the command that would keep it: see `briefing`."""
    found = _OFFER.findall(answer) if "/remember" in answer else []
    return list(dict.fromkeys(one_line(without_keys(fact), 1000) for _, fact in found if fact))


class _File(BaseModel, defer_build=True):
    facts: list[KeptFact]


class KeptFacts:
    def __init__(self) -> None:
        self.path = data_folder() / "facts.json"
        self._facts: list[KeptFact] = []
        self.reload()

    def reload(self) -> None:
        """Another ponder may have changed them."""
        if not os.path.lexists(self.path):
            self._facts = []
            return
        text = read_text(self.path, limits.SETTINGS_BYTES)
        try:
            data = parse_json(text)
        except BadInput as error:
            raise BadInput(f"{self.path}: {error}") from None
        self._facts = validate(_File, data, self.path).facts

    @property
    def keys(self) -> set[str]:
        return {fact.key for fact in self._facts}

    def holding_in(self, folder: Path | None) -> dict[str, KeptFact]:
        """By key. That of the nearest folder wins."""
        holding = [
            fact
            for fact in self._facts
            if fact.folder is None or (folder and folder.is_relative_to(fact.folder))
        ]
        return {fact.key: fact for fact in sorted(holding, key=lambda f: len(f.folder or ""))}

    def change(self, forget: KeptFact | None = None, keep: KeptFact | None = None) -> None:
        with self._locked():
            self._write(forget, keep)

    def add_note(self, text: str, folder: str | None, taken: Iterable[str]) -> str:
        """Keep a fact under a key that is neither `taken` nor in use, and return that."""
        with self._locked():
            used = self.keys.union(taken)
            key = next(k for n in itertools.count(1) if (k := f"note{n}") not in used)
            self._write(None, KeptFact(key=key, value=text, folder=folder))
        return key

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with writing_alone(self.path):
            self.reload()
            yield
        self.reload()

    def _write(self, forget: KeptFact | None, keep: KeptFact | None) -> None:
        keep = keep and KeptFact(**well_formed_value(dict(keep)))
        gone = [(fact.key, fact.folder) for fact in (forget, keep) if fact]
        facts = [fact for fact in self._facts if (fact.key, fact.folder) not in gone]
        text = _File(facts=[*facts, *filter(None, [keep])]).model_dump_json(indent=2)
        if keep and len(text) > limits.KEPT_CHARACTERS:
            most = f"{limits.KEPT_CHARACTERS:,} characters"
            raise BadInput(f"Kept facts go with every request, so they may take {most}.")
        write_whole(self.path, without_keys(text).encode())
