"""Where ponder keeps its files, and how it writes one safely."""

import os
from pathlib import Path

import platformdirs


def config_file() -> Path:
    return (_home() or platformdirs.user_config_path("ponder", appauthor=False)) / "config.toml"


def data_folder() -> Path:
    return _home() or platformdirs.user_data_path("ponder", appauthor=False)


def models_folder() -> Path:
    return platformdirs.user_cache_path("ponder", appauthor=False) / "models"


def write_whole(path: Path, text: str) -> None:
    """Write beside `path` and rename, so that a reader finds all of the text or none."""
    beside = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        beside.touch(0o600)
        beside.write_text(text, encoding="utf-8")
        beside.replace(path)
    finally:
        beside.unlink(missing_ok=True)


def _home() -> Path | None:
    home = os.environ.get("PONDER_HOME")
    return Path(home).expanduser() if home else None
