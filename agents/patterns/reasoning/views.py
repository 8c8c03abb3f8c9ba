"""How thoughts, and what the human did to them, are shown."""

from textwrap import indent

from ponder.agents.patterns.reasoning.nodes import Node, rank, trees_in
from ponder.agents.patterns.reasoning.standings import SHORT, options_text, rivals_text
from ponder.agents.patterns.reasoning.thought import PAUSED, THOUGHT, Thought, thought_of
from ponder.agents.runtime.replies import Steer
from ponder.agents.runtime.step import Step
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.runtime.views import StepView, Tone, TurnView, Workings
from ponder.agents.text.clean import one_line
from ponder.agents.text.format import plural

_LONGEST_LABEL = 1000  # In characters.
_PRUNED = {
    "search": "pruned",
    "human": "pruned by you",
    "aside": "set aside",
    "check": "failed its check",
}
_MOST_FORKS = 8


def step_view(step: Step) -> StepView | None:
    if (thought := thought_of(step)) is None:
        return None
    facts = [plural(thought.visits, "visit")] if thought.visits else []
    sections = {
        "Output": thought.output or "",
        "Rating": thought.rating_details.removeprefix("Rating: ").replace("\n", " · ", 1),
        "Reflection": thought.reflection,
    }
    if step.kind != THOUGHT:  # The root of a tree.
        return StepView(facts=facts, sections=sections)
    who = "answer" if thought.is_answer else "you" if thought.by_human else ""
    mark, tone = _mark(thought)
    number = (thought.cost and f"−{thought.cost}") if thought.is_objection else step.score
    return StepView(
        label=f"{who}: " * bool(who) + one_line(thought.content, _LONGEST_LABEL),
        mark=mark if step.status == "idle" else "",
        tone=tone,
        badge=f"×{thought.visits}" if thought.visits else "",
        score_text="–" if number is None else f"{'!' * (thought.rated_by == 'human')}{number}",
        dimmed=thought.pruned is not None,
        folds=thought.pruned in ("search", "aside"),
        strong=thought.best,
        title="your thought" if thought.by_human else who or thought.role or "thought",
        state=_state(step, thought) + " · ungraded" * (number is None and not thought.by_human),
        facts=facts,
        body=thought.content,
        code=thought.code if thought.code and thought.code not in thought.content else "",
        sections=sections,
    )


def turn_view(turn: TurnRecord) -> TurnView | None:
    steps = [(step, thought_of(step)) for step in turn.steps.values() if step.kind == THOUGHT]
    thoughts = [(step, thought) for step, thought in steps if thought is not None]
    if not thoughts:
        return None
    best = [step for step, thought in thoughts if thought.best]
    deepest = max(best, key=lambda step: len(step.path), default=None)
    so_far = f" Best so far: {one_line(deepest.label, 160)}" if deepest else ""
    is_paused = any(step.data.get(PAUSED) for step in turn.steps.values() if step.kind != THOUGHT)
    doing = "paused at" if is_paused else "searching:"

    # A thought counts as added even if the search was stopped before it took that up.
    own = [thought for _, thought in thoughts if thought.by_human]
    texts = [*(each.content for each in own), *(s.text for s in turn.steers if s.action == "add")]
    withdrawn = {thought.content for thought in own if thought.pruned == "human"}
    added = [text for text in dict.fromkeys(texts) if text not in withdrawn]
    told = ["\n".join(["While you worked on this, I added:", *added])] if added else []
    trees = trees_in(turn.steps.values()) if turn.status != "running" else []
    if notes := "\n".join(filter(None, (_notes(root, not turn.ground_truth) for root in trees))):
        told.append(f"<notes_of_your_search>\n{notes}\n</notes_of_your_search>")
    return TurnView(
        activity=f"{doing} {plural(len(thoughts), 'thought')}.{so_far}",
        remarks=[remark for steer in turn.steers if (remark := _remark(turn, steer))],
        told_later="\n\n".join(told),
        needs_room=True,
        workings=_workings(trees, len(thoughts)),
    )


def _notes(root: Node, with_comments: bool) -> str:
    """What a later turn needs, to say why another line was not taken."""
    if root.options:
        return options_text(root, with_comments, SHORT)
    best = root.best_tip()
    forks = [child for node in best.line for child in node.children if child.thought.pruned]
    rivals = list(dict.fromkeys([*root.rivals_of([best]), *forks[:_MOST_FORKS]]))
    return rivals_text(rivals, with_comments) if rivals else ""


def _workings(trees: list[Node], thought_count: int) -> Workings | None:
    """The steps that led to the answer, each with what the grader made of it."""
    best = max((root.best_tip() for root in trees), key=rank, default=None)
    if not (line := [node.thought for node in best.line] if best else []):
        return None
    if best and best.parent and best.thought.role:
        title = f"{plural(len(best.parent.options), 'option')} weighed"
        return Workings(title, options_text(best.parent, with_comments=True))
    items = []
    for number, thought in enumerate((each for each in line if not each.is_answer), 1):
        parts = [thought.content, thought.output and f"Result: {thought.output}"]
        if thought.score:
            parts.append(f"> {thought.score}/10 {one_line(thought.comment, 2000)}")
        marker = f"{number}. "
        items.append(marker + indent("\n\n".join(filter(None, parts)), " " * len(marker)).lstrip())
    title = f"the best line · {plural(len(items), 'step')} of {plural(thought_count, 'thought')}"
    return Workings(title, "\n".join(items))


def _mark(thought: Thought) -> tuple[str, Tone]:
    if thought.pruned:
        return "⊘", "muted"
    if thought.is_objection:
        return "↓", "warning" if thought.cost else "muted"
    return ("★", "success") if thought.best else ("○", "primary")


def _state(step: Step, thought: Thought) -> str:
    if thought.pruned:
        return _PRUNED[thought.pruned]
    if step.status == "running":
        return "in work"
    if thought.role == "option":
        return "leads" if thought.best else "examined" if thought.ends else "not examined"
    if thought.role:
        return "counts against its option" if thought.is_objection else "binds every option"
    if thought.best:
        return "on the best line"
    return "followed" if thought.expanded else "ends here" if thought.ends else "open"


def _remark(turn: TurnRecord, steer: Steer) -> str | None:
    step = turn.steps.get(steer.step)
    where = f"“{one_line(step.label, 60)}”" if step and step.kind == THOUGHT else "the question"
    return {
        "prune": f"You pruned {where}.",
        "continue": f"You continued from {where}.",
        "add": f"You added “{one_line(steer.text)}”.",
        "rate": f"You rated {where} {steer.rating}/10.",
        "answer_now": "You asked for the answer now.",
    }.get(steer.action)
