"""Loads litellm: late, quietly, and without letting it reach the network for its own data."""

import asyncio
import gc
import logging
import os
import threading
import uuid
import warnings
from concurrent.futures import Future
from datetime import datetime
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


def idle_log(model: str) -> Any:
    """A log for one call that does no accounting.

    litellm prices every call twice and prepares a record for callbacks. ponder counts for itself
    and has no callbacks, and that work is a large part of what a call costs the processor.
    """
    return _idle_log_class()(
        model=model,
        messages=[],
        stream=True,
        call_type="acompletion",
        start_time=datetime.now(),
        litellm_call_id=str(uuid.uuid4()),
        function_id="ponder",
    )


@cache
def _idle_log_class() -> Any:
    from litellm.litellm_core_utils.litellm_logging import Logging

    class IdleLog(Logging):  # type: ignore[misc]
        def response_cost_calculator(self, *args: Any, **kwargs: Any) -> None:
            pass

        async def dispatch_success_handlers(self, *args: Any, **kwargs: Any) -> None:
            pass

    return IdleLog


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
