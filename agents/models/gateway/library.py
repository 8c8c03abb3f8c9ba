"""Loads litellm: late, quietly, and without letting it reach the network for its own data."""

import asyncio
import gc
import logging
import os
import threading
import warnings
from concurrent.futures import Future
from functools import cache
from typing import Any

_ENVIRONMENT = {
    "LITELLM_MODE": "PRODUCTION",  # Otherwise it reads .env files from the current folder.
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
}


@cache
def start_loading() -> Future[Any]:
    """Begin the import, which takes seconds, in a thread that does not hold up an exit."""
    loaded: Future[Any] = Future()
    loaded.set_running_or_notify_cancel()  # A stopped turn must not cancel it for the next one.

    def run() -> None:
        try:
            loaded.set_result(_import())
        except Exception as error:
            loaded.set_exception(error)

    threading.Thread(target=run, name="load litellm", daemon=True).start()
    return loaded


async def load() -> Any:
    loading = start_loading()
    return loading.result() if loading.done() else await asyncio.wrap_future(loading)


def _import() -> Any:
    os.environ.update(_ENVIRONMENT)
    # Collections during the import would stall the event loop, and would find nothing.
    gc.disable()
    try:
        import litellm
    finally:
        gc.freeze()
        gc.enable()

    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    for name in ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy"):
        logger = logging.getLogger(name)
        logger.handlers = [logging.NullHandler()]
        logger.propagate = False
    warnings.filterwarnings("ignore", message="Pydantic serializer warnings")
    return litellm
