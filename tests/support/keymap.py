"""The app's actions and keys, as they are with no config but these `keys`."""

from pathlib import Path

from ponder.agents.config.load import load_config
from ponder.tui.actions import all_actions
from ponder.tui.keymap import Keymap


def default_keymap(keys=None):
    return Keymap(all_actions(load_config(model="openai/any").team), keys or {}, Path())
