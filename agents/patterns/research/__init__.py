"""`kind = "research"`: the ablest model plans and writes, and cheap ones read for it."""
