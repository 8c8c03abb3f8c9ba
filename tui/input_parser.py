"""Reads what was typed into the prompt: a command, a message for one agent, or just a message."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ponder.agents.config.saved_prompts import PromptCall, prompt_call, saved_prompts
from ponder.agents.errors import BadInput, nearest, suggest
from ponder.agents.material.mentions import Origins, mention_names, mentions_in
from ponder.tui.keymap import Keymap

_AS_TYPED = "To send it as it is, start with a space."


class TypedCommand(NamedTuple):
    action: str
    argument: str


class TypedMessage(NamedTuple):
    text: str
    agent: str | None = None


def read_prompt_call(text: str, keymap: Keymap) -> PromptCall | None:
    """A command goes before a saved prompt of its name."""
    call = prompt_call(text)
    return call if call and call.name not in keymap.commands else None


def read_command(text: str, keymap: Keymap) -> TypedCommand | None:
    if not (match := re.fullmatch(r"/([a-z]+)(?:\s+(.*))?", text, re.DOTALL)):
        return None
    name, argument = match[1], (match[2] or "").strip()
    commands = keymap.commands | keymap.other_names
    if name not in commands:
        near = nearest(name, [*commands, *saved_prompts()])
        advice = f"Did you mean /{near}?" if near else "/help lists them."
        raise BadInput(f"There is no command /{name}. {advice} {_AS_TYPED}")
    if argument and not commands[name].takes_an_argument:
        raise BadInput(f"/{name} takes nothing after it. {_AS_TYPED}")
    return TypedCommand(commands[name].id, argument)


def read_shell_command(text: str) -> str | None:
    """`![…]` starts an image and `!=` a comparison, and neither is a command."""
    match = re.fullmatch(r"! ?([\w./~$(].*)", text, re.DOTALL)
    return match and match[1].strip()


def as_a_message(text: str) -> str:
    """With a space before it, a text that starts like a command is none."""
    return re.sub(r"^(?=!|/[\w-]+(?!\S))", " ", text)


def read_message(text: str, agents: Iterable[str], origins: Origins) -> TypedMessage:
    if mention := re.match(r"@(\w[\w-]*)", text):
        agents = sorted(agents, key=len, reverse=True)  # A name may hold a space.
        for agent in agents:
            if match := re.fullmatch(rf"@{re.escape(agent)}(?:[\s,:]+(.*))?", text, re.DOTALL):
                if not match[1]:
                    raise BadInput(f"Write a message after @{agent}, or switch with /agent.")
                return TypedMessage(match[1], agent)
        name = text.split()[0][1:60].rstrip(",:")
        word = re.split(r"(?<!\\)\s", text)[0]
        if mentions_in(word) or any(each in origins for each in mention_names(word)):
            return TypedMessage(text)
        advice = suggest(mention[1], sorted(agents))
        raise BadInput(f'There is no agent or file named "{name}". {advice} {_AS_TYPED}')
    return TypedMessage(re.sub(r"^ (?=[/@!])", "", text))
