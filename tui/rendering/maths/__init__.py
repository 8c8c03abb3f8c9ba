"""LaTeX in a reply, as Unicode. What cannot be converted stays as it was written."""

from ponder.tui.rendering.maths.formula import render_display
from ponder.tui.rendering.maths.rules import maths_rules

__all__ = ["maths_rules", "render_display"]
