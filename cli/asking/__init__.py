"""The parts of `ponder ask`."""
