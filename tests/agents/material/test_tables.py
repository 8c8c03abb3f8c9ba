import csv
from collections import Counter
from decimal import Decimal

import pytest

from ponder.agents.material.tables.reading import text_tables

SUMS = {"North": Decimal("1300.50"), "South": Decimal("-20.25")}
CLEAN = "region,item,amount\nNorth,a,1200.50\nSouth,b,-20.25\nNorth,c,100\n"


def table_of(text, name="t.csv"):
    [table] = text_tables(name, text)
    return table


def sums_of(table):
    sums = Counter()
    for row in csv.DictReader(table.text.splitlines()):
        sums[row["region"]] += Decimal(row["amount"] or 0)
    return dict(sums)


def test_a_clean_table_is_left_as_it_is():
    table = table_of(CLEAN)
    assert (table.text, table.rows, table.notes) == (CLEAN, 3, [])
    assert table.columns == ["region (text)", "item (text)", "amount (number)"]


@pytest.mark.parametrize(
    ("text", "noted"),
    [
        ("region;item;amount\nNorth;a;1.200,50\nSouth;b;-20,25\nNorth;c;100\n", "read as 1200.50"),
        ("sep=;\nregion;amount\nNorth;1 200,50 €\nSouth;−20,25 €\nNorth;100 €\n", "sep="),
        ('region,amount\nNorth,"$1,200.50"\nSouth,($20.25)\nNorth,$ 100\n', "read as 1200.50"),
        ("region\tamount\nNorth\tCHF 1'200.50\nSouth\t20.25-\n North \t100\n", "read as 1200.50"),
        ("region;amount\nNorth;1.200\nSouth;-20,25\nNorth;100,50\n", "“1.200” in the column"),
        ("Sales, 2024\n\n" + CLEAN, "above the header: 1 row, “Sales | 2024”"),
        ("Sales,,\nPrinted,2024-05-01,\n,,\n" + CLEAN, "above the header: 2 rows"),
        (CLEAN.replace("South", ",,\n\nregion,item,amount\nSouth"), "the header again"),
        (CLEAN + "Total,,1280.25\n", "as totals: 1 row, “Total | 1280.25”"),
        (CLEAN + "Grand total:,,999\n\nSource: the shop\n", "below the table"),
        (CLEAN + ",,1280.25\n", "as totals"),
        (CLEAN + "Yhteensä,,1280.25\n", "as totals"),
        (CLEAN.replace("amount\n", "amount\nTOTAL,,1280.25\n"), "as totals"),
        (CLEAN + "South,d,n/a\n", "“n/a”"),
        (
            "region,amount\nNorth,1200.50\nNorth,100\nNorth total,1300.50\n"
            "South,-20.25\nSouth total,-20.25\nTotal,1280.25\n",
            "as totals: 3 rows",
        ),
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_sums_and_says_how(text, noted):
    table = table_of(text)
    assert sums_of(table) == SUMS
    assert noted in " ".join(table.notes)
    assert not table.doubts


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("region;amount\nNorth;1.200\nSouth;950\n", "if it is 1.2 or 1200"),
        ("region,amount\nNorth,1.200\nSouth,3.500\n", "if it is 1.2 or 1200"),
        ('region,amount\nNorth,"1,200"\nSouth,950\n', "if it is 1200 or 1.2"),
        ("region;amount\nNorth;1.200\nSouth;6,50\nEast;7.25\n", "if it is 1.2 or 1200"),
        ("region,amount\nNorth,$5\nSouth,€6\n", "$, € are mixed"),
        ("region,amount\nNorth,1,200\nSouth,950\nEast,3\n", "more cells than columns"),
        ('region,item,amount\nNorth,a,1\nEast,b,2\nSouth,"b,2\nEast,c,3\n', "not to be closed"),
    ],
)
def test_what_a_file_leaves_open_is_named(text, cause):
    [doubt] = table_of(text).doubts
    assert cause in doubt


@pytest.mark.parametrize(
    "text",
    [
        "region,amount\nNorth,10\nSouth,20\nEast,30\n",
        "id,item,amount\n1,Mat,5\n2,Rope,7\n3,Total Gym,40\n4,Bar,1\n",
        "firm,amount\nShell,5\nTotal,7\nBP,40\n",
        "zip,note,amount\n02134,,1\n02135,x,0.125\n02136,,1.200\n",
        "region,2023,2024\nNorth,1,2\nSouth,3,4\n",
        "region,amount,note\nNorth,1,\nSouth,2,\nEast,,\n",
        "name,city\nAda,London\nAlan,\n",
    ],
)
def test_data_is_not_taken_for_anything_else(text):
    assert table_of(text).text == text


def test_one_column_with_decimal_commas_is_not_two():
    assert table_of("amount\n6,50\n7,25\n").text == "amount\n6.50\n7.25\n"


def test_a_table_with_no_header_keeps_its_first_row():
    assert table_of("North,5\nSouth,6\n").text == "column 1,column 2\nNorth,5\nSouth,6\n"


def test_the_last_row_settles_how_the_first_is_read():
    table = table_of("region;amount\n" + "North;1.200\n" * 6000 + "South;0,5\n")
    assert sums_of(table) == {"North": 7_200_000, "South": Decimal("0.5")}
    assert not table.doubts


def test_json_lines_are_outlined_and_a_damaged_line_is_named():
    table = table_of('{"a": 1, "b": "x"}\n\n{"a": 2.5, "b": null}\n{"a": \n', "t.jsonl")
    assert (table.rows, table.columns) == (2, ["a (number)", "b (text, 1 null or missing)"])
    assert 'map(json.loads, open("t.jsonl"))' in table.outline
    assert "1 line" in table.doubts[0]


@pytest.mark.parametrize("text", ["", "\n\n", ",,\n", "a,b\n", '"'])
def test_a_file_with_no_rows_is_no_table(text):
    assert text_tables("t.csv", text) == []
