"""A document reads as it looks, and what cannot be read is named."""

import io
import json
from email.message import EmailMessage

import pytest
import xlsxwriter
from PIL import Image
from pptx.chart.data import XyChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.oxml import parse_xml

from ponder.agents import limits
from ponder.agents.citations.quotes import check_quote
from ponder.agents.errors import BadInput
from ponder.agents.material.converter import Converter
from ponder.agents.material.loading import load_bytes
from ponder.agents.material.readers import excel as excel_reader
from ponder.agents.material.readers import read_as
from ponder.agents.material.readers.marks import not_read_notices
from tests.support.documents import PICTURE, epub, excel, opendocument, pdf, slides, word
from tests.support.paths import ROOT

DOCUMENTS = ROOT / "tests/data/documents"


def drawn(*pieces, turn="1 0 0 1 0 0"):
    """A PDF's page with each text at its x and y, and at any size."""
    shown = (f"BT /F {[*size, 12][0]} Tf {x} {y} Td ({text}) Tj ET" for text, x, y, *size in pieces)
    return f"{turn} cm {' '.join(shown)}".encode()


def png():
    Image.new("RGB", (9, 9)).save(file := io.BytesIO(), "PNG")
    return file


def run(text, look=""):
    return f"<r><rPr>{look}</rPr><t xml:space='preserve'>{text}</t></r>"


def old_tick_box(state):
    begin = (
        f"<fldChar w:fldCharType='begin'><ffData><checkBox>{state}</checkBox></ffData></fldChar>"
    )
    return f"<r>{begin}</r><r><fldChar w:fldCharType='end'/></r>"


def workbook():
    with xlsxwriter.Workbook(data := io.BytesIO(), {"in_memory": True}) as book:
        book.add_worksheet("Old").hide()
        sheet = book.add_worksheet("Now")
        sheet.activate()
        sheet.write_rich_string("A1", "10", book.add_format({"font_script": 1}), "6")
        sheet.write("A2", "filtered")
        sheet.set_row(1, options={"hidden": True})
        sheet.write_comment("C9", "Ask Jo")
        sheet.insert_image("E1", "a.png", {"image_data": png()})
    return data.getvalue()


def fill_slide(slide):
    points = XyChartData()
    points.add_series("Rain").add_data_point(3, 41)
    slide.shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, 0, 0, 9, 9, points)
    schemas = "http://schemas.openxmlformats.org"
    box = f"""<c:AlternateContent xmlns:c="{schemas}/markup-compatibility/2006"
        xmlns="{schemas}/drawingml/2006/main" xmlns:p="{schemas}/presentationml/2006/main"
        xmlns:a14="http://schemas.microsoft.com/office/drawing/2010/main"
        xmlns:m="{schemas}/officeDocument/2006/math"><c:Choice Requires="a14"><p:sp><p:txBody><p>
        <r><t>Area in m</t></r><r><rPr baseline="30000"/><t>2</t></r><r><t> is </t></r>
        <a14:m><m:oMath><m:r><m:t>ab</m:t></m:r></m:oMath></a14:m>
        </p></p:txBody></p:sp></c:Choice></c:AlternateContent>"""
    slide.shapes.element.append(parse_xml(box))


def mail():
    message, forwarded = EmailMessage(), EmailMessage()
    message["Subject"], forwarded["From"] = "Fähre", "jo@example.org"
    message.set_content("See the HTML.")
    message.add_alternative("<p>Um 9<sup>30</sup> für alle", "html", charset="latin-1")
    message.add_attachment(b"%PDF", "application", "pdf", filename="plan.pdf")
    forwarded.set_content("Agreed.")
    message.add_attachment(forwarded)
    return message.as_bytes()


