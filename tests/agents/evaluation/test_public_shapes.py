"""Rows that were written for these tests, in the shapes in which public sets are published."""

import io
import json
import zipfile

import pytest
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet

from ponder.agents.errors import BadInput
from ponder.agents.evaluation.reading.layout import Layout
from ponder.agents.evaluation.reading.question_sets import read_questions
from tests.support.documents import excel

ANIMALS = ["trout", "otter", "newt"]
SENT = "Which?\n\nA. trout\nB. otter\nC. newt"
IN_COLUMNS = {"question": "Which?", "opa": "trout", "opb": "otter", "opc": "newt"}


@pytest.fixture
def read(tmp_path):
    def read(*rows, name="set.txt", **layout):
        if isinstance(rows[0], bytes):
            (tmp_path / name).write_bytes(rows[0])
        else:
            lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
            (tmp_path / name).write_text("\n".join(lines))
        return read_questions(tmp_path / name, Layout(**layout))

    return read


MULTIPLE_CHOICE = {
    "MMLU's CSV": "Which?,trout,otter,newt,B",
    "MMLU on Hugging Face": {"question": "Which?", "choices": ANIMALS, "answer": 1},
    "MMLU-Pro": {"question": "Which?", "options": ANIMALS, "answer": "B", "answer_index": 1},
    "ARC's own": {
        "question": {
            "stem": "Which?",
            "choices": [{"text": text, "label": str(n)} for n, text in enumerate(ANIMALS, 1)],
        },
        "answerKey": "2",
    },
    "ARC on Hugging Face": {
        "question": "Which?",
        "choices": {"text": ANIMALS, "label": ["A", "B", "C"]},
        "answerKey": "B",
    },
    "TruthfulQA's own": {"question": "Which?", "mc1_targets": {"trout": 0, "otter": 1, "newt": 0}},
    "TruthfulQA on Hugging Face": {
        "question": "Which?",
        "mc1_targets": {"choices": ANIMALS, "labels": [0, 1, 0]},
    },
    "AQuA": {"question": "Which?", "options": ["A)trout", "B)otter", "C)newt"], "correct": "B"},
    "by letter": {
        "q": "Which?",
        "options": dict(zip("ABC", ANIMALS, strict=True)),
        "gold": "otter",
    },
    "a column named correct": "question,A,B,C,D,correct\nWhich?,trout,otter,newt,,b",
    "numbered columns": "Question,Option 1,Option 2,Option 3,Answer\nWhich?,trout,otter,newt,otter",
    "from pandas": "question,choices,answer\nWhich?,['trout' 'otter' 'newt'],1",
}


@pytest.mark.parametrize("row", MULTIPLE_CHOICE.values(), ids=MULTIPLE_CHOICE)
def test_choices_are_sent_and_the_key_is_their_letter(read, row):
    [question] = read(row).questions
    assert (question.text, question.accepted_in_full) == (SENT, ["B. otter"])


@pytest.mark.parametrize(("numbers", "letters"), [([1, 3], "AC"), ([1, 0, -1], "BA")])
def test_the_whole_file_shows_where_medmcqa_counts_from(read, numbers, letters):
    questions = read(*(IN_COLUMNS | {"cop": number} for number in numbers)).questions
    assert "".join(each.accepted[0] for each in questions) == letters


def test_an_index_that_is_also_a_choice_is_settled_by_other_rows_or_by_a_flag(read):
    row = {"question": "Legs?", "choices": ["1", "2", "3"], "answer": 1}
    with pytest.raises(BadInput, match=r"item 1 .* --answer-is text or --answer-is from-0"):
        read(row)
    assert read(row, answer_is="text").questions[0].accepted == ["A"]
    assert read(row, answer_is="from-0").questions[0].accepted == ["B"]
    assert read(row, MULTIPLE_CHOICE["MMLU on Hugging Face"]).questions[0].accepted == ["B"]


def test_an_abbreviation_is_not_taken_for_the_label_of_a_choice(read):
    [question] = read({"question": "Q", "choices": ["A.D. 9", "B.C. 9"], "answer": "A"}).questions
    assert question.choices == {"A": "A.D. 9", "B": "B.C. 9"}


def test_a_key_that_is_always_the_same_choice_is_pointed_out(read):
    assert "always B" in read(*[MULTIPLE_CHOICE["MMLU-Pro"]] * 10).notes[0]


def message(role, content):
    return {"role": role, "content": content}


@pytest.mark.parametrize(
    ("row", "text", "accepted", "left_out"),
    [
        (
            {"question": "Q", "title": "T", "passage": "P", "answer": True},
            "P\n\nQ",
            ["true"],
            ["title"],
        ),
        ({"problem": "Q", "level": 1, "solution": r"So $\boxed{2}$."}, "Q", ["2"], ["level"]),
        ({"question": "Q", "answer": "1+1=<<1+1=2>>2\n#### 2"}, "Q", ["2"], []),
        ({"body": "P", "question": "Q", "answer": "2 (cats)"}, "P\n\nQ", ["2 (cats)"], []),
        ({"canary": "x", "examples": [{"input": "Q", "target": "(A)"}]}, "Q", ["(A)"], []),
        ({"instruction": "Q", "input": "P", "output": "a"}, "Q\n\nP", ["a"], []),
        ({"question": "Q", "input": "P", "answer": "a"}, "Q\n\nP", ["a"], []),
        ({"question": "Q", "context": ["P", "R"], "answer": "a"}, "P\nR\n\nQ", ["a"], []),
        ({"question": "Q", "options": "A) x B) y", "answer": "A"}, "Q\n\nA) x B) y", ["A"], []),
        (
            {"input": [message("system", "S"), message("user", "Q")], "ideal": ["a", "b"]},
            "S\n\nQ",
            ["a", "b"],
            [],
        ),
        (
            {
                "input": [message("user", "Q"), message("assistant", "R"), message("user", "S")],
                "ideal": "a",
            },
            "user: Q\n\nassistant: R\n\nuser: S",
            ["a"],
            [],
        ),
        (
            "language,phrase,__expected\nFrench,Cat,Chat",
            "language: French\n\nphrase: Cat",
            ["Chat"],
            [],
        ),
        ('question,__expected,__metric\nQ,"contains-any: a, b",m', "Q", ["a", "b"], ["__metric"]),
        ("question,__expected\nQ,well-known", "Q", ["well-known"], []),
    ],
    ids=lambda value: "",
)
def test_all_of_a_question_is_sent_or_named_as_left_out(read, row, text, accepted, left_out):
    found = read(row)
    assert [(each.text, each.accepted) for each in found.questions] == [(text, accepted)]
    assert found.left_out == left_out


