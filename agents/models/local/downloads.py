"""Fetches local models, one at a time and in the order asked for."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ponder.agents.errors import Failure
from ponder.agents.models.local.catalog import ModelFile, file_of, size_text
from ponder.agents.models.local.child import Child
from ponder.agents.models.settings import Model

_REPORT_EVERY = 0.25


@dataclass
class DownloadProgress:
    label: str
    stage: Literal["queued", "downloading", "converting"] = "queued"
    done: int = 0
    total: int = 0
    part: str = ""

    @property
    def fraction(self) -> float:
        return self.done / self.total if self.total else 0.0

    def __str__(self) -> str:
        if not self.total:
            return f"waiting to download {self.label}"
        size = f" of {size_text(self.total)}" if self.stage == "downloading" else ""
        return f"{self.stage} {self.label}: {self.fraction:.0%}{size}" + (
            self.part and f", {self.part}"
        )


class Downloads:
    def __init__(self) -> None:
        self._tasks: dict[Path, asyncio.Task[None]] = {}
        self._progress: dict[Path, DownloadProgress] = {}
        self._one_at_a_time = asyncio.Lock()

    @property
    def under_way(self) -> list[DownloadProgress]:
        return list(self._progress.values())

    def needs_consent(self, model: Model) -> bool:
        """Whether using `model` would start a download that nobody has asked for."""
        if not model.is_local:
            return False
        gguf = file_of(model)
        return bool(gguf.repository) and not (gguf.path in self._tasks or gguf.path.exists())

    def start(self, model: Model) -> asyncio.Task[None]:
        """Queue the download, unless it is queued already. A failed one can be started again."""
        gguf = file_of(model)
        if gguf.path not in self._tasks:
            self._progress[gguf.path] = DownloadProgress(model.label)
            task = self._tasks[gguf.path] = asyncio.create_task(self._fetch(gguf))
            task.add_done_callback(lambda _: self._forget(gguf.path))
        return self._tasks[gguf.path]

    async def wait_for(self, model: Model, waits: Callable[[str], None]) -> Path:
        """Return the model's file, fetching it if need be. Cancelling leaves the download going."""
        gguf = file_of(model)
        if gguf.path.is_file():
            return gguf.path
        if gguf.repository is None:
            raise Failure(f"There is no model file at {gguf.path}.", "Check the model's path.")
        task = self.start(model)
        last_shown = ""
        progress = self._progress[gguf.path]
        while not task.done():
            if str(progress) != last_shown:
                last_shown = str(progress)
                waits(last_shown)
            await asyncio.wait([task], timeout=_REPORT_EVERY)
        if task.cancelled():
            raise Failure(f"The download of {model.label} was cancelled.", "Retry to start it.")
        task.result()
        return gguf.path

    async def close(self) -> None:
        """Stop all downloads. What has arrived is kept for the next try."""
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _forget(self, path: Path) -> None:
        del self._progress[path]
        task = self._tasks.pop(path)
        if not task.cancelled():
            task.exception()  # `wait_for` reports it. This keeps asyncio from logging it too.

    async def _fetch(self, gguf: ModelFile) -> None:
        progress = self._progress[gguf.path]
        async with self._one_at_a_time:
            child = Child()
            try:
                await child.start(
                    "ponder.agents.models.local.download_child",
                    path=str(gguf.path),
                    repository=gguf.repository,
                    file=gguf.file,
                    convert=gguf.entry is not None,
                    ready=gguf.entry and gguf.entry.ready,
                )
                while "stage" in (report := await child.next_report()):
                    progress.stage, progress.part = report["stage"], report.get("part", "")
                    progress.done, progress.total = report["done"], report["total"]
            finally:
                await child.stop()
        if "error" in report:
            raise Failure(
                f"{progress.label} could not be fetched ({report['error'].rstrip('.')}).",
                "Check its name, the connection to huggingface.co and the free disk space.",
            )
