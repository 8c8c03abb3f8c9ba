"""The zip archives of XML in which Office, OpenDocument and EPUB files are kept.

anydoc passes over some of what they show, so readers first write that into the XML as plain text.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Container, Iterator
from typing import TypeAlias
from urllib.parse import unquote

from lxml import etree

from ponder.agents.material.readers.marks import LEVEL, LOWERED, RAISED

Element: TypeAlias = etree._Element


class Archive(zipfile.ZipFile):
    def __init__(self, data: bytes) -> None:
        super().__init__(io.BytesIO(data))
        self._parsed: dict[str, Element] = {}

    def xml(self, name: str) -> Element:
        """Changes to it are kept for `edited`."""
        if name not in self._parsed:
            self._parsed[name] = etree.fromstring(self.read(name))
        return self._parsed[name]

    def matching(self, pattern: str) -> Iterator[Element]:
        return (self.xml(name) for name in self.namelist() if re.fullmatch(pattern, name))

    def related(self, name: str, kind: str) -> dict[str, str]:
        """The parts of a kind to which a part of an Office file refers, by their ids."""
        folder, file = posixpath.split(name)
        if (links := f"{folder}/_rels/{file}.rels") not in self.NameToInfo:
            return {}
        found = (link for link in self.xml(links) if link.get("Type", "").endswith(kind))
        return {link.get("Id"): resolved(name, link.get("Target")) for link in found}

    def edited(self) -> bytes:
        with zipfile.ZipFile(data := io.BytesIO(), "w") as copy:
            for name in self.NameToInfo:
                root = self._parsed.get(name)
                copy.writestr(name, self.read(name) if root is None else etree.tostring(root))
        return data.getvalue()


def resolved(name: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), unquote(link))).lstrip("/")


def attribute(element: Element | None, name: str, default: str = "") -> str:
    """In whichever namespace, as each of these formats has several versions."""
    items = () if element is None else element.items()
    return next((value for key, value in items if key.rpartition("}")[2] == name), default)


def add(parent: Element, path: str, text: str, namespace: str | None = None) -> Element:
    """Append nested elements, such as "p/r/t", with the text in the last. Returns the first."""
    namespace, inner = namespace or etree.QName(parent).namespace, parent
    for tag in path.split("/"):
        inner = etree.SubElement(inner, etree.QName(namespace, tag))
    inner.text = text
    inner.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    return parent[-1]


def office_text(element: Element) -> str:
    paragraphs = list(element.iter("{*}p")) or [element]
    return " ".join(
        "".join(each.text or " " for each in paragraph.iterfind(".//{*}t"))
        for paragraph in paragraphs
    )


def mark_shifted_runs(root: Element, raised_styles: Container[str] = ()) -> None:
    """Word and Excel name the shift, and PowerPoint gives it as a number."""
    for look in root.iter("{*}rPr"):
        shift = look.get("baseline") or attribute(look.find("{*}vertAlign"), "val")
        if not shift and attribute(look.find("{*}rStyle"), "val") in raised_styles:
            shift = "superscript"
        if not shift and re.fullmatch(r"[4-9]|\d\d", attribute(look.find("{*}position"), "val")):
            shift = "superscript"  # Raised by hand, by that many half points.
        if shift not in ("", "0", "0%", "baseline"):
            for text in look.itersiblings("{*}t"):
                start = LOWERED if shift.startswith(("sub", "-")) else RAISED
                text.text = f"{start}{text.text or ''}{LEVEL}"