RAISED = "<vertAlign w:val='superscript'/>"
ROWS = [("North", 50, 300), ("100", 150, 300), ("3", 250, 300), ("100", 50, 285), ("7", 250, 285)]
ERROR = {"output_type": "error", "traceback": ["\x1b[31mKeyError\x1b[0m: 'a'"]}
MADE = {
    "landscape.pdf": pdf(drawn(*ROWS, turn="0 1 -1 0 500 0"), page_keys="/Rotate 90"),
    "turned.pdf": pdf(drawn(*ROWS), page_keys="/Rotate 90"),
    "sideways.pdf": pdf(drawn(*ROWS, turn="0 -1 1 0 0 700")),
    "headings-left.pdf": pdf(
        drawn(
            *[("Entry", 50, 700), ("In", 150, 700), ("Out", 250, 700)],
            *[("Fee", 50, 685), ("5", 320, 685), ("Gift", 50, 670), ("9", 220, 670)],
        )
    ),
    "cropped.pdf": pdf(
        drawn(("Kept", 50, 700), ("cut", 400, 700), ("too", 50, 685)),
        page_keys="/CropBox[0 0 300 792]",
    ),
    "power.pdf": pdf(drawn(("It has 2", 50, 700), ("8", 91, 705, 8), ("8 are spare.", 50, 685))),
    "scan.pdf": pdf(PICTURE, PICTURE),
    "heads.pdf": pdf(
        "Annual report\nThe roof was mended before\nPage 1 of 2",
        "Annual report\nthe first frost came.\nPage 2 of 2",
    ),
    "shifts.docx": word(
        f"<p>{run('Holds 10')}{run('-', RAISED)}{run('12', RAISED)}{run(' a_b [c]')}"
        f"{run('old', '<strike/>')}{run('secret', '<vanish/>')}</p>"
    ),
    "old-form.docx": word(
        f"<p>{old_tick_box('<checked/>')}{run('Nuts ')}{old_tick_box('')}{run('Eggs 5 ')}"
        f"<r><sym w:font='Symbol' w:char='F06D'/></r>{run('g')}</p>"
    ),
    "hidden.xlsx": workbook(),
    "equation.pptx": slides("Plot", edit=fill_slide),
    "maths.html": b"<math><msup><mn>10</mn><mn>2</mn></msup><mo>+</mo><mfrac><mn>1</mn><mn>2</mn>"
    b"</mfrac></math><p hidden=until-found>Folded <img alt='A map'><input type=checkbox checked>",
    "lists.html": b"<ol start=4 type=I><li>a<ul><li>b</ul><li value=9>c</ol>",
    "spans.html": b"<table><tr><th rowspan=2>a<th colspan=2>b<tr><th>c<th>d"
    b"<tr><td>1<td rowspan=2>2<td>3<tr><td>4<td>5</table>",
    "japanese.html": '<meta charset="shift_jis"><p>図書館'.encode("shift_jis"),
    "western.csv": "café;€5".encode("cp1252"),
    "asides.rtf": rb"{\rtf1{\header Draft}10{\super 6}{\*\annotation Sure?}\par}",
    "mixed.eml": mail(),
    "error.ipynb": json.dumps(
        {"cells": [{"cell_type": "code", "source": ["d", "['a']"], "outputs": [ERROR]}]}
    ).encode(),
    "power.odt": opendocument(
        "text",
        "<text:p>10<text:span text:style-name='up'>6</text:span>"
        "<office:annotation><text:p>Sure?</text:p></office:annotation> cells</text:p>",
        "<style:style style:name='up'><style:text-properties style:text-position='super 58%'/>"
        "</style:style>",
    ),
    "two.odp": opendocument(
        "presentation",
        "<draw:page/><draw:page><draw:frame><draw:text-box><text:p>Second</text:p>"
        "</draw:text-box></draw:frame></draw:page>",
    ),
    "rate.ods": opendocument(
        "spreadsheet",
        "<table:table table:name='Loans'><table:table-row><table:table-cell office:value='0.045' "
        "office:value-type='percentage'><text:p>4.5%</text:p></table:table-cell></table:table-row>"
        "</table:table>",
    ),
    "book.epub": epub("<h1>One</h1>", "<p>10<sup>6</sup> stars</p>"),
}
LOOKS = {
    "merged-rows.docx": "| North | 4 | 9 |\n|  | 6 | 11 |",
    "merged-rows.html": "| Plan | Seats | Price |\n| Team | 10 | 80 |\n|  | 25 | 150 |",
    "clause-numbers.docx": "# 7. Ending the hire\n\n7.1 Either side may end it with a month's "
    "notice.\n\nNotice must be in writing.\n\n7.2 The deposit is kept if:\n  (a) the boat",
    "equation.docx": r"The dose is $D=\frac{35w}{4}$ for an adult.",
    "tick-boxes.docx": "☐ Peanuts\n\n☒ Shellfish\n\n☐ Latex",
    "comment-header-footer.docx": "[header: Superseded draft, file QX-4471]\n\nThe roof will cost "
    "8,400. [comment by Reviewer: The roofer now says 9,900.]\n\n[footer: Offer ends on 30 June]",
    "tracked-move.docx": "Rent is 950 a month.\n\nPets need written consent.\n\nKeys go back",
    "chart.pptx": "|  | Rye |\n| March | 412 |\n| April | 587 |",
    "formats.xlsx": "4.5% |\n| Fee | £120.00 |\n| Fee abroad | € 120.00 |\n| Postcode | 02134 |",
    "errors-and-notes.xlsx": "| Rope | 30 | 0 | #DIV/0! | [note on C2: Recount due on Friday] |",
    "filled-form.pdf": "| Applicant | Odile Marsh |\n| Plot wanted | Plot 58 |\n"
    "| Needs a water tap | ☒ |\n| Keeps bees | ☐ |",
    "notes-on-page.pdf": "3 May.\n[comment: Moved to 17 May]\n[comment: Ask for the side gate]",
    "raised-digits.pdf": "4,250[^1] in all.\nEach vial holds 10^6 cells.\n[^1]: Before tax.",
    "blank-cells.pdf": "Paid in | Paid out |\n| Cheque 114 |  | 75.00 |\n| Transfer 9 | 310.00 |",
    "arabic-ligature.pdf": "وصل ثلاثة طلاب اليوم",
    "latin1-page.html": "Die Fähre fährt stündlich.",
    "base64-body.eml": "Subject: Réunion\n\nLa réunion est déplacée à jeudi, salle 12.",
    "plot.ipynb": "```\nplot(rainfall)\n```\n\n[output]\n[not read: picture]",
    "escapes.rtf": "The café opens at nine on Sundays.",
    **dict.fromkeys(
        ["landscape.pdf", "turned.pdf", "sideways.pdf"], "| North | 100 | 3 |\n| 100 |  | 7 |"
    ),
    "headings-left.pdf": "| Entry | In | Out |\n| Fee |  | 5 |\n| Gift | 9 |",
    "cropped.pdf": "Kept\ntoo",
    "power.pdf": "It has 2^8\n8 are spare.",
    "shifts.docx": "Holds 10^-12 a_b [c]~~old~~[not read: hidden text]",
    "old-form.docx": "☒Nuts ☐Eggs 5 μg",
    "hidden.xlsx": "# Old\n[not read: hidden sheet]\n\n# Now\n| 10^6 |",
    "equation.pptx": "|  | Rain |\n| 3 | 41 |\n\nArea in m^2 is $ab$",
    "maths.html": "10^2+(1/2)\n\nFolded [not read: picture, A map] ☒",
    "lists.html": "IV. a\n  - b\nIX. c",
    "spans.html": "| a | b |\n|  | c | d |\n| 1 | 2 | 3 |\n| 4 |  | 5 |",
    "japanese.html": "図書館",
    "western.csv": "café;€5",
    "asides.rtf": "[header: Draft]\n\n10^6 [comment: Sure?]",
    "mixed.eml": "Subject: Fähre\n\nUm 9^30 für alle\n\n[not read: attachment, plan.pdf]\n\n"
    "From: jo@example.org\n\nAgreed.",
    "error.ipynb": "```\nd['a']\n```\n\n[output]\nKeyError: 'a'",
    "power.odt": "10^6 [comment: Sure?] cells",
    "rate.ods": "# Loans\n| 4.5% |",
    "book.epub": "# One\n\n10^6 stars",
}


