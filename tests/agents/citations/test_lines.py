import pytest

from ponder.agents.citations.lines import citations_in, unquoted_numbers, without_citations


@pytest.mark.parametrize(
    ("line", "source", "near", "quote"),
    [
        ('[1] a/b.py: "x = 1"', "a/b.py", None, "x = 1"),
        ("- [1] `a b.md`, lines 3-4: “It is so.”", "a b.md", 3, "It is so."),
        ('[^1]: **a.pdf** (page 7) — "It is so."', "a.pdf", 7, "It is so."),
        ('[1] a.py:12: "say("hi")"', "a.py", 12, 'say("hi")'),
        ('[1] a.py: "one\n  two" (line 5)', "a.py", 5, "one\n  two"),
        ('[1] http://a.example:8080: "It is so."', "http://a.example:8080", None, "It is so."),
        ("[1] 笔记.md：「三月保养」", "笔记.md", None, "三月保养"),
    ],
)
def test_a_citation_is_read_as_models_write_it(line, source, near, quote):
    answer = f'So [1].\n\n**Sources:**\n{line}\n[2] c.md: "More"'
    assert list(citations_in(answer)) == [(1, source, near, quote), (2, "c.md", None, "More")]
    assert without_citations(answer) == "So [1]."


@pytest.mark.parametrize(
    "text", ['```\n[1] a: "b"\n```', 'See [1] and "this".', "[1] A book, 1999"]
)
def test_other_text_is_no_citation(text):
    assert not list(citations_in(text)) and without_citations(text) == text


@pytest.mark.parametrize(
    ("answer", "numbers"),
    [
        ("The result is [1, 2] or [3].", []),
        ("So the list [1] has one item", []),
        ("Both [1] and [2] are lists, and `x = [1]`.", []),
        ("As the paper says, it is known [1].", []),
        ("It is in March [1]", [1]),
        ("It is in March [1] and costs 5 euros [2][3].", [1, 2, 3]),
        ("It is in March.[1] Book it early.", [1]),
        ("三月保养[1]。", [1]),
        ('In March [1], or in May [2].\n\n[1] a.md: "In March"', [2]),
    ],
)
def test_a_mark_closes_a_clause_and_the_numbers_start_at_1(answer, numbers):
    assert unquoted_numbers(answer, ["It is known [1]."]) == numbers
