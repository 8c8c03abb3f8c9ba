"""Mends the faults of a chat template such as SmolLM3's, and leaves its own wording as it is."""

import mmap
import re
import struct
from pathlib import Path

_KEY = b"tokenizer.chat_template"
_HEADER_BYTES = 50_000_000

# llama.cpp learns how a model writes a tool call, and its thinking, by having the template show
# them. With one that never does, it returns both as plain text, and cannot limit the thinking.
_SHOW_CALLS_AND_THINKING = r"""
{%- set xml_tools = tools -%}
{%- set mended = namespace(messages=[]) -%}
{%- for message in messages -%}
  {%- set text -%}
    {%- if message.reasoning_content -%}
      {{- "<think>\n" ~ message.reasoning_content ~ "\n</think>\n" -}}
    {%- endif -%}
    {{- message.content if message.content is string else "" -}}
    {%- for call in message.tool_calls or [] -%}
      {{- '<tool_call>\n{"name": "' ~ call.function.name ~ '", "arguments": ' -}}
      {{- call.function.arguments | tojson ~ "}\n</tool_call>" -}}
    {%- endfor -%}
  {%- endset -%}
  {%- set mended.messages = mended.messages + [{"role": message.role, "content": text}] -%}
{%- endfor -%}
{%- set messages = mended.messages -%}
"""
# The order to think is in the default system message, so with any other the model seldom does.
_OPEN_THE_THINKING = r"""
{%- if add_generation_prompt and reasoning_mode == "/think" -%}{{- "<think>\n" -}}{%- endif -%}
"""
# It takes these words for switches wherever they stand in the system message, and deletes them.
# `docs/thinking.md` would turn thinking on, and be read as `docsing.md`.
_SWITCH = r"""["']/(?:think|no_think|system_override)["']"""
_TESTS_A_SWITCH = re.compile(rf"{_SWITCH} in system_message")
_DELETES_A_SWITCH = re.compile(rf"""\.replace\({_SWITCH}, *["']{{2}}\)""")
# With the date before it, no start of a system message could be kept for longer than a day.
_DATE_AND_INSTRUCTIONS = re.compile(
    r'(\{\{- "Today Date: ".*?-\}\})(.*?)(?=\{%- if xml_tools)', re.S
)


def mended_template(model_file: Path) -> str:
    """Return the template to load the file with, or nothing if its own will do."""
    own = _template_in(model_file)
    if "<tool_call>" not in own or "tool_calls" in own:
        return ""
    own = _DELETES_A_SWITCH.sub("", _TESTS_A_SWITCH.sub("false", own))
    own = _DATE_AND_INSTRUCTIONS.sub(r"\2\1", own, count=1)
    return _SHOW_CALLS_AND_THINKING + own + _OPEN_THE_THINKING


def _template_in(model_file: Path) -> str:
    # The gguf library parses the whole vocabulary first, which takes longer than loading the model.
    with (
        model_file.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        entry = struct.pack("<Q", len(_KEY)) + _KEY
        if (place := data.find(entry, 0, _HEADER_BYTES)) < 0:
            return ""
        data.seek(place + len(entry))
        _, size = struct.unpack("<IQ", data.read(12))
        return data.read(size).decode()
