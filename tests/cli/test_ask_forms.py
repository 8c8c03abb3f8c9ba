"""`ask --schema` and `ask --code`."""

import json
from pathlib import Path

import pytest

from tests.support.provider import Refuse, Say, asking

pytestmark = pytest.mark.usefixtures("configure")
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
PARIS = '{"city": "Paris"}'


@pytest.fixture
def ask(ponder):
    def ask(*flags, schema=CITY):
        Path("s.json").write_text(schema if isinstance(schema, str) else json.dumps(schema))
        return ponder("ask", "--schema", "s.json", *flags, "Capital?")

    return ask


@pytest.mark.parametrize(
    "said", [PARIS, f"Here:\n```json\n{PARIS}\n```", f"{PARIS}\nAnswer: Paris", f"Answer: {PARIS}"]
)
def test_only_the_json_is_printed(provider, ask, said):
    provider.script(middle=said)
    result = ask("--agent", "chat")
    assert (result.code, result.out) == (0, f"{PARIS}\n")
    assert provider.requests[0]["response_format"]["json_schema"]["schema"] == CITY


def test_its_writer_mends_it_once_and_a_failure_resumes_with_the_schema(provider, ask, ponder):
    provider.script(small=["[sure 9]\nParis", '{"town": "Paris"}', PARIS])
    result = ask()
    assert (result.code, result.out) == (1, "") and "'city' is a required property" in result.err
    assert ponder("ask", "-c").out == f"{PARIS}\n" and provider.models_called == ["small"] * 3


@pytest.mark.parametrize(("said", "code"), [(Say('{"ci', finish="length"), 1), (asking("Of?"), 3)])
def test_what_is_not_json_is_never_printed(provider, ask, said, code):
    provider.otherwise = lambda request: said
    result = ask()
    assert (result.code, result.out) == (code, "")


def test_a_server_that_refuses_the_schema_is_not_made_to_give_an_object(provider, ask):
    provider.script(middle=[Refuse(400, "Invalid schema for response_format"), "[1]"])
    assert ask("--agent", "chat", schema={"type": "array"}).out == "[1]\n"
    assert "response_format" not in provider.requests[1]


@pytest.mark.parametrize(
    ("schema", "unfit", "fit"),
    [
        ({"type": "string", "pattern": r"^\p{L}+$"}, '"e1"', '"é"'),
        ({"items": [{"type": "string"}, {"type": "integer"}]}, '["a", "b"]', '["a", 1]'),
        ({"properties": {"pattern": {"type": "number"}}}, '{"pattern": NaN}', '{"pattern": 1}'),
    ],
)
def test_schemas_as_people_write_them(provider, ask, schema, unfit, fit):
    provider.script(middle=[unfit, fit])
    assert ask("--agent", "chat", schema=schema).out == f"{fit}\n"


@pytest.mark.parametrize(
    "schema", ["", "{", "[]", {"type": "nope"}, {"pattern": "("}, {"$ref": "#/x"}, {"$ref": "#"}]
)
def test_a_bad_schema_is_named_before_anything_is_asked(provider, ask, schema):
    result = ask(schema=schema)
    assert (result.code, provider.requests) == (2, []) and result.err.startswith("ponder: s.json: ")


def test_code_is_the_first_block_and_the_others_are_named(provider, ponder):
    provider.script(middle="So:\n\n```sh\nls\n  -l\n```\n\nOr:\n\n```\ndir\n```")
    result = ponder("ask", "--agent", "chat", "--code", "-q", "List")
    assert (result.code, result.out) == (0, "ls\n  -l\n") and "1 later code block" in result.err


@pytest.mark.parametrize("said", ["Use `ls`.", Say("```sh\nrm -r /tmp", finish="length")])
def test_no_code_or_half_of_it_is_a_failure(provider, ponder, said):
    provider.otherwise = lambda request: said
    result = ponder("ask", "--agent", "chat", "--code", "List")
    assert (result.code, result.out) == (1, "") and "ponder: The" in result.err
    result = ponder("ask", "--agent", "chat", "--code", "--json", "List").json
    assert (result["status"], result["answer"]) == ("failed", None) and result["error"]
