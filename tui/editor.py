"""Writing in the user's own editor."""

import asyncio
import os
import shlex
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from textual.app import App

from ponder.agents import limits
from ponder.agents.errors import BadInput
from ponder.agents.files.contents import read_text

_USUAL_EDITOR = "notepad" if os.name == "nt" else "vi"
# The last is a shell's way to say so.
_INTERRUPTED = (-signal.SIGTERM, -signal.SIGINT, 128 + signal.SIGINT)


class Editor:
    def __init__(self, app: App[None]) -> None:
        self._app = app
        self._process: asyncio.subprocess.Process | None = None

    def close(self) -> bool:
        """End the editor, so that `edit` returns what it has saved. False if none is open."""
        if self._process is not None:
            with suppress(ProcessLookupError):
                self._process.terminate()
        return self._process is not None

    async def edit(self, text: str) -> str:
        """The text as the editor leaves it. A turn goes on meanwhile, unpainted."""
        command = os.environ.get("VISUAL") or os.environ.get("EDITOR") or _USUAL_EDITOR
        path, is_kept = _file_with(text), False
        try:
            if await self._run(command, path) not in (0, *_INTERRUPTED):
                raise BadInput(f"{command} gave up, so the message is as it was.")
            try:
                limits.check_length(edited := read_text(path))
            except BadInput as error:
                is_kept = path.exists()
                raise BadInput(f"{error} What you wrote is kept in {path}.") from None
            return text if edited == text else edited.removesuffix("\n")
        finally:
            if not is_kept:
                path.unlink(missing_ok=True)

    async def _run(self, command: str, path: Path) -> int:
        app = self._app
        with app.batch_update(), nullcontext() if app.is_headless else app.suspend():
            try:  # Within the suspension, which an exception would not undo.
                self._process = await asyncio.create_subprocess_exec(*shlex.split(command), path)
                with _ignoring_terminal_signals():
                    return await self._process.wait()
            except (OSError, ValueError) as error:
                cause = getattr(error, "strerror", error)
            finally:
                self._process = None
        raise BadInput(f"{command} cannot be run ({cause}). Set EDITOR to your editor.")


def _file_with(text: str) -> Path:
    path = None
    try:
        with tempfile.NamedTemporaryFile(prefix="ponder-", suffix=".md", delete=False) as file:
            path = Path(file.name)
            file.write(text.encode())
    except OSError as error:
        if path is not None:
            path.unlink()
        raise BadInput(
            f"The editor's temporary file cannot be written ({error.strerror}). "
            "Make room, or set TMPDIR to another folder."
        ) from None
    return path


@contextmanager
def _ignoring_terminal_signals() -> Iterator[None]:
    """The terminal sends Ctrl+C and Ctrl+\\ to ponder too, though they are meant for the editor."""
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGQUIT") if hasattr(signal, name)]
    before = {number: signal.signal(number, signal.SIG_IGN) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
