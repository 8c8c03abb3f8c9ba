"""A conversation of Claude's data export: a list of `chat_messages`."""

import re
from collections.abc import Mapping
from typing import Any

from ponder.agents.errors import BadInput
from ponder.agents.formats.imports.content_parts import add_part
from ponder.agents.formats.imports.conversation import Conversation, ImportedMessage, chained
from ponder.agents.formats.imports.fields import as_table, as_tables, as_text, as_time
from ponder.agents.runtime.attachments import Attachment

_NO_PARENT = "00000000-0000-4000-8000-000000000000"
_CODE_OR_TAGGED = re.compile(  # A reply that was cut off lacks the closing tag.
    r"""^```.*?(?:^```|\Z) | `[^`\n]*`
    | <ant(?P<tag>Thinking|Artifact)(?P<attributes>(?:\s+\w+="[^"]*")*)\s*>
      (?P<content>.*?) (?:</ant(?P=tag)>|\Z)""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')
_LANGUAGES = {
    "text/markdown": "markdown",
    "text/html": "html",
    "image/svg+xml": "svg",
    "application/vnd.ant.react": "jsx",
}


def from_claude(data: dict[str, Any]) -> Conversation:
    if not isinstance(data["chat_messages"], list):
        raise BadInput('has "chat_messages" that are not a list.')
    tables = as_tables(data["chat_messages"])
    # Older exports name no parents. There, each message follows the one before it.
    messages = chained([_message(table, as_text(data.get("model"))) for table in tables])
    pairs = list(zip(tables, messages, strict=True))
    by_id = {id: message for table, message in pairs if (id := as_text(table.get("uuid")))}
    for table, message in pairs:
        parent = as_text(table.get("parent_message_uuid"))
        message.parent = None if parent == _NO_PARENT else by_id.get(parent, message.parent)
    id = as_text(data.get("uuid"))
    return Conversation(
        messages,
        title=as_text(data.get("name")),
        created=as_time(data.get("created_at")),
        updated=as_time(data.get("updated_at")),
        shown=by_id.get(as_text(data.get("current_leaf_message_uuid"))),
        source_id=id and f"claude {id}",
    )


def _message(data: dict[str, Any], model: str) -> ImportedMessage:
    message = ImportedMessage(
        "user" if data.get("sender") in ("human", "user") else "assistant",
        time=as_time(data.get("created_at")),
        model=model,
        speaker="Claude",
    )
    for block in as_tables(data.get("content")):
        _add_block(message, block)
    if message.is_blank:  # `text` repeats the blocks, and is all that the oldest exports have.
        _add_block(message, {"type": "text", "text": as_text(data.get("text"))})
    for file in as_tables(data.get("attachments")):
        if text := as_text(file.get("extracted_content")):
            name = as_text(file.get("file_name")) or "pasted text"
            message.attachments.append(Attachment(name=name, text=text))
    attached = {file.name for file in message.attachments}
    for file in as_tables(data.get("files")):
        if (name := as_text(file.get("file_name")) or "file") not in attached:
            message.add_missing_file(name)
    return message


def _add_block(message: ImportedMessage, block: dict[str, Any]) -> None:
    """A block of an unknown type, such as `token_budget`, is one that Claude does not show."""
    match block:
        case {"name": "artifacts", "input": {"content": str(content)} as artifact}:
            _add_artifact(message, artifact, content)
        case {"type": "text", "text": str(text)} if message.role == "assistant":
            _add_tagged_text(message, text)
        case {"name": "create_file", "input": {"path": str(path), "file_text": str(content)}} | {
            "name": "Write",
            "input": {"file_path": str(path), "content": str(content)},
        }:
            name = path.rpartition("/")[2]
            message.add_document(name, name.partition(".")[2], content)
        case _:
            add_part(message, block)
    for citation in as_tables(block.get("citations")):
        if url := as_text(as_table(citation.get("details")).get("url")):
            message.cited_urls.append(url)


def _add_tagged_text(message: ImportedMessage, text: str) -> None:
    """Claude once wrote its thinking and its artifacts into the text, and hid the tags."""
    end = 0
    for tagged in (each for each in _CODE_OR_TAGGED.finditer(text) if each["tag"]):
        message.texts.append(text[end : tagged.start()].strip("\n"))
        if tagged["tag"] == "Thinking":
            message.thoughts.append(tagged["content"].strip())
        else:
            attributes = dict(_ATTRIBUTE.findall(tagged["attributes"]))
            _add_artifact(message, attributes, tagged["content"].removeprefix("\n"))
        end = tagged.end()
    message.texts.append(text[end:].lstrip("\n") if end else text)


def _add_artifact(message: ImportedMessage, artifact: Mapping[str, Any], content: str) -> None:
    language = as_text(artifact.get("language"))
    language = language or _LANGUAGES.get(as_text(artifact.get("type")), "")
    message.add_document(as_text(artifact.get("title")), language, content)
