"""The model's three parts in growing a tree: to think, to carry a step out, and to answer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from ponder.agents.models.messages import Message, Volatile, system, user
from ponder.agents.models.structured import ShapeT
from ponder.agents.patterns.reasoning import decision_prompts, prompts
from ponder.agents.patterns.reasoning.nodes import Node
from ponder.agents.patterns.reasoning.standings import rivals_text
from ponder.agents.patterns.reasoning.thought import Thought
from ponder.agents.patterns.reasoning.tree import Tree
from ponder.agents.runtime.scope import findings_message
from ponder.agents.runtime.turn import Turn
from ponder.agents.runtime.variables import facts_text
from ponder.agents.tools.sandbox import code_in, run_code


def shares_its_start(tree: Tree) -> bool:
    """Whether all calls read one cached copy of the talk, and are told their part after it."""
    return tree.turn.scope.is_long and not tree.is_terse(tree.options.model)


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


async def think(
    tree: Tree, node: Node, shape: type[ShapeT], task: str, *role: str | None
) -> ShapeT | None:
    """None if the call fails."""
    step, messages = tree.step_of(node), briefing(tree, [node], task, *role)
    with tree.working_on([node], "think on from here"), _only_reading(step):
        return await step.call_for(
            shape,
            tree.options.model,
            messages,
            use_tools=True,
            shares_its_start=shares_its_start(tree),
        )
    return None


async def expand(tree: Tree, node: Node) -> list[Node]:
    """Give the node its next thoughts. With no new one, or if the call fails, its line ends."""
    options, is_root = tree.options, node is tree.root
    terse, plans = tree.is_terse(options.model), options.interim_execution
    shape = prompts.thoughts_shape(options.branching, terse, plans)
    task = prompts.next_steps(node, tree.lessons, tree.number, tree.shares_comments and not terse)
    role = prompts.PLANNER if plans else prompts.TERSE_THINKER if terse else prompts.THINKER
    code, said = prompts.THINKER_CODE if options.sandbox else None, None
    for _ in range(2 if is_root else 1):  # Without the first thoughts there is no search at all.
        said = said or await think(tree, node, shape, task, role, code)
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
    root, with_comments = tree.root, tree.shares_comments
    step.scope.own_findings.extend(tree.findings_of(root.options or tips))
    if root.options:
        return await write(tree, step, decision_prompts.decide(root, with_comments))
    # The rivals of the first step are other answers to the request, which a small model mixes up.
    rivals = [] if tree.is_terse(tree.options.writer) else root.rivals_of(tips)
    # How far the other rollouts of a wave have got depends on timing.
    told = [rivals_text(rivals, with_comments, not tree.options.simulates)] if rivals else []
    return await write(tree, step, prompts.answer_from(tips, told, with_comments))


async def write(tree: Tree, step: Turn, task: str) -> str:
    """The only role that gets the system message."""
    options, task = tree.options, prompts.with_additions(tree.additions, task)
    scope = step.scope
    told = (*scope.instructions, options.scope, prompts.WRITER, scope.fill(options.system_message))
    messages = [*_told(tree, *told), *scope.talk, *findings_message(scope.findings)]
    return (await step.call(options.writer, [*messages, user(task)])).text
