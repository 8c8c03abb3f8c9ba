"""How often the built-in model is right on arithmetic questions about tables of TAT-QA.

    .venv/bin/python benchmarks/table_questions.py tables.jsonl results.jsonl

It takes the first arithmetic question of each table, and asks it with the table attached as CSV.
Its flags are those of answers.py.
"""

import asyncio
import csv
import re
import tempfile
from pathlib import Path

from answers import answers_to, parse_options, rows_in


def questions_in(path, scratch):
    for number, report in enumerate(rows_in(path)):
        (table := scratch / str(number) / "table.csv").parent.mkdir()
        with table.open("w", newline="") as file:
            csv.writer(file).writerows(report["table"])
        arithmetic = [each for each in report["questions"] if each["answer_type"] == "arithmetic"]
        yield from (each | {"attach": [table]} for each in arithmetic[:1])


def is_right(answer, question):
    """Whether the last figure that is no year is the key, within rounding and whatever its sign.

    "Fell by 12.6" is right for -12.6, and so is 0.125 for 12.5 per cent.
    """
    figures = re.findall(r"\d[\d,]*(?:\.\d+)?", re.sub(r"(?m)^\[\d+\].*|\[\d+\]", "", answer))
    figures = [each for each in figures if not re.fullmatch(r"(19|20)\d\d,?", each)]
    key = abs(question["answer"])
    factors = (1, 100) if question["scale"] == "percent" else (1,)
    return any(
        abs(float(figure.replace(",", "")) * factor - key) <= max(0.0051, key * 0.005)
        for figure in figures[-1:]
        for factor in factors
    )


if __name__ == "__main__":
    options = parse_options(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        questions = list(questions_in(options.questions, Path(scratch)))
        results = asyncio.run(answers_to(questions, options))
    print(f"{sum(is_right(each['reply'], each) for each in results)} of {len(results)} right")
