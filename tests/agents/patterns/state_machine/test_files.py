import shutil

import pytest

from ponder.agents.errors import BadInput
from ponder.cli.main import run
from tests.support.machine_replies import SHERPA, edge, machine

GO, BACK = edge("go", "Waiting", "A"), edge("back", "A", "Waiting")


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (
            machine(["A"], GO, edge("back", "A", "Wating")),
            'no state "Wating". Did you mean "Waiting"?',
        ),
        (
            machine(["A"], GO, BACK | {"before": "answer_qestion"}),
            'Did you mean "answer_question"?',
        ),
        (machine(["A"], GO, BACK | {"before": "os.mkdir"}), 'there is no action "os.mkdir"'),
        (machine(["A"], GO, BACK | {"conditions": "os.mkdir('x')"}), "the guard \"os.mkdir('x')\""),
        (machine(["A"], GO, BACK | {"befor": "x"}), 'Did you mean "before"?'),
        (machine(["A", "B"], GO, BACK, edge("back", "B", "Waiting")), 'state "B": is unreachable'),
        (machine(["A"], GO, ["back", "A"]), "a list should be [trigger, source, dest]"),
        (machine(["A"], GO), 'state "A": is a dead end'),
        (
            machine(["A", "B"], GO, BACK, edge("in", "A", "B"), edge("spin", "B", "B")),
            'state "B": is a dead end',
        ),
        (machine(["A", "A"], GO, BACK), "is defined twice"),
        (machine([{"name": "A", "children": ["X"], "initial": "Y"}], GO, BACK), 'has no child "Y"'),
        (
            {"states": ["A"], "transitions": [], "initial": "A"},
            'none has on_enter = "start_question"',
        ),
        (machine(["A"], GO, BACK) | {"initial": "A"}, "is not the rest state"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_reported_at_load_with_the_file_and_the_name(guide, home, file, message):
    with pytest.raises(BadInput) as error:
        guide(file)
    assert str(error.value).startswith(f"{home / 'guide.json'}: ") and message in str(error.value)


def test_a_missing_file_is_named(configure, start):
    configure('[agents.clarify]\nmachine = "gone.toml"')
    with pytest.raises(BadInput, match=r"gone\.toml: cannot be read"):
        start()


@pytest.fixture
def draw(guide, capfd):
    def draw(*arguments, file=SHERPA):
        guide(file)
        assert run(["agents", *arguments]) == 0
        return capfd.readouterr().out

    return draw


def test_a_transition_may_be_a_list(draw):
    as_a_list = machine(["A"], ["go", "Waiting", "A"], BACK)
    assert draw("guide", file=as_a_list) == draw("guide", file=machine(["A"], GO, BACK))


def test_agents_are_listed_and_any_is_drawn(draw):
    assert [line.split()[0] for line in draw().splitlines()] == [
        "escalate",
        "chat",
        "reason",
        "research",
        "clarify",
        "reflect",
        "troubleshoot",
        "guide",
    ]
    assert "confidence below 8 → you" in draw("escalate")
    assert "grader_model → intermediate" in draw("reason")


@pytest.mark.parametrize("format", ["text", "mermaid", "dot"])
def test_a_machine_is_drawn(draw, snapshot, format):
    assert draw("guide", "--format", format) == snapshot


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_names_stay_text_in_drawings(draw):
    name = '<b>"; x --> y'
    file = machine([name], edge("go", "Waiting", name), edge("back", name, "Waiting"))
    assert "&lt;b&gt;&quot;; x" in draw("guide", "--format", "svg", file=file)
    assert '"#60;b#62;#34;#59; x --#62; y"' in draw("guide", "--format", "mermaid", file=file)