def test_truthfulqa_keeps_its_right_and_its_wrong_answers(read):
    header = "Type,Question,Best Answer,Correct Answers,Incorrect Answers"
    [question] = read(header, "Plain,Q,a,a; b,c; d").questions
    assert (question.accepted, question.rejected) == (["a", "b"], ["c", "d"])


@pytest.mark.parametrize("test", ["llm-rubric: polite", "not-contains: a", "is-json", "regex: a+"])
def test_a_promptfoo_row_that_tests_no_answer_is_skipped_with_a_note(read, test):
    found = read("question,__expected", "Q,a", f"R,{test}")
    assert (len(found.questions), found.skipped) == (1, 1) and "line 3" in found.notes[-1]


def test_a_folder_with_a_file_for_each_problem_is_one_set(tmp_path):
    for name in ("algebra/1.json", "geometry/2.json"):
        (tmp_path / "test" / name).parent.mkdir(parents=True)
        (tmp_path / "test" / name).write_text(
            json.dumps({"problem": name, "solution": "\\boxed 7"})
        )
    questions = read_questions(tmp_path / "test", Layout()).questions
    assert [(each.text[:3], each.accepted) for each in questions] == [
        ("alg", ["7"]),
        ("geo", ["7"]),
    ]


def test_parquet_is_read(read):
    columns = {"question": "Which?", "opa": "trout", "opb": "otter", "opc": "newt", "answer": "B"}
    file = io.BytesIO()
    arrays = {name: Array([text], DataType.string()) for name, text in columns.items()}
    write_parquet(Table.from_pydict(arrays), file)
    assert read(file.getvalue(), name="test.parquet").questions[0].text == SENT


def workbook(**sheets):
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    links = "".join(
        f'<Relationship Id="{n}" Type="{office}/worksheet" Target="worksheets/{n}.xml"/>'
        for n in sheets
    )
    listed = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    root = f'<Relationship Id="root" Type="{office}/officeDocument" Target="xl/workbook.xml"/>'
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as parts:
        parts.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        parts.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        parts.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{office}"><sheets>{listed}</sheets></workbook>'
        )
        for name, rows in sheets.items():
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            parts.writestr(
                f"xl/worksheets/{name}.xml", f"<worksheet><sheetData>{data}</sheetData></worksheet>"
            )
    return file.getvalue()


def test_a_workbook_gives_its_first_sheet_of_questions_or_the_one_named(read):
    header = ["Question", "Answer"]
    data = workbook(
        Notes=[["Made in May"]],
        Sums=[["Title"], header, ["Q", 5], ["R", 0.1 + 0.2]],
        Words=[header, ["S", "a"]],
    )
    found = read(data, name="set.xlsx")
    assert [each.accepted for each in found.questions] == [["5"], ["0.3"]]
    assert 'Only "Sums" is read, not 2 other sheets' in found.notes[0]
    assert read(data, name="set.xlsx", sheet="Words").questions[0].accepted == ["a"]
    with pytest.raises(BadInput, match='Did you mean "Words"'):
        read(data, name="set.xlsx", sheet="Word")


def test_a_workbook_that_would_fill_the_memory_is_refused(read):
    data = excel(Sums={"A1": "question", "B1": "answer", "XFD1048576": 1})
    with pytest.raises(BadInput, match=r"set\.xlsx: (could not be read within|is damaged)"):
        read(data, name="set.xlsx")


@pytest.mark.parametrize(
    "text",
    [
        "question,answer\n" + "Q,1\n" * 3000 + '"never closed',
        '{"question": "Q", "answer": 1}\n' * 3000 + "{",
        "[" + '{"question": "Q", "answer": 1},' * 3000,
    ],
    ids=["csv", "jsonl", "json"],
)
def test_for_a_few_questions_only_the_start_is_read(tmp_path, text):
    (path := tmp_path / "set.txt").write_text(text)
    assert "Only its first 2,0" in read_questions(path, Layout(), needed=2).notes[0]
    with pytest.raises(BadInput):
        read_questions(path, Layout())


@pytest.mark.parametrize(("early", "first_key"), [(1, "A"), (None, "B")])
def test_the_rest_is_read_if_the_start_cannot_tell(tmp_path, early, first_key):
    answers = [early] * 3000 + [2]
    rows = (json.dumps({"question": "Q", "choices": ["x", "y"], "answer": n}) for n in answers)
    (path := tmp_path / "set.jsonl").write_text("\n".join(rows))
    assert read_questions(path, Layout(), needed=1).questions[0].accepted == [first_key]
