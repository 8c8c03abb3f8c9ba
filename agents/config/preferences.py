"""Choices made in the app. They are kept apart from the config, which only the user writes."""

from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from ponder.agents.files.contents import write_whole
from ponder.agents.files.paths import config_file, data_folder
from ponder.agents.models.settings import Model
from ponder.agents.text.clean import well_formed

_FILE = "preferences.json"


class FolderChoice(BaseModel, defer_build=True):
    allowed: bool
    receivers: list[str]
    """Who the user was told would get the text."""


class Preferences(BaseModel, extra="allow", defer_build=True):
    built_in: str | None = None
    """It is "standard" once the user has agreed to fetch the built-in model."""
    theme: str | None = None
    side_width: int | None = None
    search_width: int | None = None
    """That of the side panels while they show a search."""
    shows_panels: bool | None = None
    roles: dict[str, dict[str, Model]] = {}
    """By config file, the models that were picked for roles."""
    folders: dict[str, FolderChoice] = {}
    """By project, whether agents may read it."""

    @classmethod
    def read(cls) -> Self:
        try:
            return cls.model_validate_json((data_folder() / _FILE).read_bytes())
        except (OSError, ValidationError):
            return cls()  # The app then simply asks again.

    def picks_for(self, config: Path | str | None) -> dict[str, Model]:
        """The models that were picked under this config file, by role."""
        return dict(self.roles.get(_name_of(config), {}))

    def pick(self, config: Path | str | None, role: str, model: Model | None) -> None:
        picks = self.roles.setdefault(_name_of(config), {})
        picks.pop(role, None)
        picks.update({role: model} if model else {})

    def write(self) -> None:
        with suppress(OSError):  # The choice still holds for this run.
            write_whole(
                data_folder() / _FILE,
                self.model_dump_json(indent=2, exclude_defaults=True).encode(),
            )


def _name_of(config: Path | str | None) -> str:
    return well_formed(str(Path(config or config_file()).absolute()))
