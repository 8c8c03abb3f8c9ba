"""The output of `ponder eval`."""
