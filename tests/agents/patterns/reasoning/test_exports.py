import json
import shutil
import xml.etree.ElementTree as ET

import pytest

from ponder.agents.errors import BadInput
from ponder.agents.formats.export import Export
from ponder.agents.formats.importing import import_file
from ponder.agents.runtime.replies import Steer
from ponder.cli.main import run
from tests.support.config import STATED
from tests.support.landscape import Landscape, line_of, role_of
from tests.support.provider import Refuse, considered
from tests.support.searches import path_of, steer_anew

needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


@pytest.fixture
def export(start):
    store = start().store

    def export(session_id, format, **options):
        data = Export(format, options.pop("turn", None), options).of(
            store, store.session(session_id)
        )
        if format in ("sft", "dpo"):
            return [json.loads(line) for line in data.splitlines()]
        return json.loads(data) if format == "tree" else data

    return export


def node(content, value, depth, children=(), visits=0, **more):
    fields = {"content": content, "value": value, "depth": depth, "visits": visits}
    return fields | {"children": list(children)} | more


async def test_a_tree_has_ag2s_shape(searcher, export):
    session = searcher(max_depth=1, branching=1)
    await session.send("Solve")
    child = node("a", 8 / 9, 1, reflection="", rating_details="Rating: 9\nRemark on a", output=None)
    root = node(
        "Solve", 0, 0, [child], reflection="So far so good.", rating_details="", output=None
    )
    assert export(session.id, "tree") == root


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"method": "mcts", "nsim": 12},
        {"method": "lats", "interim_execution": True},
        {"forest_size": 2},
    ],
    ids=str,
)
async def test_a_tree_comes_back_equal_with_the_same_records(
    searcher, export, start, tmp_path, settings
):
    session = searcher(**settings)
    await session.send("Solve")
    tree = export(session.id, "tree")
    assert isinstance(tree, list) == ("forest_size" in settings)
    (tmp_path / "tree.json").write_text(json.dumps(tree), "utf-16")
    [imported] = import_file(start().store, tmp_path / "tree.json")
    for format in ("tree", "sft", "dpo"):
        assert export(imported, format) == export(session.id, format) != []


async def test_an_imported_tree_keeps_its_absent_keys_and_can_be_steered(
    searcher, export, start, tmp_path
):
    searcher()
    tree = node("Solve", 0, 0, [node("a", 0.9, 1, [node("aa", 0.1, 2)]), node("b", 0.5, 1)])
    (tmp_path / "tree.json").write_text(json.dumps(tree))
    workspace = start()
    session = workspace.session(*import_file(workspace.store, tmp_path / "tree.json"))
    assert export(session.id, "tree") == tree
    assert session.last.answer == "Step 1: a\nStep 2: aa"
    turn = await steer_anew(session, session.last, Steer(action="continue", step="1.2"))
    assert turn.answer == "Answer by bb and ba"


def deep(levels):
    return node("x", 0, 0, [deep(levels - 1)] if levels else [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", "is none of"),
        ('{"content": "q"}', "value: field required"),
        (json.dumps(node("q", 0, 0, [node("a", "high", 1)])), "children.0.value"),
        (json.dumps(deep(55)), "55 thoughts deep"),
        ("[" * 100_000, "nested more than 120 levels"),
    ],
    ids=range(6),
)
def test_a_file_that_is_no_tree_is_refused_by_name(start, tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    store = start().store
    with pytest.raises(BadInput, match=rf"bad\.json: .*{message}"):
        import_file(store, tmp_path / "bad.json")
    assert store.sessions() == []


def test_the_commands_import_and_export(tmp_path, capfd):
    tree = node("Solve", 0, 0, [node("a", 0.9, 1), node("b", 0.5, 1)])
    (tmp_path / "tree.json").write_text(json.dumps(tree))
    assert run(["import", "tree.json"]) == 0
    [id] = capfd.readouterr().out.split()
    assert run(["export", id, "--format", "dpo", "--style", "ag2", "-o", "pairs.jsonl"]) == 0
    assert json.loads((tmp_path / "pairs.jsonl").read_text()) == {
        "instruction": "# Question:\nContent: Solve\n---\n# Trajectory:\n",
        "reflection": "",
        "preferred_response": "Step 1: a",
        "dispreferred_response": "Step 1: b",
        "rated_by": "model",
    }


async def test_sft_has_the_whole_best_line(searcher, export):
    session = searcher()
    await session.send("Solve")
    response = {"role": "assistant", "content": "Step 1: b\nStep 2: bb\nStep 3: bbb"}
    assert export(session.id, "sft") == [
        {"messages": [{"role": "user", "content": "Solve"}, response], "rated_by": "model"}
    ]
    [record] = export(session.id, "sft", style="ag2")
    assert (record["instruction"], record["response"][:18]) == ("Solve", "Step 1:\nContent: b")


async def test_dpo_compares_only_graded_siblings_far_enough_apart(provider, searcher, export):
    session, landscape = (
        searcher(max_depth=1, branching=4),
        Landscape({"a": 9, "b": 8, "c": 3}, "abcd"),
    )
    provider.rule = lambda request: (
        Refuse(404)
        if (role_of(request), line_of(request)) == ("grader", "d")
        else landscape(request)
    )
    await session.send("Solve")
    records = export(session.id, "dpo")
    pairs = [(each["chosen"][0]["content"], each["rejected"][0]["content"]) for each in records]
    assert pairs == [("Step 1: a", "Step 1: c"), ("Step 1: b", "Step 1: c")]
    assert records[0]["prompt"] == [{"role": "user", "content": "Solve"}]


async def test_a_persons_rating_decides_a_record_and_is_named_in_it(searcher, export):
    session = searcher(max_depth=1)
    first = await session.send("Solve")
    await steer_anew(session, first, Steer(action="rate", step=path_of(first, "a"), rating=2))
    [pair], [example] = export(session.id, "dpo"), export(session.id, "sft")
    assert (pair["chosen"][0]["content"], pair["rated_by"]) == ("Step 1: b", "human")
    assert example["messages"][-1]["content"] == "Step 1: b"


NASTY = r'<b>x</b> "]; a -> b \N &amp; \ '


@pytest.fixture
async def ladder(provider, configure, start):
    configure(STATED)
    session = start().session()
    provider.script(small=considered("A", 3, NASTY + "\x1b[31m"), middle=considered("B", 9))
    await session.send(f"<{NASTY}>")
    return session.id


@needs_dot
def test_any_agents_steps_are_drawn_with_labels_as_text(ladder, export):
    svg = ET.fromstring(export(ladder, "svg"))
    words = " ".join(text.text for text in svg.iter("{http://www.w3.org/2000/svg}text"))
    assert words.count(NASTY.strip()) == 2 and "3/10 · escalated" in words
    assert export(ladder, "png").startswith(b"\x89PNG")


def test_without_graphviz_dot_still_works(ladder, export, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert export(ladder, "dot").startswith(b"digraph")
    with pytest.raises(BadInput, match="apt install graphviz"):
        export(ladder, "svg")


def test_a_turn_without_a_search_has_no_tree(ladder, export):
    with pytest.raises(BadInput, match="made no search"):
        export(ladder, "tree")
