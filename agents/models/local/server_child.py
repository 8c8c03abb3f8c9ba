"""The child process that serves one GGUF file with llama.cpp."""

import os
import threading
from pathlib import Path
from typing import Any

from ponder.agents.models.local.child import Report, run_as_child
from ponder.agents.models.local.template import mended_template

_PROMPT_CACHE_MIB = 192


def serve(order: dict[str, Any], report: Report) -> None:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = order["path"]
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [order["key"]]
    params.n_ctx = order["window"]
    params.n_parallel = order["slots"]
    params.kv_unified = True  # One call may use the whole window, not its slot's share.
    params.cache_ram_mib = _PROMPT_CACHE_MIB
    params.cache_idle_slots = False  # They stay in the window, which has room for longer ones.
    # On a CPU the weights are rearranged as they load, so a mapped file would be held twice.
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    params.chat_template = mended_template(Path(order["path"]))
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = order["threads"]
    Path(order["starts"]).mkdir(parents=True, exist_ok=True)
    params.slot_save_path = order["starts"] + os.sep
    params.offline = True
    params.ui = False
    params.warmup = False
    params.verbosity = 1  # Errors only.
    server = xllamacpp.Server(params)
    template = _properties(server.listening_address, order["key"]).get("chat_template", "")
    report(address=server.listening_address, thinks="think" in template)
    threading.Event().wait()


def _properties(address: str, key: str) -> dict[str, Any]:
    import httpx2

    headers = {"Authorization": f"Bearer {key}"}
    return dict(
        httpx2.get(f"{address}/props", headers=headers, trust_env=False, verify=False).json()
    )


if __name__ == "__main__":
    run_as_child(serve)
