"""Compares a reply's final answer with a key (`compare.py`) or another reply (`agreement.py`).

The rules read an answer that is marked or stands alone. They leave prose undecided, for a model
to read, and would rather be undecided than mistaken.
"""
