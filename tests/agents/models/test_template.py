import struct

import jinja2
import pytest

from ponder.agents.models.local.template import mended_template

# It has the faults of SmolLM3's: earlier calls are not shown, and thinking is left to the model.
FAULTY = """\
{%- if enable_thinking -%}{%- set reasoning_mode = "/think" -%}{%- endif -%}
{%- if tools -%}Call within <tool_call>.{%- endif -%}
{%- for message in messages -%}[{{ message.role }}]{{ message.content }}{%- endfor -%}
{%- if add_generation_prompt -%}[assistant]{%- endif -%}"""
WITH_SWITCHES = """\
{%- set system_message = messages[0].content -%}
{%- set reasoning_mode = "/think" if enable_thinking or "/think" in system_message else "" -%}
{%- if "/no_think" in system_message -%}{%- set reasoning_mode = "" -%}{%- endif -%}
<tool_call>{%- if not "/system_override" in system_message -%}[usual]{%- endif -%}
{{- system_message.replace("/think", "").replace("/no_think", "") -}}"""


@pytest.fixture
def mend(tmp_path):
    def mend(template):
        key, text = b"tokenizer.chat_template", template.encode()
        entry = struct.pack("<Q", len(key)) + key + struct.pack("<IQ", 8, len(text)) + text
        (tmp_path / "model.gguf").write_bytes(b"GGUF" + entry)
        return mended_template(tmp_path / "model.gguf")

    return mend


@pytest.mark.parametrize(("thinks", "ending"), [(True, "<think>\n"), (False, "")])
def test_thinking_is_opened_for_the_model(mend, thinks, ending):
    messages = [{"role": "user", "content": "Hi"}]
    prompt = jinja2.Template(mend(FAULTY)).render(
        messages=messages, enable_thinking=thinks, add_generation_prompt=True
    )
    assert prompt == f"[user]Hi[assistant]{ending}"


def test_an_earlier_call_is_shown_with_its_thinking(mend):
    call = {"function": {"name": "double", "arguments": {"n": 2}}}
    prompt = jinja2.Template(mend(FAULTY)).render(
        messages=[{"role": "assistant", "reasoning_content": "Hm", "tool_calls": [call]}]
    )
    written = '{"name": "double", "arguments": {"n": 2}}'
    assert prompt == f"[assistant]<think>\nHm\n</think>\n<tool_call>\n{written}\n</tool_call>"


def test_the_date_follows_the_instructions_so_that_their_reading_can_be_kept(mend):
    dated = '{{- "Today Date: " ~ today -}}{{ told }}{%- if xml_tools -%}<tool_call>{%- endif -%}'
    prompt = jinja2.Template(mend(dated)).render(messages=[], today="Monday", told="Be brief. ")
    assert prompt == "Be brief. Today Date: Monday"


def test_a_sound_template_is_left_alone(mend):
    assert mend("{{ messages[0].tool_calls }} <tool_call> <think>") == ""


@pytest.mark.parametrize("said", ["Read docs/thinking.md", "See /no_think and /system_override"])
@pytest.mark.parametrize("thinks", [True, False])
def test_words_in_the_system_message_are_no_switches(mend, said, thinks):
    prompt = jinja2.Template(mend(WITH_SWITCHES)).render(
        messages=[{"role": "system", "content": said}],
        enable_thinking=thinks,
        add_generation_prompt=True,
    )
    assert prompt == f"<tool_call>[usual]{said}" + "<think>\n" * thinks
