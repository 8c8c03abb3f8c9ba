"""`kind = "group"`: agents take the floor in turn, and hand it on by rule or by choice."""
