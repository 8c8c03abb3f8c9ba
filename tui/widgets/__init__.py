"""Widgets show state and post messages. They never call a model or the database."""
