"""What `ponder eval` measures of a ladder in particular, and how it calibrates one."""
