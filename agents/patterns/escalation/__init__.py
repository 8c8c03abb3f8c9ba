"""`kind = "escalation"`: cheap tiers first, costly ones when those are unsure, then the human."""
