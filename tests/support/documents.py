"""Small documents and folders, made on the spot."""

import io
import os
import zipfile

import xlsxwriter
from pptx import Presentation

PICTURE = object()
"""A page of a PDF that holds only an image."""

OLE_SIGNATURE = bytes.fromhex("d0cf11e0a1b11ae1")


def write_files(root, files):
    """The files are dated long ago, since an index does not trust the date of a fresh one."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        os.utime(path, (1e9, 1e9))
    return root


def pdf(*pages, encrypted=False, page_keys=""):
    """A page is its text, `PICTURE`, or as bytes the operators that draw it."""
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    for page in pages:
        if page is PICTURE:
            stream = "99 0 0 99 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
        elif isinstance(page, bytes):
            stream = page.decode()
        else:
            lines = " ".join(f"({line}) Tj T*" for line in page.split("\n"))
            stream = f"BT /F 12 Tf 14 TL 50 700 Td {lines} ET"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources{font}{page_keys}"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    text, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{content}\nendobj\n"
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<01><01>]"
    size = len(objects) + 1
    trailer = f"trailer<</Size {size}/Root 1 0 R{lock if encrypted else ''}>>"
    return f"{text}xref\n0 {size}\n{table}{trailer}\nstartxref\n{len(text)}\n%%EOF".encode()


def archive(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return data.getvalue()


def word(body, **parts):
    """`body` and the other parts are WordprocessingML, in the default namespace."""
    schemas = "http://schemas.openxmlformats.org"
    main = f"{schemas}/wordprocessingml/2006/main"
    members = {
        f"word/{name}.xml": f'<{name} xmlns="{main}" xmlns:w="{main}">{xml}</{name}>'
        for name, xml in {"document": f"<body>{body}</body>", **parts}.items()
    }
    types = f'<Types xmlns="{schemas}/package/2006/content-types"/>'
    return archive({"[Content_Types].xml": types, **members})


def opendocument(kind, body, styles=""):
    prefixes = ("office", "text", "style", "table")
    spaces = [
        f'xmlns:{each}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"' for each in prefixes
    ]
    spaces.append('xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"')
    content = (
        f"<office:document-content {' '.join(spaces)}>"
        f"<office:automatic-styles>{styles}</office:automatic-styles><office:body>"
        f"<office:{kind}>{body}</office:{kind}></office:body></office:document-content>"
    )
    members = {"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content}
    return archive(members | {"META-INF/manifest.xml": "<manifest/>"})


def epub(*chapters, **others):
    numbers = range(len(chapters))
    items = "".join(
        f'<item id="c{n}" href="c%20{n}.xhtml"/><itemref idref="c{n}"/>' for n in numbers
    )
    members = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="book/all.opf"/></container>',
        "book/all.opf": f"<package>{items}</package>",
    }
    members |= {f"book/c {n}.xhtml": f"<html><title/>{chapters[n]}</html>" for n in numbers}
    return archive(members | {f"META-INF/{name}.xml": xml for name, xml in others.items()})


def slides(*titles, edit=lambda slide: None):
    deck = Presentation()
    for title in titles:
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = title
        edit(slide)
    deck.save(data := io.BytesIO())
    return data.getvalue()


def powerpoint():
    deck = Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    first.shapes.title.text = "Plans for spring"
    first.notes_slide.notes_text_frame.text = "Speak slowly"
    second.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Within a group"
    table = second.shapes.add_table(1, 2, 0, 0, 99, 99).table
    table.cell(0, 0).text, table.cell(0, 1).text = "Tulips", "40"
    deck.save(data := io.BytesIO())
    return data.getvalue()


def excel(**sheets):
    """Each sheet is given as its cells by reference, such as {"A1": 3}."""
    data = io.BytesIO()
    options = {"in_memory": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(data, options) as workbook:
        for name, cells in sheets.items():
            sheet = workbook.add_worksheet(name)
            for reference, value in cells.items():
                sheet.write(reference, value)
    return data.getvalue()
