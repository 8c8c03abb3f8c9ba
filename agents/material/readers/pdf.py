"""PDF files: the text of each page with its fields, notes and pictures, or a page as an image."""

import base64
import ctypes
import io
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2
from pypdfium2 import raw

from ponder.agents.errors import BadInput
from ponder.agents.material.readers import ENCRYPTED
from ponder.agents.material.readers.marks import aside, not_read, tick_box
from ponder.agents.material.readers.pdf_layout import Box, page_text
from ponder.agents.material.readers.pdf_lines import upright_lines
from ponder.agents.text.clean import well_formed

_SMALLEST_PICTURE = 40  # In points. Anything thinner is an icon or a rule.
_IMAGE_PIXELS = 1568  # Along the longer side.
_BUTTONS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_UNSHOWN = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
_UNREAD = {raw.FPDF_ANNOT_INK: "handwriting", raw.FPDF_ANNOT_STAMP: "stamp"}


def read(data: bytes) -> list[str]:
    with _opened(data) as pdf:
        pages = []
        for page in pdf:
            lines, turn = upright_lines(page)
            text = page_text(lines, turn, [*_annotations(pdf, page), *_pictures(page, bool(lines))])
            is_drawn = not text and any(page.get_objects())
            # PDFium gives a rare character as a pair of surrogates.
            pages.append(not_read("drawing") if is_drawn else well_formed(text))
            page.close()
        for number in range(pdf.count_attachments()):
            pages[-1] += "\n" + not_read("attachment", pdf.get_attachment(number).get_name())
        if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
            pages[0] += "\n" + not_read("XFA form")
        return pages


def page_image(data: bytes, number: int) -> str:
    """The `data:` address of a JPEG, since a scan would be several times as large as a PNG."""
    with _opened(data) as pdf:
        page = pdf[number - 1]
        image = page.render(_IMAGE_PIXELS / max(page.get_size())).to_pil()
        image.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=85)
        return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def _opened(data: bytes) -> Any:
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise BadInput(ENCRYPTED) from None
        raise
    pdf.init_forms()
    return pdf


def _pictures(page: Any, has_text: bool) -> Iterator[Box]:
    for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        bounds, holder = picture.get_bounds(), picture
        while holder := holder.container:
            bounds = holder.get_matrix().on_rect(*bounds)
        left, bottom, right, top = bounds
        if not has_text:
            yield Box(not_read("scanned page"), bounds)
            return
        if min(right - left, top - bottom) >= _SMALLEST_PICTURE:
            yield Box(not_read("picture"), bounds)


def _annotations(pdf: Any, page: Any) -> Iterator[Box]:
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, area = raw.FPDFPage_GetAnnot(page, number), raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(annotation, area)
        bounds = (area.left, area.bottom, area.right, area.top)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        is_hidden = raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN
        if kind == raw.FPDF_ANNOT_WIDGET and not is_hidden:
            yield Box(_field_value(pdf.formenv, annotation), bounds, joins_a_line=True)
        elif kind not in _UNSHOWN and not is_hidden:
            if kind == raw.FPDF_ANNOT_STRIKEOUT:
                struck = page.get_textpage().get_text_bounded(*bounds)
                yield Box(aside("struck out", struck), bounds)
            text = aside("comment", _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
            yield Box(text or (not_read(_UNREAD[kind]) if kind in _UNREAD else ""), bounds)
        raw.FPDFPage_CloseAnnot(annotation)


def _field_value(form: Any, field: Any) -> str:
    if not form:  # Some tools lose the form when they merge files, and keep its fields.
        value = _string(raw.FPDFAnnot_GetStringValue, field, b"V")
        state = _string(raw.FPDFAnnot_GetStringValue, field, b"AS")
        return tick_box(state != "Off") if state else value
    if raw.FPDFAnnot_GetFormFieldType(form, field) in _BUTTONS:
        return tick_box(raw.FPDFAnnot_IsChecked(form, field))
    if raw.FPDFAnnot_GetFormFieldFlags(form, field) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    chosen = (
        _string(raw.FPDFAnnot_GetOptionLabel, form, field, option)
        for option in range(raw.FPDFAnnot_GetOptionCount(form, field))
        if raw.FPDFAnnot_IsOptionSelected(form, field, option)
    )
    return ", ".join(chosen) or _string(raw.FPDFAnnot_GetFormFieldValue, form, field)


def _string(getter: Callable[..., int], *arguments: object) -> str:
    """PDFium is asked for a string's size, and then for the string."""
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(*arguments, buffer, size)
    return " ".join(bytes(buffer).decode("utf-16-le", "replace").rstrip("\0").split())
