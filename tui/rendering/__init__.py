"""From state to styled lines. Nothing here knows of widgets."""
