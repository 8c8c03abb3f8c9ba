"""PowerPoint decks."""

from anydoc import Format

from ponder.agents.material.readers.archive import (
    Archive,
    Element,
    add,
    mark_shifted_runs,
    office_text,
)
from ponder.agents.material.readers.blocks import document_text, parse
from ponder.agents.material.readers.marks import NEW_PAGE, aside

_DRAWING = "http://schemas.openxmlformats.org/drawingml/2006/main"


def read(data: bytes) -> list[str]:
    archive = Archive(data)
    for name in archive.related("ppt/presentation.xml", "/slide").values():
        slide = archive.xml(name)
        mark_shifted_runs(slide)
        shapes = slide.find(".//{*}spTree")
        label = "[hidden slide]" if slide.get("show") in ("0", "false") else ""
        shapes.insert(0, _add_text_box(shapes, NEW_PAGE + label))
        for part in archive.related(name, "/comments").values():
            for comment in archive.xml(part):
                text = comment.findtext("{*}text") or office_text(comment)
                _add_text_box(shapes, aside("comment", text))
    for chart in archive.matching(r"ppt/charts/chart\w*\.xml"):
        for values in chart.iter("{*}xVal", "{*}yVal"):  # anydoc knows no scatter chart.
            values.tag = values.tag.replace("xVal", "cat").replace("yVal", "val")
    return slides_of(archive, "pptx")


def slides_of(archive: Archive, kind: Format) -> list[str]:
    """anydoc runs slides together, so each must have been made to start with `NEW_PAGE`."""
    return document_text(parse(archive.edited(), kind), "Notes: ").split(NEW_PAGE)[1:]


def _add_text_box(shapes: Element, text: str) -> Element:
    box = add(shapes, "sp/txBody", "")
    add(box[0], "p/r/t", text, _DRAWING)
    return box
