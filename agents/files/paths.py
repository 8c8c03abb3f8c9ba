"""Where ponder keeps its files."""

import hashlib
import os
from contextlib import suppress
from glob import escape
from pathlib import Path

import platformdirs

CONFIGS_READ: set[Path] = set()
"""By this process, which `--config` may have sent elsewhere than to `config_file`."""

_DATA_FILES = ("sessions.db", "recordings.db", "facts.json", "preferences.json", "serve.key")


def config_file() -> Path:
    return (_home() or platformdirs.user_config_path("ponder", appauthor=False)) / "config.toml"


def data_folder() -> Path:
    return _home() or platformdirs.user_data_path("ponder", appauthor=False)


def keys_file() -> Path:
    """Not beside the config, which is often kept in a repository."""
    return data_folder() / "keys.json"


def models_folder() -> Path:
    return platformdirs.user_cache_path("ponder", appauthor=False) / "models"


def indexes_folder() -> Path:
    return platformdirs.user_cache_path("ponder", appauthor=False) / "indexes"


def index_file(folder: Path | str) -> Path:
    """Its name starts with `index_prefix`."""
    return indexes_folder() / f"{index_prefix()}{_digest(folder)}.db"


def index_prefix() -> str:
    """Homes share the cache, but each looks after its own indexes."""
    return f"{_digest(data_folder().absolute())[:8]}-"


def delete_index(file: Path) -> None:
    for path in (file, file.with_name(f"{file.name}-journal")):
        with suppress(OSError):
            path.unlink()


def own_files() -> set[str]:
    """The real paths of ponder's config, keys, store and indexes."""
    files = [config_file(), keys_file(), *CONFIGS_READ]
    files += [data_folder() / name for name in _DATA_FILES]
    # Beside them lie backups and SQLite's logs.
    paths = [path for file in files for path in file.parent.glob(f"{escape(file.name)}*")]
    return {os.path.realpath(path) for path in (*paths, indexes_folder())}


def _digest(path: Path | str) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:32]


def _home() -> Path | None:
    home = os.environ.get("PONDER_HOME")
    return Path(home).expanduser() if home else None
