"""A made-up choice of a job queue."""

import json
import re

from tests.support.provider import shape_of

FATAL = "Celery does not survive for billing"
CONSTRAINT = "Our DBA forbids new write load"


class Decision:
    """Options by their ratings, and the objections to each by their costs."""

    def __init__(self):
        self.ratings = {"Postgres": 9, "Celery": 7, "SQS": 6, "Kafka": 2}
        self.objections = {"Postgres": {"Needs vacuuming": 1}, "Celery": {FATAL: 9}}
        self.sums = {}

    def __call__(self, request):
        task = request["messages"][-1]["content"]
        costs = {text: cost for each in self.objections.values() for text, cost in each.items()}
        match shape_of(request):
            case "Choices":
                return json.dumps({"kind": "decision", "options": list(self.ratings)})
            case "Objections":
                option = re.search(r"The option: (\w+)", task)[1]
                return json.dumps({"objections": list(self.objections.get(option, ()))})
            case "Ratings":
                names = re.findall(r"Option \d+: (\w+)", task)
                said = [{"comment": f"On {name}", "rating": self.ratings[name]} for name in names]
                return json.dumps({"ratings": said})
            case "Weights":
                texts = re.findall(r"Objection \d+: (.+)", task)
                said = [{"cost": costs[text], **self.sums.get(text, {})} for text in texts]
                return json.dumps({"ratings": said})
        return "Choose " + first[1] if (first := re.search(r"\n1\. (\w+)", task)) else None
