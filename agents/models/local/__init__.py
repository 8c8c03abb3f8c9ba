"""Models that run on this machine, under llama.cpp."""
