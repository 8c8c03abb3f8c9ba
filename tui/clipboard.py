"""Copying: through the terminal, which works over SSH, and through whatever else is at hand."""

import contextlib
import os
import shutil
import subprocess
import sys
import threading

from textual.app import App

from ponder.agents.text.clean import printable


def copy(app: App[None], text: str) -> None:
    text = printable(text)  # It may well be pasted into a shell.
    app.copy_to_clipboard(text)
    if not app.is_headless:
        threading.Thread(target=_offer_to_programs, args=[text], daemon=True).start()


def _offer_to_programs(text: str) -> None:
    """tmux drops a program's OSC 52 unless told otherwise, and some terminals lack it."""
    programs = {
        "tmux load-buffer -w -": os.environ.get("TMUX"),
        "pbcopy": sys.platform == "darwin",
        "wl-copy": os.environ.get("WAYLAND_DISPLAY"),
        "xclip -selection clipboard": os.environ.get("DISPLAY"),
    }
    quiet = subprocess.DEVNULL
    for command in (line.split() for line, applies in programs.items() if applies):
        if shutil.which(command[0]):
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                subprocess.run(command, input=text.encode(), stdout=quiet, stderr=quiet, timeout=3)
