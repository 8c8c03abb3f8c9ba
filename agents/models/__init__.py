"""Everything between an agent and a language model."""
