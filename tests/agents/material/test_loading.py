import datetime
import os
import subprocess
import sys
from threading import Event

import psutil
import pytest

from ponder.agents import limits
from ponder.agents.child_process import Cancelled
from ponder.agents.citations.quotes import check_quote
from ponder.agents.errors import BadInput
from ponder.agents.material.converter import Converter
from ponder.agents.material.loading import load_bytes, read_regular_file
from tests.support.documents import OLE_SIGNATURE, PICTURE, archive, excel, pdf, powerpoint, word


@pytest.fixture(scope="module")
def load():
    with Converter() as converter:
        yield lambda data, name: load_bytes(data, name, converter=converter)


def pages_of(document):
    return [document.excerpt(n, n).text.strip() for n in range(1, document.last + 1)]


def test_text_is_read_with_plain_newlines():
    document = load_bytes("é\r\nb".encode("utf-16"), "a.txt")
    assert (document.source, document.text) == ("a.txt", "é\nb")


def test_a_pdf_is_read_by_page_whatever_its_name(load):
    document = load(pdf("One\nmore", PICTURE, "Three"), "download")
    first, second, third = pages_of(document)
    assert (document.unit, first, third) == ("page", "One\nmore", "Three")
    assert second == "[not read: scanned page]"


def test_a_word_that_a_pdf_hyphenates_can_be_quoted_whole(load):
    document = load(pdf("Title", "The quick manip-\nulation of data"), "a.pdf")
    assert check_quote("quick manipulation of data", document).location == "page 2"


def test_word_text_has_its_tables_and_tracked_changes_applied(load):
    changed = "<ins><r><t>30</t></r></ins><del><r><delText>60</delText></r></del>"
    cells = "<tc><p><r><t>Rent</t></r></p></tc><tc><p><r><t>900</t></r></p></tc>"
    body = f"<p><r><t>days_due=</t></r>{changed}</p><tbl><tr>{cells}</tr></tbl>"
    assert load(word(body), "a.docx").text.startswith("days_due=30\n\n| Rent | 900 |")


def test_slides_have_their_notes_groups_and_tables(load):
    document = load(powerpoint(), "a.pptx")
    assert document.extent == "slides 1-2"
    assert pages_of(document) == [
        "## Plans for spring\n\nNotes: Speak slowly",
        "Within a group\n\n| Tulips | 40 |",
    ]


def test_sheets_have_their_names_numbers_and_dates(load):
    costs = {"A1": "Rent", "B1": 900, "C1": 0.1 + 0.2, "B3": datetime.date(2024, 5, 6)}
    document = load(excel(Costs=costs, Empty={}), "a.xlsx")
    assert document.extent == "sheets 1-2"
    assert pages_of(document) == ["# Costs\n| Rent | 900 | 0.3 |\n|  | 2024-05-06 |", "# Empty"]


def test_html_reads_as_a_browser_shows_it(load):
    page = (
        "<title>Café</title><style>p {}</style><script>run()</script><h1>Menu</h1>"
        "<p hidden>unseen<p>Try <a href='/x'>the soup</a> &amp; tea<pre>a_b *= 2\n  c</pre>"
    )
    expected = "Café\n\n# Menu\n\nTry the soup & tea\n\n```\na_b *= 2\n  c\n```"
    assert load(page.encode(), "a.HTML").text == expected


REFUSED = {
    "blank.pdf": (pdf(""), "holds no text"),
    "locked.pdf": (pdf("x", encrypted=True), "is encrypted"),
    "cut.pdf": (pdf("x")[:40], "is damaged"),
    "empty.pdf": (b"", "is damaged"),
    "cut.docx": (word("")[:90], "is damaged"),
    "unclosed.docx": (word("<p>"), "is damaged"),
    "old.doc": (OLE_SIGNATURE + bytes(99), "is in an old Office format"),
    "locked.xlsx": (OLE_SIGNATURE + "EncryptedPackage".encode("utf-16-le"), "is encrypted"),
    "vast.xlsx": (excel(Corners={"A1": 1, "XFD1048576": 2}), "spans too many cells"),
    "files.zip": (archive({"a.txt": "a"}), "Unpack it first"),
    "latin.txt": ("café".encode("latin-1"), "not UTF-8"),
    "app.html": (b"<script>draw()</script>", "may need JavaScript"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_read_is_refused_with_its_cause(load, name):
    data, cause = REFUSED[name]
    with pytest.raises(BadInput, match=f"^{name}: .*{cause}"):
        load(data, name)


def test_a_zip_bomb_is_refused_before_it_is_unpacked(load, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MB)
    with pytest.raises(BadInput, match="unpacks to more than 1 MB"):
        load(word(" " * limits.MB), "a.docx")


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit on memory.")
def test_a_workbook_that_crashes_its_library_harms_nothing(load):
    with pytest.raises(BadInput, match="limit on memory"):
        load(excel(Corners={"A1": 1, "ZZ140000": 2}), "a.xlsx")
    assert load(pdf("Next"), "a.pdf").text.strip() == "Next"


def test_a_slow_or_cancelled_conversion_leaves_no_process(monkeypatch):
    before, long_page = set(psutil.Process().children()), b"<p>word" * 500_000
    (cancel := Event()).set()
    with pytest.raises(Cancelled):
        load_bytes(long_page, "a.html", converter=Converter(cancel))
    monkeypatch.setattr(limits, "CONVERSION_SECONDS", 0)
    with pytest.raises(BadInput, match="not read within 0 seconds"):
        load_bytes(long_page, "a.html")
    assert set(psutil.Process().children()) <= before


def test_the_converter_imports_nothing_from_the_working_folder(tmp_path):
    (tmp_path / "pypdfium2.py").write_text("raise SystemExit")
    assert load_bytes(pdf("Safe"), "a.pdf").text.strip() == "Safe"


def test_a_pipe_a_huge_file_and_a_missing_one_are_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(limits.DOCUMENT_BYTES + 1)
    for name, cause in {"pipe": "not a regular", "huge": "than 50 MB", "no": "No such"}.items():
        with pytest.raises(BadInput, match=cause):
            read_regular_file(tmp_path / name, name)


def test_a_file_that_became_a_link_after_its_check_is_not_read(tmp_path):
    path, other = tmp_path / "a", tmp_path / "b"
    path.write_text("allowed")
    other.write_text("private")
    checked = path.stat()
    path.unlink()
    path.symlink_to(other)
    with pytest.raises(BadInput, match="was replaced"):
        read_regular_file(path, "a", checked=checked)


def test_importing_the_package_loads_no_heavy_library():
    program = "import sys; from ponder.agents.material import index, selection, web"
    output = subprocess.check_output([sys.executable, "-c", f"{program}; print(*sys.modules)"])
    heavy = {"pypdfium2", "anydoc", "python_calamine", "bs4", "lxml", "httpx2", "wcmatch"}
    assert heavy.isdisjoint(output.decode().split())
