"""Choices made in the app. They are kept apart from the config, which only the user writes."""

from contextlib import suppress
from typing import Self

from pydantic import BaseModel, Field, ValidationError

from ponder.agents.folders import data_folder, write_whole
from ponder.agents.models.settings import Model

_FILE = "preferences.json"


class Preferences(BaseModel, extra="allow"):
    built_in_models: int | None = Field(default=None, ge=1)
    """How many of the built-in models, from the smallest, the user accepted."""
    theme: str | None = None
    side_width: int | None = None
    roles: dict[str, dict[str, Model]] = {}
    """By config file, the models that were picked for roles."""

    @classmethod
    def read(cls) -> Self:
        try:
            return cls.model_validate_json((data_folder() / _FILE).read_bytes())
        except (OSError, ValidationError):
            return cls()  # The app then simply asks again.

    def write(self) -> None:
        with suppress(OSError):  # The choice still holds for this run.
            write_whole(
                data_folder() / _FILE,
                self.model_dump_json(indent=2, exclude_defaults=True).encode(),
            )
