"""Word documents."""

from ponder.agents.material.readers.archive import (
    Archive,
    Element,
    add,
    attribute,
    mark_shifted_runs,
    office_text,
)
from ponder.agents.material.readers.blocks import document_text, parse
from ponder.agents.material.readers.marks import aside, not_read, tick_box

# These fonts draw their own signs in the places of other characters.
_SYMBOLS = {
    "Symbol": dict(zip("abdglmpsDSW£³±´°¹»®", "αβδγλμπσΔΣΩ≤≥±×°≠≈→", strict=True)),
    "Wingdings": dict(zip("oq¨xýþûüà", "☐☐☐☒☒☒✗✓→", strict=True)),
    "Wingdings 2": dict(zip("£RSTOP", "☐☒☒☒✗✓", strict=True)),
}


def read(data: bytes) -> list[str]:
    archive = Archive(data)
    comments = {
        attribute(comment, "id"): aside(f"comment by {attribute(comment, 'author')}", text)
        for root in archive.matching(r"word/comments\.xml")
        for comment in root.iter("{*}comment")
        if (text := office_text(comment))
    }
    raised_styles = {
        attribute(style, "styleId")
        for root in archive.matching(r"word/styles\.xml")
        for style in root.iter("{*}style")
        if attribute(style.find("{*}rPr/{*}vertAlign"), "val") == "superscript"
    }
    for root in archive.matching(r"word/(document|footnotes|endnotes|header|footer)\d*\.xml"):
        mark_shifted_runs(root, raised_styles)
        _spell_out(root, comments)
    headers, footers = (
        dict.fromkeys(
            aside(kind, office_text(each)) for each in archive.matching(rf"word/{kind}\d*\.xml")
        )
        for kind in ("header", "footer")
    )
    body = document_text(parse(archive.edited(), "docx"))
    return ["\n\n".join(filter(None, [*headers, body, *footers]))]


def _spell_out(root: Element, comments: dict[str, str]) -> None:
    for hidden in root.findall(".//{*}r/{*}rPr/{*}vanish"):
        for text in hidden.getparent().itersiblings("{*}t") if _is_on(hidden) else ():
            text.text = not_read("hidden text")
    for symbol in root.findall(".//{*}r/{*}sym"):
        code = chr(int(attribute(symbol, "char", "0"), 16) % 256)
        sign = _SYMBOLS.get(attribute(symbol, "font"), {}).get(code, not_read("symbol"))
        symbol.addnext(add(symbol.getparent(), "t", sign))
    for box in root.findall(".//{*}sdt/{*}sdtPr/{*}checkbox"):  # Its sign may be in any font.
        for text in box.getparent().getparent().findall("{*}sdtContent//{*}t")[:1]:
            text.text = tick_box(any(map(_is_on, box.findall("{*}checked"))))
    for hyphen in root.findall(".//{*}r/{*}noBreakHyphen"):
        hyphen.getparent().replace(hyphen, add(hyphen.getparent(), "t", "-"))
    for reference in root.findall(".//{*}r/{*}commentReference"):
        add(reference.getparent(), "t", " " + comments.get(attribute(reference, "id"), ""))
    for field in root.findall(".//{*}r/{*}fldChar/{*}ffData"):
        run = field.getparent().getparent()
        run.addprevious(add(run, "r/t", _field_value(field)))


def _field_value(field: Element) -> str:
    """Of a tick box or a list in the older kind of form, which has no text to show for it."""
    if (box := field.find("{*}checkBox")) is not None:
        states = [*box.findall("{*}checked"), *box.findall("{*}default")]
        return tick_box(bool(states) and _is_on(states[0]))
    entries = field.findall("{*}ddList/{*}listEntry")
    chosen = int(attribute(field.find("{*}ddList/{*}result"), "val", "0"))
    return attribute(entries[chosen], "val") if chosen < len(entries) else ""


def _is_on(setting: Element) -> bool:
    return attribute(setting, "val") not in ("0", "false", "off")
