"""Measures an agent on questions with known answers, and calibrates a ladder."""
