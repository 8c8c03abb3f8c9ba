"""What runs a `local/` model. The rest of ponder knows llama.cpp only through this file."""

import asyncio
import hashlib
import os
import platform
import secrets
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from ponder.agents.errors import Failure
from ponder.agents.files.paths import models_folder
from ponder.agents.models.calls import Request
from ponder.agents.models.local.child import Child
from ponder.agents.models.settings import Effort, Model

_THINKING_TOKENS = {"low": 512, "medium": 1024, "high": 2048}
_USUAL_REPLY = 512
# Cut short without a word, a model goes on thinking in its answer.
_TIME_IS_UP = "\n\nI have thought long enough. I will now give my best answer, briefly.\n"


def has_gpu() -> bool:
    """As it is installed with ponder."""
    return sys.platform == "darwin" and platform.machine() == "arm64"


def reply_tokens(request: Request, model: Model) -> int:
    """About the most of the window that a reply takes."""
    usual = _USUAL_REPLY + _THINKING_TOKENS.get(model.reasoning_effort or "", 0)
    return request.max_tokens or usual


def threads() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = usable or 2
    # With more than four cores, half are usually hyper-threads or slow ones that delay the rest.
    return cores if cores <= 4 else min(max(cores // 2, 4), 8)


@dataclass
class Engine:
    """One model's server, which speaks OpenAI's protocol."""

    LOGPROBS: ClassVar = {"n_probs": 1}
    """It refuses the usual name beside tools."""

    child: Child
    path: Path
    address: str
    key: str = field(repr=False)
    window: int | None
    slots: int
    thinks: bool
    _kept: dict[str, "asyncio.Task[None]"] = field(default_factory=dict)

    @staticmethod
    async def start(model: Model, path: Path) -> "Engine":
        child, key = Child(), secrets.token_urlsafe(24)
        try:
            await child.start(
                "ponder.agents.models.local.server_child",
                path=str(path),
                key=key,
                window=model.context_window,
                slots=model.max_concurrency,
                threads=threads(),
                starts=str(_starts_folder()),
            )
            report = await child.next_report()
            if "error" in report:
                raise Failure(
                    f"llama.cpp could not load {path} ({report['error'].rstrip('.')}).",
                    "Check that it is a whole GGUF file, and that it fits in memory.",
                )
        except BaseException:
            await child.stop()
            raise
        address, slots = report["address"], model.max_concurrency
        return Engine(child, path, address, key, model.context_window, slots, report["thinks"])

    def fields_for(self, request: Request, effort: Effort | None) -> dict[str, Any]:
        """For a request's body, where OpenAI's protocol has no name that it takes."""
        fields: dict[str, Any] = {}
        if request.opening.startswith("```"):  # It would go on to explain its code.
            fields["stop"] = ["\n```"]
        if effort:
            fields["chat_template_kwargs"] = {"enable_thinking": effort != "off"}
        if effort in _THINKING_TOKENS:
            fields["thinking_budget_tokens"] = _THINKING_TOKENS[effort]
            fields["reasoning_budget_message"] = _TIME_IS_UP
        return fields

    def sampling_for(self, effort: Effort | None) -> dict[str, float]:
        """A direct answer is best unsampled, but thinking then goes round in circles."""
        if effort is None:
            return {}
        return {"temperature": 0.0} if effort == "off" else {"temperature": 0.6, "top_p": 0.95}

    async def keep(self, start: str, waits: Callable[[str], None]) -> None:
        """Have it know this start of a system message, from disk if it has read that before."""
        if start not in self._kept:
            self._kept[start] = asyncio.create_task(self._restore_or_read(start, len(self._kept)))
        if not self._kept[start].done():
            waits("reading its instructions")
            await asyncio.shield(self._kept[start])

    async def stop(self) -> None:
        for task in self._kept.values():
            task.cancel()
        await self.child.stop()

    async def _restore_or_read(self, start: str, number: int) -> None:
        """If this fails, the request that needs the start reads it, and reports any fault."""
        import httpx2

        slot, headers = number % self.slots, {"Authorization": f"Bearer {self.key}"}
        server = httpx2.AsyncClient(
            base_url=self.address, headers=headers, timeout=None, trust_env=False, verify=False
        )

        async def does(action: str, file: str) -> bool:
            done = await server.post(f"/slots/{slot}?action={action}", json={"filename": file})
            return done.is_success

        with suppress(httpx2.HTTPError, OSError):
            async with server:
                weights = self.path.stat()
                source = f"{self.path} {weights.st_size} {weights.st_mtime} {start}"
                name = hashlib.sha256(source.encode()).hexdigest()[:16]
                if await does("restore", name):
                    return
                talk = [{"role": "system", "content": start}, {"role": "user", "content": ""}]
                body = {"messages": talk, "max_tokens": 1, "id_slot": slot}
                body["chat_template_kwargs"] = {"enable_thinking": False}
                read = await server.post("/v1/chat/completions", json=body)
                if read.is_success:
                    await does("save", name)


def _starts_folder() -> Path:
    return models_folder() / "starts"
