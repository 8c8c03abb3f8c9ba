"""Measures how each reader's time grows with its input. Run it from the repository's root.

python -m benchmarks.readers
"""

import json
import time

from ponder.agents.material.readers import read_as
from tests.support.documents import epub, excel, opendocument, pdf, slides, word

WORDS = "The ferry sails at nine on weekdays"
WORD_ROW = "<tr>" + f"<tc><p><r><t>{WORDS}</t></r></p></tc>" * 3 + "</tr>"
CELL = {"cell_type": "code", "source": WORDS, "outputs": [{"output_type": "stream", "text": "1"}]}
PART = f"--b\nContent-Type: text/plain\n\n{WORDS}\n"
INPUTS = {
    "HTML, items of a numbered list": ("HTML", 2000, lambda n: "<ol>" + f"<li>{WORDS}" * n),
    "HTML, rows with merged cells": (
        "HTML",
        1000,
        lambda n: "<table>" + "<tr><td rowspan=2>a<td>b<tr><td>c" * (n // 2),
    ),
    "HTML, paragraphs": ("HTML", 1000, lambda n: f"<p>{WORDS}<sup>2</sup><p hidden>x" * n),
    "PDF, pages": ("PDF", 15, lambda n: pdf(*["\n".join([f"{WORDS} {WORDS}"] * 45)] * n)),
    "Word, paragraphs": ("Word", 3000, lambda n: word(f"<p><r><t>{WORDS}</t></r></p>" * n)),
    "Word, rows": ("Word", 1000, lambda n: word(f"<tbl>{WORD_ROW * n}</tbl>")),
    "Excel, rows": (
        "Excel",
        2000,
        lambda n: excel(Rows={f"{c}{r + 1}": r * 1.5 for r in range(n) for c in "ABC"}),
    ),
    "PowerPoint, slides": ("PowerPoint", 40, lambda n: slides(*[WORDS] * n)),
    "OpenDocument, paragraphs": (
        "OpenDocument",
        3000,
        lambda n: opendocument("text", f"<text:p>{WORDS}</text:p>" * n),
    ),
    "RTF, paragraphs": ("RTF", 3000, lambda n: r"{\rtf1 " + rf"{WORDS}{{\super 2}}\par " * n + "}"),
    "EPUB, chapters": ("EPUB", 30, lambda n: epub(*[f"<p>{WORDS}</p>" * 50] * n)),
    "e-mail, parts": (
        "e-mail",
        200,
        lambda n: f"Content-Type: multipart/mixed; boundary=b\n\n{PART * n}--b--",
    ),
    "notebook, cells": ("a notebook", 5000, lambda n: json.dumps({"cells": [CELL] * n})),
}


def seconds(kind: str, content: str | bytes) -> float:
    data, times = content.encode() if isinstance(content, str) else content, []
    for _ in range(3):
        started = time.process_time()
        read_as(kind, data)
        times.append(time.process_time() - started)
    return min(times)


def main() -> None:
    print("| input | count | CPU, ms | ten times the count, ms | ratio |\n" + "| --- " * 5 + "|")
    for name, (kind, count, make) in INPUTS.items():
        small, large = seconds(kind, make(count)), seconds(kind, make(count * 10))
        print(
            f"| {name} | {count:,} | {small * 1e3:.0f} | {large * 1e3:,.0f} | {large / small:.1f} |"
        )


if __name__ == "__main__":
    main()
