"""HTML, as Markdown without links or escapes, so that a sentence reads as it does in a browser."""

import re
from collections.abc import Iterator
from typing import Any

from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

from ponder.agents.errors import BadInput
from ponder.agents.files.contents import text_of
from ponder.agents.material.readers import check_characters
from ponder.agents.material.readers.marks import (
    LEVEL,
    LOWERED,
    RAISED,
    list_marker,
    not_read,
    table,
    tick_box,
)

_UNSEEN = ("script", "style", "template", "annotation", "annotation-xml", "datalist")
_BLOCKS = (
    "title address aside details fieldset figure footer form header legend main nav summary center"
)
_EMBEDDED = {
    "img": "picture",
    "svg": "picture",
    "iframe": "frame",
    "video": "video",
    "canvas": "drawing",
}
_LIST_STYLES = {"a": "lower_alpha", "A": "upper_alpha", "i": "lower_roman", "I": "upper_roman"}
_MATHML = {
    "msup": "{}^{}",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{}",
    "mover": "{}^{}",
    "munder": "{}_{}",
    "munderover": "{}_{}^{}",
    "mfrac": "({}/{})",
    "mroot": "{}^(1/{})",
}
_MATHML_SEPARATORS = {"mtable": "; ", "mtr": ", ", "mfenced": ", ", "mmultiscripts": " "}
_WIDEST_SPAN = 1000  # As in a browser.


def read(data: bytes) -> list[str]:
    charset = EncodingDetector.find_declared_encoding(data, is_html=True)
    try:
        text = text_of(data, "")
    except BadInput as error:
        if not charset:
            raise BadInput(str(error).strip()) from None
        # A browser takes these names for Windows-1252, which has the euro and curly quotes.
        is_western = re.search("8859-1$|latin-?1|ascii", charset)
        text = data.decode("cp1252" if is_western else charset, "replace")
    return [html_text(text)]


def html_text(html: str) -> str:
    check_characters(len(html))
    converter = _Converter(
        strip=["a"], heading_style="atx", escape_asterisks=False, escape_underscores=False
    )
    return str(converter.convert_soup(BeautifulSoup(html, "lxml"))).strip()


class _Converter(MarkdownConverter):
    """Lists and tables are written here: markdownify's take quadratic time, and ignore rowspan."""

    def process_tag(self, node: Tag, parent_tags: set[str] | None = None) -> str:
        name, style = node.name, str(node.get("style", ""))
        is_hidden = node.get("hidden", "until-found") != "until-found"
        # KaTeX draws each formula a second time, beside its MathML.
        if name in _UNSEEN or is_hidden or "katex-html" in node.get_attribute_list("class"):
            return ""
        if name in _EMBEDDED:
            return _embedded(node)
        if name == "math":
            return _formula(node)
        if name in ("input", "select"):
            return f" {_control(node)} "
        if name == "table" and node.find(["table", "pre"]) and not _own(node, ["th"]):
            for part in [*_own(node, ["tr", "td"]), node]:  # It only lays the page out.
                part.name = "div"
        if name in ("ol", "ul"):
            _number_items(node)
        text: str = super().process_tag(node, parent_tags)  # type: ignore[misc]  # Not in its stubs.
        if name == "sup" and node.find("a", href=re.compile("#")) and text.strip():
            return f"[^{text.strip('[]^ ')}]"
        if name == "sup" or re.search(r"vertical-align: ?super", style):
            return RAISED + text + LEVEL
        if name == "sub":
            return LOWERED + text + LEVEL
        return f"\n\n{text.strip()}\n\n" if name in _BLOCKS.split() else text

    def convert_li(self, item: Tag, text: str, parent_tags: set[str]) -> str:
        text = text.strip().replace("\n", "\n  ")
        return f"{item.get('marker', '-')} {text}\n" if text else ""

    def convert_td(self, cell: Tag, text: str, parent_tags: set[str]) -> str:
        """The cell keeps its text for `convert_table`."""
        cell["text"] = text
        return text if "table" not in parent_tags else ""

    convert_th = convert_td

    def convert_tr(self, row: Tag, text: str, parent_tags: set[str]) -> str:
        return text

    def convert_table(self, element: Tag, text: str, parent_tags: set[str]) -> str:
        """`text` is what stands outside the cells, such as a caption."""
        return f"\n\n{text.strip()}\n\n{table(_rows(element))}\n\n"


def _own(element: Tag, names: list[str]) -> list[Tag]:
    """The parts of a table, without those of the tables within it."""
    return [each for each in element.find_all(names) if each.find_parent("table") is element]


def _rows(element: Tag) -> Iterator[list[str]]:
    """A merged cell has its text in its first place, and the others are blank."""
    cells_by_row: dict[int, list[Tag]] = {id(row): [] for row in _own(element, ["tr"])}
    for cell in _own(element, ["td", "th"]):
        if cell.has_attr("text"):
            cells_by_row.setdefault(id(cell.find_parent("tr")), []).append(cell)
    covered: dict[int, int] = {}  # For each column, the first row in which it is free again.
    group = None
    for number, cells in enumerate(cells_by_row.values()):
        row: list[str] = []
        for cell in cells:
            if (section := cell.find_parent(["thead", "tbody", "tfoot", "table"])) is not group:
                covered, group = {}, section
            while covered.get(len(row), 0) > number:
                row.append("")
            height = _number(cell, "rowspan", 1) or len(cells_by_row)
            width = min(_number(cell, "colspan", 1), _WIDEST_SPAN)
            for text in [str(cell["text"]), *[""] * (width - 1)]:
                covered[len(row)] = number + height
                row.append(text)
        if len(row) > 5 * _WIDEST_SPAN:
            raise BadInput("has a table that spans too many cells to read.")
        yield row


def _number_items(element: Tag) -> None:
    items = element.find_all("li", recursive=False)
    numbering = _LIST_STYLES.get(str(element.get("type")), "decimal")
    style = numbering if element.name == "ol" else "bullet"
    step = -1 if element.has_attr("reversed") else 1
    number = _number(element, "start", 1 if step > 0 else len(items))
    for item in items:
        number = _number(item, "value", number)
        item["marker"] = list_marker(style, number)
        number += step


def _number(element: Tag, name: str, default: int) -> int:
    digits = re.match(r"\s*-?\d{1,9}", str(element.get(name)))
    return int(digits[0]) if digits else default


def _embedded(element: Tag) -> str:
    is_icon = element.name == "svg" and not element.find("text")
    if is_icon or element.get("alt") == "" or _number(element, "width", 99) < 33:
        return ""
    return not_read(_EMBEDDED[element.name], str(element.get("alt", "")))


def _control(element: Tag) -> str:
    if element.name == "select":
        chosen = element.select("option[selected]") or element.select("option", limit=1)
        return ", ".join(option.get_text() for option in chosen)
    if element.get("type") in ("checkbox", "radio"):
        return tick_box(element.has_attr("checked"))
    return "" if element.get("type") in ("hidden", "password") else str(element.get("value", ""))


def _formula(element: Any) -> str:
    parts = [
        _formula(each) for each in element.find_all(recursive=False) if each.name not in _UNSEEN
    ]
    form = _MATHML.get(element.name, "")
    if form and form.count("{}") == len(parts):
        return form.format(
            *(each if re.fullmatch(r"\d+|.|\([^()]*\)", each) else f"({each})" for each in parts)
        )
    text = _MATHML_SEPARATORS.get(element.name, "").join(parts) or element.get_text().strip()
    return {"msqrt": f"√({text})", "mfenced": f"({text})"}.get(element.name, text)
