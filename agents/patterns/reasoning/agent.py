"""The reasoning agent: grows one tree or a forest, and answers from it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ponder.agents.errors import Declined, Failure
from ponder.agents.patterns.pattern import ExportCall
from ponder.agents.patterns.reasoning import prompts
from ponder.agents.patterns.reasoning.ag2_trees import from_ag2
from ponder.agents.patterns.reasoning.beam import beam_search
from ponder.agents.patterns.reasoning.exports import FORMATS
from ponder.agents.patterns.reasoning.mcts import Simulations
from ponder.agents.patterns.reasoning.model_calls import answer_from, write
from ponder.agents.patterns.reasoning.nodes import rank
from ponder.agents.patterns.reasoning.options import Options
from ponder.agents.patterns.reasoning.steering import take_steering
from ponder.agents.patterns.reasoning.thought import TREE
from ponder.agents.patterns.reasoning.tree import Tree
from ponder.agents.patterns.reasoning.weighing import weigh
from ponder.agents.runtime.parallel import at_once
from ponder.agents.runtime.replies import Reply
from ponder.agents.runtime.scope import Scope
from ponder.agents.runtime.turn import Turn
from ponder.agents.runtime.turn_record import TurnRecord
from ponder.agents.text.format import plural


class Reasoning(Options):
    grades = True
    keeps_its_text = True

    @classmethod
    def export_formats(cls) -> Mapping[str, Callable[[ExportCall], str]]:
        return FORMATS

    @classmethod
    def import_turn(cls, document: Any) -> TurnRecord | None:
        match document:
            case {"content": _} | [{"content": _}, *_]:
                return from_ag2(document)
        return None

    def equipped(self, scope: Scope) -> Scope:
        return replace(super().equipped(scope), shares_its_start=scope.is_long)

    async def reply(self, turn: Turn) -> Reply:
        trees = self._plant(turn)
        turn.reset({"search_method": self.method, "thought_count": 0, "best_score": 0})
        try:
            text = await self._conclude(turn, trees)
            # The human may have steered while the answer was being written.
            while any([take_steering(tree) for tree in trees]):  # noqa: C419 - each must look
                text = await self._conclude(turn, trees)
        except Failure as failure:
            # The cause of the last failure was probably that of the others, so a retry redoes all.
            raise Failure.of(
                [*(each for tree in trees for each in tree.failures), failure]
            ) from None

        if failures := [each for tree in trees for each in tree.failures]:
            count = plural(len(failures), "call")
            turn.notice(
                f"The search went on past {count} that failed. {failures[-1].problem.cause}"
            )
        model = turn.model or turn.team.models[self.writer].label
        return Reply(text=text, by=turn.author, model=model, step=turn.path)

    def _plant(self, turn: Turn) -> list[Tree]:
        inherited = sum(step.kind == TREE for step in turn.services.inherited)
        size = inherited if turn.services.inherited else self.forest_size
        forest: list[Tree] = []
        for number in range(1, max(size, 1) + 1):
            scope = turn.scope.only_reading().with_own_findings()
            Tree(turn.child(scope, f"tree {number}", TREE) if size > 1 else turn, self, forest)
        return forest

    async def _conclude(self, turn: Turn, trees: list[Tree]) -> str:
        if len(trees) == 1:
            return await self._search(trees[0])
        answers = [answer for answer in await at_once(map(self._search_in_forest, trees)) if answer]
        if not answers:
            raise trees[-1].failures.pop()
        turn.scope.own_findings.extend(
            each for tree in trees for each in tree.turn.scope.own_findings
        )
        return await write(trees[0], turn, prompts.merge(answers))

    async def _search_in_forest(self, tree: Tree) -> str | None:
        try:
            with tree.turn:
                return await self._search(tree)
        except Declined:
            raise
        except Failure as failure:
            tree.failures.append(failure)
            return None

    async def _search(self, tree: Tree) -> str:
        if self.method == "weigh" or tree.root.options:
            await weigh(tree)
        else:
            await (Simulations(tree).run() if self.simulates else beam_search(tree))
        best = tree.root.best_tip()
        if best.parent and best.thought.is_answer and best not in tree.outdated:
            # A simulation wrote it, on the step of the thought that it follows.
            tree.answer, tree.turn.model = best.thought.content, tree.step_of(best.parent).model
        elif tree.answer is None:
            pools = self.answer_approach == "pool" and not (self.simulates or tree.hurried)
            tips = sorted(tree.root.tips(), key=rank, reverse=True) if pools else [best]
            tree.answer = await answer_from(tree, tree.turn, tips)
        tree.turn.report(text=tree.answer)
        return tree.answer
