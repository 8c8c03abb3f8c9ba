"""A conversation of ChatGPT's data export: a `mapping` of nodes, each naming its parent."""

import json
import re
from contextlib import suppress
from typing import Any

from ponder.agents.errors import BadInput
from ponder.agents.files.json_text import well_formed_value
from ponder.agents.formats.imports.conversation import Conversation, ImportedMessage
from ponder.agents.formats.imports.fields import as_table, as_tables, as_text, as_time

_NOT_SHOWN = ("user_editable_context", "model_editable_context", "reasoning_recap")
# ChatGPT draws a citation or a card in the place of these private characters.
_MARKER = re.compile("( ?)(\ue200[^\ue200\ue201]*\ue201|【\\d+(?::\\d+)?†[^【】]*】)")
_STRAY_MARK = re.compile("[\ue200-\ue206]")
_ANY_MARK = re.compile("[\ue200-\ue206【]")
_ENTITY_NAME = re.compile('\ue200entity\ue202\\["[^"]*", ?"([^"]*)"')


def from_chatgpt(data: dict[str, Any]) -> Conversation:
    if not isinstance(data["mapping"], dict):
        raise BadInput('has a "mapping" that is not a table of messages.')
    nodes = {id: as_table(node) for id, node in data["mapping"].items()}
    messages = {id: _message(as_table(node.get("message"))) for id, node in nodes.items()}
    # Newer exports have no `children`, and in older ones a node may lack its `parent`.
    listed_by = {
        as_text(child): id
        for id, node in nodes.items()
        if isinstance(node.get("children"), list)
        for child in node["children"]
    }
    usual_model = as_text(data.get("default_model_slug"))
    for id, node in nodes.items():
        messages[id].parent = messages.get(as_text(node.get("parent")) or listed_by.get(id))
        if not messages[id].model and usual_model != "auto":  # That leaves the choice to ChatGPT.
            messages[id].model = usual_model
    id = as_text(data.get("conversation_id") or data.get("id"))
    return Conversation(
        list(messages.values()),
        title=as_text(data.get("title")),
        created=as_time(data.get("create_time")),
        updated=as_time(data.get("update_time")),
        shown=messages.get(as_text(data.get("current_node"))),
        source_id=id and f"chatgpt {id}",
    )


def _message(data: dict[str, Any]) -> ImportedMessage:
    role = as_text(as_table(data.get("author")).get("role"))
    content, metadata = as_table(data.get("content")), as_table(data.get("metadata"))
    message = ImportedMessage(
        "user" if role == "user" else "system" if role == "system" else "assistant",
        time=as_time(data.get("create_time")),
        model=as_text(metadata.get("model_slug")),
        speaker="ChatGPT",
    )
    is_hidden = metadata.get("is_visually_hidden_from_conversation")
    if is_hidden or content.get("content_type") in _NOT_SHOWN:
        return message
    text, recipient = _text_of(content), as_text(data.get("recipient"))
    message.thoughts = [as_text(each.get("content")) for each in as_tables(content.get("thoughts"))]
    if role == "user":
        message.texts.append(text)
    elif role == "tool":
        if text.strip():
            message.add_tool_result(text)
    elif recipient not in ("", "all"):
        _add_call(message, recipient, text)
    elif metadata.get("is_thinking_preamble_message"):
        message.thoughts.append(text)
    else:
        message.texts.append(_with_links(text, metadata))
    for name in _file_names(content, metadata):
        message.add_missing_file(name)
    return message


def _text_of(content: dict[str, Any]) -> str:
    """A part is a text, or a table that may hold one, as the transcript of a recording does."""
    parts = content["parts"] if isinstance(content.get("parts"), list) else [content]
    texts = (as_text(part) or as_text(as_table(part).get("text")) for part in parts)
    return "\n\n".join(filter(None, texts))


def _file_names(content: dict[str, Any], metadata: dict[str, Any]) -> list[str]:
    names = [as_text(file.get("name")) or "file" for file in as_tables(metadata.get("attachments"))]
    parts = as_tables(content.get("parts"))
    return names or ["image" for part in parts if part.get("content_type") == "image_asset_pointer"]


def _add_call(message: ImportedMessage, tool: str, arguments: str) -> None:
    if tool == "canmore.create_textdoc":  # A canvas.
        with suppress(ValueError, RecursionError):
            match well_formed_value(json.loads(arguments)):
                case {"name": str(name), "type": str(type), "content": str(content)}:
                    message.add_document(name, type.partition("/")[2] or "markdown", content)
                    return
    message.add_tool_call(tool, arguments)


def _with_links(text: str, metadata: dict[str, Any]) -> str:
    if not _ANY_MARK.search(text):
        return text
    references = as_tables(metadata.get("content_references"))
    links = {as_text(each.get("matched_text")): _link(each) for each in references}

    def replacement(found: re.Match[str]) -> str:
        space, marker = found.groups()
        entity = _ENTITY_NAME.match(marker)
        shown = entity[1] if entity else links.get(marker)
        return space + shown if shown else ""

    return _STRAY_MARK.sub("", _MARKER.sub(replacement, text))


def _link(reference: dict[str, Any]) -> str:
    """`alt` is the Markdown that ChatGPT itself copies, but it is not always there."""
    pages = [reference, *as_tables(reference.get("items"))]
    urls = [url for page in pages if (url := as_text(page.get("url")))]
    return as_text(reference.get("alt")) or " ".join(f"(<{url}>)" for url in urls)
