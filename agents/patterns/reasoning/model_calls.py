"""The model's three parts in growing a tree: to think, to carry a step out, and to answer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from ponder.agents.models.messages import Message, Volatile, system, user
from ponder.agents.patterns.reasoning import prompts
from ponder.agents.patterns.reasoning.nodes import Node
from ponder.agents.patterns.reasoning.thought import Thought
from ponder.agents.patterns.reasoning.tree import Tree
from ponder.agents.runtime.scope import findings_message
from ponder.agents.runtime.turn import Turn
from ponder.agents.runtime.variables import facts_text
from ponder.agents.tools.sandbox import code_in, run_code


def shares_its_start(tree: Tree) -> bool:
    """Whether all calls read one cached copy of the talk, and are told their part after it."""
    turn = tree.turn
    return turn.scope.is_long and not turn.team.profiles[tree.options.model].terse


def briefing(tree: Tree, nodes: Sequence[Node], task: str, *role: str | None) -> list[Message]:
    return [
        *_told(tree, tree.options.scope, *role, tree.turn.scope.background),
        *tree.turn.scope.talk,
        *findings_message(tree.findings_of(nodes)),
        user(prompts.with_additions(tree.additions, task)),
    ]


def _told(tree: Tree, *texts: str | None) -> list[Message]:
    if shares_its_start(tree):
        texts = tuple(Volatile(text) for text in texts if text)
    return system(*texts, facts_text(tree.turn.beliefs))


async def expand(tree: Tree, node: Node) -> list[Node]:
    """Give the node its next thoughts. With no new one, or if the call fails, its line ends."""
    options, step, is_root = tree.options, tree.step_of(node), node is tree.root
    terse, plans = step.team.profiles[options.model].terse, options.interim_execution
    shape = prompts.thoughts_shape(options.branching, terse, plans)
    task = prompts.next_steps(node, tree.lessons, tree.number, tree.shares_comments and not terse)
    role = prompts.PLANNER if plans else prompts.TERSE_THINKER if terse else prompts.THINKER
    messages = briefing(tree, [node], task, role, prompts.THINKER_CODE if options.sandbox else None)
    said = None
    for _ in range(2 if is_root else 1):  # Without the first thoughts there is no search at all.
        if said is None:
            with tree.working_on([node], "think on from here"), _only_reading(step):
                said = await step.call_for(
                    shape,
                    options.model,
                    messages,
                    use_tools=True,
                    shares_its_start=shares_its_start(tree),
                )
    if said is None and is_root:
        raise tree.failures.pop()
    taken = {each.thought.content for each in node.line}
    steps = [text for text in said.steps if text not in taken] if said else []
    # Nothing is solved before the first step, whatever the model says.
    if said is None or not steps or (said.finished and not is_root):
        tree.change(node, ends=True, reflection=said.reflection if said else "")
        return []
    tree.change(node, expanded=True, reflection=said.reflection)
    ends = node.depth + 1 >= options.max_depth
    return [tree.add(node, Thought(content=text, ends=ends)) for text in steps[: options.branching]]


@contextmanager
def _only_reading(step: Turn) -> Iterator[None]:
    """The root's step also writes the answer, for which it may have tools that change things."""
    scope, step.scope = step.scope, step.scope.only_reading()
    try:
        yield
    finally:
        step.scope = scope


async def carry_out(tree: Tree, node: Node) -> None:
    """With interim execution, fill in the node's output, running its code if it has any."""
    options, step, sandbox = tree.options, tree.step_of(node), tree.options.sandbox
    if not options.interim_execution or node is tree.root or node.thought.output is not None:
        return
    with tree.working_on([node], "carry this out"):
        output = node.thought.content
        if not (sandbox and code_in(output)):
            role = (prompts.EXECUTOR, prompts.EXECUTOR_CODE if sandbox else None)
            output = (
                await step.call(options.model, briefing(tree, [node], prompts.so_far(node), *role))
            ).text
        code = code_in(output) if sandbox else None
        if sandbox and code:
            tree.change(node, code=code)
            output = await step.effects.run((code, sandbox), partial(run_code, code, sandbox))
        tree.change(node, output=output)


async def answer_from(tree: Tree, step: Turn, tips: Sequence[Node]) -> str:
    step.scope.own_findings.extend(tree.findings_of(tips))
    # The rivals of the first step are other answers to the request, which a small model mixes up.
    weighs_rivals = step is tree.turn and not step.team.profiles[tree.options.writer].terse
    rivals = [node for node in tree.root.children if weighs_rivals and node.thought.pruned]
    return await write(tree, step, prompts.answer_from(tips, rivals, tree.shares_comments))


async def write(tree: Tree, step: Turn, task: str) -> str:
    """The only role that gets the system message."""
    options, task = tree.options, prompts.with_additions(tree.additions, task)
    scope = step.scope
    told = (*scope.instructions, options.scope, prompts.WRITER, scope.fill(options.system_message))
    messages = [*_told(tree, *told), *scope.talk, *findings_message(scope.findings)]
    return (await step.call(options.writer, [*messages, user(task)])).text
