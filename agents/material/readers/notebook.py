"""Jupyter notebooks."""

import json
import re
from typing import Any

from ponder.agents.material.readers.html import html_text
from ponder.agents.material.readers.marks import not_read

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_EMBEDDED_PICTURE = re.compile(r"data:image/[\w+]+;base64,[\w+/=]+|(?<=\]\()attachment:[^)\n]+")


def read(data: bytes) -> list[str]:
    texts = []
    for number, cell in enumerate(json.loads(data)["cells"], 1):
        source = _EMBEDDED_PICTURE.sub(not_read("picture"), "".join(cell["source"]))
        code = f"```\n{source}\n```" if cell["cell_type"] == "code" else source
        texts.append(f"[cell {number}]\n{code}")
        texts += (f"[output]\n{_output(each).rstrip()}" for each in cell.get("outputs", ()))
    return [_COLOUR.sub("", "\n\n".join(texts))]


def _output(output: dict[str, Any]) -> str:
    if output["output_type"] == "error":
        return "\n".join(output["traceback"]) or f"{output['ename']}: {output['evalue']}"
    forms = output.get("data") or {"text/plain": output.get("text", "")}
    if any(kind.startswith("image/") for kind in forms):
        return not_read("picture")
    # Beside a richer form, the plain one may be only the name of an object.
    shown = html_text("".join(forms["text/html"])) if "text/html" in forms else ""
    texts = (forms[kind] for kind in ("text/markdown", "text/latex", "text/plain") if kind in forms)
    return shown or "".join(next(texts, not_read("interactive output")))
