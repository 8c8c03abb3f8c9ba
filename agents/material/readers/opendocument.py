"""OpenDocument texts, presentations and spreadsheets."""

from ponder.agents.errors import BadInput
from ponder.agents.material.readers import ENCRYPTED
from ponder.agents.material.readers.archive import Archive, Element, add, attribute
from ponder.agents.material.readers.blocks import document_text, parse
from ponder.agents.material.readers.excel import displayed_sheets
from ponder.agents.material.readers.marks import LEVEL, LOWERED, NEW_PAGE, RAISED, aside, not_read
from ponder.agents.material.readers.powerpoint import slides_of

_TEXT = "urn:oasis:names:tc:opendocument:xmlns:text:1.0"


def read(data: bytes) -> list[str]:
    archive = Archive(data)
    manifests = archive.matching("META-INF/manifest.xml")
    if any(each.findall(".//{*}encryption-data") for each in manifests):
        raise BadInput(ENCRYPTED)
    content, styles = archive.xml("content.xml"), list(archive.matching(r"(content|styles)\.xml"))
    _mark_shifted_spans(content, styles)
    for note in content.findall(".//{*}annotation"):
        _write_comment(note)
    if content.find("{*}body/{*}spreadsheet") is not None:
        sheets = content.iter("{*}table")
        asides = {attribute(each, "name"): _drop_hidden_rows(each) for each in sheets}
        return displayed_sheets(data, parse(archive.edited(), "ods"), asides)
    if slides := content.findall("{*}body/{*}presentation/{*}page"):
        for slide in slides:
            slide.insert(0, frame := add(slide, "frame/text-box", ""))
            add(frame[0], "p", NEW_PAGE, _TEXT)
        return slides_of(archive, "odp")
    headers, footers = (
        dict.fromkeys(
            aside(kind, _text(each)) for root in styles for each in root.iter("{*}" + kind)
        )
        for kind in ("header", "footer")
    )
    body = document_text(parse(archive.edited(), "odt"))
    return ["\n\n".join(filter(None, [*headers, body, *footers]))]


def _mark_shifted_spans(content: Element, styles: list[Element]) -> None:
    shifts = {
        attribute(style, "name"): attribute(style.find("{*}text-properties"), "text-position")
        for root in styles
        for style in root.iter("{*}style")
    }
    for span in content.iter("{*}span"):
        shift = shifts.get(attribute(span, "style-name"))
        if shift and not shift.startswith("0") and span.text:
            span.text = (LOWERED if shift.startswith(("sub", "-")) else RAISED) + span.text + LEVEL


def _write_comment(note: Element) -> None:
    """In a cell or on a slide it must become a paragraph, and within a paragraph a span."""
    text, parent = " " + aside("comment", _text(note)), note.getparent()
    note.clear(keep_tail=True)
    if parent.tag.startswith(f"{{{_TEXT}}}"):
        note.tag, note.text = f"{{{_TEXT}}}span", text
    else:
        holder = add(parent, "frame/text-box", "")[0] if parent.tag.endswith("}page") else parent
        add(holder, "p", text, _TEXT)


def _drop_hidden_rows(sheet: Element) -> list[str]:
    rows = sheet.iter("{*}table-row")
    hidden = [row for row in rows if attribute(row, "visibility") in ("collapse", "filter")]
    for row in hidden:
        row.clear()
    return [not_read("hidden rows")] if hidden else []


def _text(element: Element) -> str:
    return " ".join("".join(paragraph.itertext()) for paragraph in element.iter("{*}p"))
