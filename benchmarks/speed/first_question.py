"""How long a first question waits in the app, on the built-in model, which must have been fetched.

.venv/bin/python benchmarks/speed/first_question.py [PATH OF ANOTHER ponder]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from apps import PONDER, App
from pane import tmux

CONFIG = '[models.basic]\nmodel = "local/HuggingFaceTB/SmolLM3-3B"'
SECONDS_OF_TYPING = 8
QUESTION, ANSWER = "Name the capital of Australia.", "Canberra"


def seconds_from_enter(ponder, home):
    environment = os.environ | {"PONDER_HOME": home, "TERM": "tmux-256color"}
    with App([ponder], "Ask anything", environment).start()[0] as pane:
        pane.press("-l", QUESTION)
        time.sleep(SECONDS_OF_TYPING)
        return pane.answer_to("Enter", ANSWER, 300)


with tempfile.TemporaryDirectory() as scratch:
    try:
        for _ in range(3):
            for ponder in [PONDER, *sys.argv[1:]]:
                Path(home := tempfile.mkdtemp(dir=scratch), "config.toml").write_text(CONFIG)
                print(f"{ponder}: {seconds_from_enter(ponder, home):.1f} s", flush=True)
    finally:
        tmux("kill-server")
