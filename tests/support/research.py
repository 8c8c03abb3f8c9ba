"""A folder with one fact in each file, and models that research it by what they are shown."""

import json
import re

from ponder.agents.models.tokens import estimate_tokens
from ponder.agents.tools.excerpts import next_first
from tests.support.checks import verdicts
from tests.support.provider import calling, shape_of, told

FACTS = {
    "mill": "The mill was built in 1821 by the parish.",
    "bridge": "The bridge was built in 1764 of grey stone.",
    "school": "The school was built in 1902 on the green.",
    "tower": "The tower was built in 1433 for a beacon.",
}
QUESTION = "How old are the village's buildings?"
_FILLER = "Sheep graze on the hill above the river, and the lanes are muddy in spring.\n"


def write_files(folder, filler=0):
    """`filler` is the tokens of other text in each."""
    folder.mkdir()
    for name, fact in FACTS.items():
        lines = round(filler * 100 / estimate_tokens(_FILLER * 100))
        (folder / f"{name}.md").write_text(f"{fact}\n{_FILLER * lines}")
    return folder


def part_on(name):
    return f"When was the {name} built?"


def plan(*names, **more):
    return json.dumps({"parts": list(map(part_on, names))} | more)


def worker_of(request):
    """The building that it asks about, if it is a worker's."""
    is_a_worker = "You research one part" in told(request)
    return re.search(r"When was the (\w+) built\?", told(request))[1] if is_a_worker else None


def is_the_writers(request):
    return "Workers have read" in told(request)


def diligent(request):
    if shape_of(request) == "Plan":
        return plan(*FACTS)
    if shape_of(request) == "Judgements":
        return verdicts("supported", is_cited=True)
    shown = {name: fact for name, fact in FACTS.items() if fact in told(request)}
    if name := worker_of(request):
        last = request["messages"][-1]
        first = next_first(last["content"]) if last["role"] == "tool" else 1
        if first and "tools" in request:
            return calling("read_file", path=f"{name}.md", first=first)
        return citing({name: shown[name]}) if name in shown else "It is not in the folder."
    return f"Everything: {citing(shown)}"


def citing(facts):
    numbered = list(enumerate(facts.items(), 1))
    claims = " ".join(f"The {name} is of {fact.split()[5]} [{n}]." for n, (name, fact) in numbered)
    return "\n".join([claims, "", *(f'[{n}] {name}.md: "{fact}"' for n, (name, fact) in numbered)])
