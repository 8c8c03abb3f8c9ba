"""The dialogs about models: the first screen, the ladder, and a wait for a server."""

import asyncio
from collections.abc import Mapping
from typing import Any

from textual.app import ComposeResult
from textual.events import Paste
from textual.widgets import Static

from ponder.agents.models.local.catalog import SMOLLM3
from ponder.tui.rendering.styles import plain
from ponder.tui.screens.dialog import Dialog
from ponder.tui.screens.picker import Picker

KEY, SERVER, OLLAMA, BUILT_IN = "Paste a key", "Use a server", "Use Ollama", "Use the built-in"
SOURCES = {
    KEY: "OpenAI, Anthropic, Gemini or OpenRouter",
    SERVER: "LM Studio, llama.cpp, vLLM or any address",
    OLLAMA: "the models that it has pulled",
    BUILT_IN: f"{SMOLLM3.model.label}, which is slow and needs 4 GB of memory. "
    f"From huggingface.co: {SMOLLM3.download_text}",
}
USUAL_SERVERS = {
    "http://localhost:1234/v1": "LM Studio",
    "http://localhost:8080/v1": "llama.cpp",
    "http://localhost:8000/v1": "vLLM",
}


class ModelsMenu(Picker):
    """Its rows end in the sources. A paste chooses `KEY`, and is kept for the next dialog."""

    pasted = ""

    def __init__(self, title: str, rows: Mapping[str, str], intro: str) -> None:
        super().__init__(title, {**rows, **SOURCES}, intro=intro.strip())
        self.add_class("broad")

    def on_paste(self, paste: Paste) -> None:
        self.pasted = paste.text.strip()
        self.dismiss(KEY)


class Wait(Dialog[None]):
    """It keeps keys from the prompt until the work has ended."""

    def __init__(self, doing: str, work: asyncio.Future[Any]) -> None:
        super().__init__()
        self._doing, self._work = doing, work

    def compose(self) -> ComposeResult:
        yield (text := Static(plain(f"{self._doing}…"), classes="dialog"))
        text.border_subtitle = "esc cancel"

    def on_mount(self) -> None:
        self._work.add_done_callback(lambda _: self.dismiss())
