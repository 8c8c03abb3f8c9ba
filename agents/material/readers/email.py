"""E-mail messages."""

from collections.abc import Iterator
from email import message_from_bytes, policy
from typing import Any

from ponder.agents.material.readers.html import html_text
from ponder.agents.material.readers.marks import not_read

_HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")


def read(data: bytes) -> list[str]:
    message = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), policy=policy.default)
    if not message.keys():
        raise ValueError("It has no headers.")
    return ["\n\n".join(filter(None, _texts(message)))]


def _texts(part: Any) -> Iterator[str]:
    yield "\n".join(f"{name}: {part[name]}" for name in _HEADERS if name in part)
    kind = part.get_content_type()
    if kind == "multipart/alternative" and (body := part.get_body(("related", "html", "plain"))):
        yield from _texts(body)
    elif part.is_multipart():
        for inner in part.get_payload():
            yield from _texts(inner)
    elif kind in ("text/plain", "text/html") and not part.is_attachment():
        content = part.get_payload(decode=True)
        try:
            text = content.decode(part.get_content_charset("utf-8"), "replace")
        except LookupError:  # Mailers write names such as "unknown-8bit".
            text = content.decode(errors="replace")
        yield html_text(text) if kind == "text/html" else text.strip()
    else:
        yield not_read("attachment", part.get_filename(kind))
    if any("Boundary" in type(defect).__name__ for defect in part.defects):
        yield not_read("damaged end of the message")
