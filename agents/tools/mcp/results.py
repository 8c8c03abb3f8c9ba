"""Turns the result of an MCP call into the text and the images that a model is given."""

import base64
import json
from typing import Any

import filetype

from ponder.agents import limits
from ponder.agents.errors import Failure
from ponder.agents.files.contents import image_address
from ponder.agents.tools.tool import ResultWithImages


def read_result(result: Any) -> ResultWithImages:
    """Raises `Failure` if the server marked the result as an error."""
    images: list[str] = []
    texts = [_read_block(block, images) for block in result.content]
    data = result.structured_content
    if data is not None and not _is_repeated(data, result.content):
        texts.append(json.dumps(data, ensure_ascii=False))
    text = "\n".join(filter(None, texts))
    if result.is_error:
        raise Failure(text or "The tool failed, and gave no reason.")
    return ResultWithImages(text or "The tool gave an empty result.", images=tuple(images))


def _read_block(block: Any, images: list[str]) -> str:
    """The block's text, or a line that stands for it. An image is also added to `images`."""
    match block.type:
        case "text":
            return str(block.text)
        case "resource_link":
            facts = filter(None, [block.title or block.name, block.mime_type, block.description])
            return f"Link to {block.uri} ({'; '.join(facts)})"
        case "resource" if hasattr(block.resource, "text"):
            return f"Contents of {block.resource.uri}:\n{block.resource.text}"
        case "resource":
            contents = _read_binary(block.resource.blob, block.resource.mime_type, images)
            return f"Contents of {block.resource.uri}:\n{contents}"
    return _read_binary(block.data, block.mime_type, images)


def _read_binary(encoded: str, stated_type: str | None, images: list[str]) -> str:
    try:
        data = base64.b64decode(encoded)
    except ValueError:
        return "(Left out: data that is not valid base64.)"
    # Providers refuse an image that is not of its stated type, so the bytes decide.
    found_type = filetype.guess_mime(data) if data else None
    label = f"{found_type or stated_type or 'binary data'}, {len(data):,} bytes"
    if image := image_address(data):
        if len(data) > limits.IMAGE_BYTES:
            return f"(Left out: {label}. The limit is {limits.IMAGE_BYTES // limits.MB} MB.)"
        images.append(image)
        return f"(An image: {label}.)"
    text = data.decode(errors="replace")
    is_text = "\0" not in text and "\N{REPLACEMENT CHARACTER}" not in text
    return text if is_text else f"(Left out: {label}. Only text and images can be read.)"


def _is_repeated(data: Any, blocks: list[Any]) -> bool:
    """Whether the content blocks hold the structured result already.

    The specification asks servers to repeat it as JSON. Many instead wrap what the blocks say in
    an object of one key, such as `{"result": "text"}` or `{"content": [the blocks]}`.
    """
    said = [_forms_of(block) for block in blocks]
    values = [data, *data.values()] if isinstance(data, dict) and len(data) == 1 else [data]
    for value in values:
        if any(value in forms for forms in said):
            return True
        is_a_block_each = isinstance(value, list) and len(value) == len(said) > 0
        if is_a_block_each and all(item in forms for item, forms in zip(value, said, strict=True)):
            return True
    return False


def _forms_of(block: Any) -> list[Any]:
    """The JSON values that say the same as this block."""
    forms = [block.model_dump(mode="json", by_alias=True, exclude_none=e) for e in (True, False)]
    if block.type != "text":
        return forms
    try:
        return [*forms, block.text, json.loads(block.text)]
    except (ValueError, RecursionError):
        return [*forms, block.text]
