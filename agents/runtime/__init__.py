"""Turns, their effects, and the events that those leave."""
