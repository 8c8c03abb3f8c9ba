"""A made-up problem. A thought's name spells the path to it: "b", "ba"."""

import json
import re

from tests.support.provider import shape_of

# The tempting first step leads nowhere. Only "bbb" gives the right answer.
RATINGS = {"a": 9, "b": 6, "ba": 5, "bb": 8, "bba": 6, "bbb": 10}
BEST = "bbb"


def role_of(request):
    shape = shape_of(request)
    if shape is not None:
        return "thinker" if shape in ("Thoughts", "Choices", "Objections") else "grader"
    return "executor" if "Carry out only" in request["messages"][0]["content"] else "writer"


def line_of(request):
    """The name of the last step in the request, past any lessons."""
    task = request["messages"][-1]["content"]
    steps = re.findall(r"Step \d+: (\w+)", re.split(r"(?i)steps so far", task)[-1])
    return steps[-1] if steps else ""


class Landscape:
    def __init__(self, ratings=RATINGS, letters="ab"):
        self.ratings = ratings
        self.letters = letters

    def __call__(self, request):
        task = request["messages"][-1]["content"]
        if shape_of(request) == "Choices":
            return json.dumps({"kind": "puzzle", "options": []})
        match role_of(request):
            case "thinker":
                letters = "xy" if "something other than" in task else self.letters
                steps = [line_of(request) + letter for letter in letters]
                return json.dumps(
                    {"reflection": "So far so good.", "steps": steps, "finished": False}
                )
            case "grader":
                if names := re.findall(r"Candidate \d+ for the next step: (\w+)", task):
                    return json.dumps({"ratings": list(map(self._rating, names))})
                return json.dumps(self._rating(line_of(request)))
            case "executor":
                return f"Did {line_of(request)}"
        if tries := re.findall(r"Answer by (\w+)", task):
            return f"Merged {' '.join(tries)}"
        lines = [re.findall(r"Step \d+: (\w+)", notes)[-1] for notes in task.split("Notes:")[1:]]
        return f"Answer by {' and '.join(lines)}"

    def _rating(self, name):
        return {"comment": f"Remark on {name}", "rating": self.ratings.get(name, 2)}
