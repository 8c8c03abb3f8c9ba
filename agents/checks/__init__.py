"""Checks: each takes an answer, and says whether it passed, failed or could not be told."""