@pytest.fixture(scope="module")
def load():
    with Converter() as converter:

        def load(name, data=None):
            data = data or MADE.get(name) or (DOCUMENTS / name).read_bytes()
            return load_bytes(data, name, converter=converter)

        yield load


@pytest.mark.parametrize("name", LOOKS)
def test_a_document_reads_as_it_looks(load, name):
    assert LOOKS[name] in load(name).text


@pytest.mark.parametrize(
    ("name", "quote", "location"),
    [
        ("page-break.pdf", "The ferry does not sail when the wind is above force", "pages 1-2"),
        ("heads.pdf", "The roof was mended before the first frost came.", "pages 1-2"),
        ("korean-wrap.pdf", "시립 도서관은 매주 월요일에 문을 닫습니다.", "page 1"),
        ("arabic-ligature.pdf", "وصل ثلاثة طلاب اليوم", "page 1"),
        ("raised-digits.pdf", "The grant was 4,250 in all.", "page 1"),
        ("raised-digits.pdf", "Each vial holds 10⁶ cells.", "page 1"),
        ("raised-digits.pdf", "Each vial holds 106 cells.", ""),
        ("raised-digits.pdf", "Each vial holds 10 cells.", ""),
        ("raised-digits.pdf", "Each vial holds 10", ""),
        ("equation.docx", "The dose is for an adult.", ""),
        ("footnote-mark.html", "The mill closed in 1931, and became a school", "line 1"),
        ("filled-form.pdf", "Applicant Odile Marsh", "page 1"),
    ],
)
def test_a_quote_is_found_if_a_person_would_read_it_so(load, name, quote, location):
    assert check_quote(quote, load(name)).location == location


