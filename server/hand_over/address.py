"""The socket at which a ponder with this config, these keys and this code is served."""

import hashlib
import os
import re
import stat
import sys
import tempfile
from pathlib import Path

from ponder.agents.files.paths import data_folder, models_folder
from ponder.agents.text.api_keys import KEY_VARIABLES
from ponder.agents.text.env_references import REFERENCE

_CHANGES_A_CALL = re.compile(
    r"_(API_(KEY|BASE|VERSION)|BASE_URL|PROXY)$"
    r"|^(ANTHROPIC|AWS|AZURE|GOOGLE|HF|OLLAMA|OPENAI|SSL|VERTEXAI)_",
    re.IGNORECASE,
)


def socket_for(config: Path) -> Path | None:
    """None unless there is a folder for it that only this user can enter."""
    if sys.platform == "win32":
        return None
    folder = sockets_folder()
    try:
        found = folder.lstat()
        text = config.read_bytes() if config.is_file() else b""
    except OSError:
        return None
    if found.st_uid != os.getuid() or found.st_mode != stat.S_IFDIR | 0o700:
        return None
    named = {name for name, _ in re.findall(REFERENCE, text.decode(errors="replace"))}
    variables = sorted(
        (name, value)
        for name, value in os.environ.items()
        if name in KEY_VARIABLES or name in named or _CHANGES_A_CALL.search(name)
    )
    code = (__file__, Path(__file__).stat().st_mtime_ns)  # An upgrade rewrites every file.
    setting = (code, config.resolve(), text, variables, data_folder().resolve(), models_folder())
    return folder / hashlib.sha256(repr(setting).encode()).hexdigest()[:20]


def sockets_folder() -> Path:
    """Not within ponder's home, since a socket's path can have only about a hundred bytes."""
    return (
        Path(os.environ.get("XDG_RUNTIME_DIR") or tempfile.gettempdir()) / f"ponder-{os.getuid()}"
    )
