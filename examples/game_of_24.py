"""Game of 24: a model proposes moves, and a program, not a model, says how good they are.

    .venv/bin/python examples/game_of_24.py 4 9 10 13

It uses the models that ponder would. The search is saved, so `ponder --continue` shows its tree.
"""

import asyncio
import operator
import re
import sys
from fractions import Fraction
from itertools import permutations

from ponder.agents import Line, Reasoning, Workspace

SCOPE = """\
Combine four numbers into 24. Each step takes two of the numbers that are left and replaces them \
by their sum, difference, product or quotient. Write a step as its equation alone: 8 / 2 = 4"""

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
NUMBER = r"\(?(-?\d+(?:\.\d+|/\d+)?)\)?"
MOVE = re.compile(rf"{NUMBER}\s*([-+*/])\s*{NUMBER}\s*=\s*{NUMBER}")


def play(numbers: list[Fraction], steps: list[str]) -> list[Fraction]:
    """The numbers that are left after the steps. Raises ValueError at an illegal one."""
    left = list(numbers)
    for step in steps:
        move = MOVE.search(step.translate(str.maketrans("×x÷−", "**/-")))
        if move is None:
            raise ValueError("That is not an equation of two numbers.")
        a, b, claimed = (Fraction(move[group]) for group in (1, 3, 4))
        for number in (a, b):
            if number not in left:
                raise ValueError(f"There is no {number} left.")
            left.remove(number)
        if OPERATORS[move[2]](a, b) != claimed:
            raise ValueError("The arithmetic is wrong.")
        left.append(claimed)
    return left


def can_make_24(numbers: list[Fraction]) -> bool:
    if len(numbers) == 1:
        return numbers[0] == 24
    return any(
        can_make_24([apply(a, b), *rest])
        for a, b, *rest in set(permutations(numbers))
        for apply in OPERATORS.values()
        if b or apply is not operator.truediv
    )


def check(line: Line) -> tuple[float, str]:
    try:
        left = play([Fraction(n) for n in re.findall(r"\d+", line.question)[:4]], line.steps)
    except (ValueError, ZeroDivisionError) as fault:
        return 0, str(fault)
    shown = ", ".join(map(str, left))
    return (1, f"Left: {shown}.") if can_make_24(left) else (0.2, f"{shown} cannot make 24.")


async def main(numbers: list[str]) -> int:
    solver = Reasoning(
        model="advanced",
        grader=check,
        scope=SCOPE,
        max_depth=3,
        branching=6,
        answer_approach="best",
    )
    async with Workspace(agents={"solver": solver}) as workspace:
        turn = await workspace.session().send(f"Use {' '.join(numbers)} to make 24.", "solver")
    if turn.reply is None:
        print(turn.problem or "Run ponder once first, to fetch its models.", file=sys.stderr)
        return 1
    print(turn.answer)
    thoughts = (step.data["thought"] for step in turn.steps.values())
    solved = any(each.best and each.rating_details.endswith("Left: 24.") for each in thoughts)
    print(
        "The checker confirms the line behind this." if solved else "The search found no solution."
    )
    return 0 if solved else 1


if __name__ == "__main__":
    if len(sys.argv) != 5 or not all(number.isdecimal() for number in sys.argv[1:]):
        sys.exit("Give four whole numbers, such as: 4 9 10 13")
    sys.exit(asyncio.run(main(sys.argv[1:])))