def test_an_empty_slide_keeps_its_number(load):
    assert load("two.odp").excerpt(2).text.strip() == "Second"


def test_what_was_not_read_is_counted_in_a_notice(load):
    def notices(name):
        return not_read_notices(load(name).text, name)

    assert notices("scan.pdf") == ["Not read in scan.pdf: scanned page (2)."]
    sheets = load("hidden.xlsx")
    assert notices("hidden.xlsx") == [
        "Not read in hidden.xlsx: hidden sheet, hidden rows, picture."
    ]
    assert "filtered" not in sheets.text and "[note on C9: Ask Jo]" in sheets.text
    assert notices("formats.xlsx") == []


def test_a_large_workbook_gives_its_bare_values_and_says_so(monkeypatch):
    monkeypatch.setattr(excel_reader, "_MOST_FORMATTED_BYTES", 0)
    [sheet] = read_as("Excel", excel(Costs={"A1": "Rent", "B1": 900}))
    assert sheet == "# Costs\n[not read: formats and notes of a large workbook]\n| Rent | 900 |"


REFUSED = {
    "cut.rtf": (MADE["asides.rtf"][:30], "is damaged"),
    "cut.ipynb": (MADE["error.ipynb"][:30], "is damaged"),
    "other.ipynb": (b"[1]", "is damaged"),
    "deep.ipynb": (b"[" * 100_000, "nested too deeply"),
    "noise.eml": (bytes(range(256)), "is damaged"),
    "cut.odt": (MADE["power.odt"][:200], "is damaged"),
    "unclosed.ods": (opendocument("spreadsheet", "<table:table>"), "is damaged"),
    "cut.epub": (MADE["book.epub"][:200], "is damaged"),
    "locked.epub": (
        epub("x", encryption='<CipherReference URI="book/c%200.xhtml"/>'),
        "is locked by DRM",
    ),
    "vast.ods": (
        opendocument(
            "spreadsheet",
            "<table:table table:name='A'><table:table-row table:number-rows-repeated='1000000'>"
            "<table:table-cell table:number-columns-repeated='16000' office:value='1' "
            "office:value-type='float'/></table:table-row></table:table>",
        ),
        "is too large",
    ),
    "vast.html": (b"<table>" + b"<tr><td colspan=999 rowspan=999>x" * 99, "spans too many cells"),
    "vast.epub": (epub("x" * 10_000_001), "more than 10,000,000 characters"),
    "vast.rtf": (rb"{\rtf1" + b" x" * 5_000_001 + b"}", "more than 10,000,000 characters"),
    "latin.html": ("<p>café".encode("latin-1"), "not UTF-8"),
    "russian.csv": ("город;цена".encode("cp1251"), "not UTF-8"),
    "canvas.html": (b"<canvas></canvas>", "may need JavaScript"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_damaged_file_is_refused_with_its_cause(load, name):
    data, cause = REFUSED[name]
    with pytest.raises(BadInput, match=f"^{name}: .*{cause}"):
        load(name, data)


@pytest.mark.parametrize("name", ["power.odt", "rate.ods", "two.odp", "book.epub"])
def test_an_archive_that_unpacks_too_far_is_refused(load, name, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 99)
    with pytest.raises(BadInput, match="unpacks to more than"):
        load(name)
