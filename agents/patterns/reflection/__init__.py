"""`kind = "reflection"`: a writer drafts, critics review, and the writer revises."""
