"""EPUB books, whose chapters are HTML."""

import re

from ponder.agents.errors import BadInput
from ponder.agents.material.readers import check_characters, html
from ponder.agents.material.readers.archive import Archive, resolved


def read(data: bytes) -> list[str]:
    archive = Archive(data)
    contents = archive.xml("META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    book = archive.xml(contents)
    files = {item.get("id"): resolved(contents, item.get("href")) for item in book.iter("{*}item")}
    chapters = [files[each.get("idref")] for each in book.iter("{*}itemref")]
    for locks in archive.matching("META-INF/encryption.xml"):  # It may list only fonts.
        locked = {resolved("", each.get("URI")) for each in locks.iter("{*}CipherReference")}
        if locked.intersection(chapters):
            raise BadInput("is locked by DRM.")
    check_characters(sum(archive.getinfo(each).file_size for each in chapters))
    # To a parser of HTML, <title/> is never closed.
    pages = (
        re.sub(rb"<(?!br)(\w+)([^<>]*)/>", rb"<\1\2></\1>", archive.read(each)) for each in chapters
    )
    return ["\n\n".join(html.read(page)[0] for page in pages)]
