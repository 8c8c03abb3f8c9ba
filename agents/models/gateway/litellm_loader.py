"""Loads litellm: late, quietly, and without letting it reach the network for its own data."""

import asyncio
import json
import logging
import os
import threading
import warnings
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from ponder.agents.models import collector
from ponder.agents.models.gateway.litellm_internals import (
    expose_responses,
    skip_accounting,
    trust_the_system,
)

_ENVIRONMENT = {
    "LITELLM_MODE": "PRODUCTION",  # Otherwise it reads .env files from the current folder.
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
}


_loaded: Future[Any] = Future()


def start_loading(rehearse: bool = False) -> Future[Any]:
    """Begin the import, which takes seconds, in a thread that does not hold up an exit."""

    def run() -> None:
        try:
            with collector.paused():
                litellm = _import()
                if rehearse:
                    _rehearse(litellm)
            _loaded.set_result(litellm)
        except Exception as error:
            _loaded.set_exception(error)

    if not (_loaded.running() or _loaded.done()):
        _loaded.set_running_or_notify_cancel()  # A stopped turn must not cancel it for the next.
        threading.Thread(target=run, name="load litellm", daemon=True).start()
    return _loaded


async def load() -> Any:
    loading = start_loading()
    return loading.result() if loading.done() else await asyncio.wrap_future(loading)


def _import() -> Any:
    os.environ.update(_ENVIRONMENT)
    import litellm

    litellm.suppress_debug_info = True
    litellm.disable_token_counter = True  # It would tokenise the whole chat on the event loop.
    litellm.disable_hf_tokenizer_download = True
    # Its own limit of 100 equal chunks in a row takes a table of zeros for a model that loops.
    litellm.REPEATED_STREAMING_CHUNK_LIMIT = 4000
    trust_the_system()
    expose_responses()
    skip_accounting()
    for name in ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy"):
        logger = logging.getLogger(name)
        logger.handlers = [logging.NullHandler()]
        logger.propagate = False
    warnings.filterwarnings("ignore", message="Pydantic serializer warnings")
    warnings.filterwarnings("ignore", message=".* using the `ReadOnly` qualifier")
    return litellm


def _rehearse(litellm: Any) -> None:
    """Make a call to a mock transport, so that this thread does a first call's many imports."""
    chunk = {"choices": [{"index": 0, "delta": {"content": "."}, "finish_reason": "stop"}]}
    body = f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"

    async def call() -> None:
        import httpx2
        import openai

        transport = httpx2.MockTransport(lambda request: httpx2.Response(200, text=body))
        client = openai.AsyncOpenAI(
            api_key="none", http_client=httpx2.AsyncClient(transport=transport)
        )
        async for _ in await litellm.acompletion(
            "openai/rehearsal",
            [{"role": "user", "content": "."}],
            client=client,
            stream=True,
            stream_options={"include_usage": True},
        ):
            pass

    with suppress(Exception):  # If this fails, the first real call is only slower.
        asyncio.run(call())
