"""`kind = "reasoning"`: a search over trees of thought."""
