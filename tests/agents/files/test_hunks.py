import pytest

from ponder.agents.errors import BadInput
from ponder.agents.files.diffs import read_diff
from ponder.agents.files.hunks import patched

KETTLE = """\
import time

LIMIT = 90
DELAY = 2
TRIES = 3


def heat(water):
    while water.cold():
        time.sleep(DELAY)
    return water
"""
USERS = """\
def load_user(id):
    row = fetch(id)
    return row


def load_admin(id):
    row = fetch( id)
    return row
"""
CONFIG = "[admin]\nname = 1\n[user]\nport = 1\n"
SLEEP = "        time.sleep(DELAY)\n"
CHECK = "    row = fetch(id)\n+    check(row)\n     return row\n"

SLIPS = {
    "a blank line left out": ("@@ -1,3 @@\n import time\n-LIMIT = 90\n+LIMIT = 95\n", "90", "95"),
    "a blank line too many": ("@@\n LIMIT = 90\n \n-DELAY = 2\n+DELAY = 1\n", "= 2", "= 1"),
    "a blank line between changes": (
        "@@\n-import time\n-LIMIT = 90\n+import os\n+LIMIT = 95\n",
        "time\n\nLIMIT = 90",
        "os\n\nLIMIT = 95",
    ),
    "a line left out between changes": (
        "@@ -3,3 @@\n-LIMIT = 90\n+LIMIT = 95\n-TRIES = 3\n+TRIES = 5\n",
        "90\nDELAY = 2\nTRIES = 3",
        "95\nDELAY = 2\nTRIES = 5",
    ),
    "a line of context left out": (
        f"@@\n def heat(water):\n-{SLEEP}+        pass\n",
        SLEEP,
        "        pass\n",
    ),
    "context without its sign": (
        f"@@\ndef heat(water):\n    while water.cold():\n-{SLEEP}+        time.sleep(1)\n",
        "(DELAY)",
        "(1)",
    ),
    "only added, under such context": (
        "@@\n    while water.cold():\n+        stir()\n",
        SLEEP,
        "        stir()\n" + SLEEP,
    ),
    "a sign in place of a space": (
        "@@\n-   return water\n+   return 1\n+heat(2)\n",
        "return water\n",
        "return 1\nheat(2)\n",
    ),
    "a space after each sign": (
        "@@\n- LIMIT = 90\n+ LIMIT = 95\n@@\n TRIES = 3\n+ MORE = 1\n",
        "90\nDELAY = 2\nTRIES = 3",
        "95\nDELAY = 2\nTRIES = 3\nMORE = 1",
    ),
    "no indent": (
        "@@\n-time.sleep(DELAY)\n+if on:\n+    wait()\n",
        SLEEP,
        "        if on:\n            wait()\n",
    ),
    "tabs": (
        "@@\n-\treturn water\n+\tif on:\n+\t\treturn 1\n",
        "    return water",
        "    if on:\n        return 1",
    ),
    "two spaces a level": (
        "@@\n-  return water\n+  if on:\n+    return 1\n",
        "    return water",
        "    if on:\n        return 1",
    ),
    "a remark for a heading": (
        "@@ -1 +1 @@ raise the limit\n-LIMIT = 90\n+LIMIT = 95\n",
        "90",
        "95",
    ),
    "added at the start": ("@@ -1,1 +1,2 @@\n+import os\n import time\n", "im", "import os\nim"),
    "added at the end": (
        "@@ -11 +11,3 @@\n     return water\n \n+heat(1)\n",
        "return water\n",
        "return water\n\nheat(1)\n",
    ),
    "only removed": ("@@\n LIMIT = 90\n-DELAY = 2\n TRIES = 3\n", "DELAY = 2\n", ""),
}


def apply(text, hunks):
    return patched(text, read_diff("--- a/f\n+++ b/f\n" + hunks)[0])


@pytest.mark.parametrize(("hunks", "old", "new"), SLIPS.values(), ids=SLIPS)
def test_a_sloppy_hunk_is_applied_once(hunks, old, new):
    text, _ = apply(KETTLE, hunks)
    assert text == KETTLE.replace(old, new, 1)
    with pytest.raises(BadInput, match="Hunk 1 of f is already applied"):
        apply(text, hunks)


@pytest.mark.parametrize(
    ("text", "hunks", "cause"),
    [
        (USERS, f"@@ -7,2 +7,3 @@ def load_admin(id):\n {CHECK}", "line 2, outside what"),
        (USERS, f"@@ def load_admin(key)\n {CHECK}", "outside what"),
        (USERS, f"@@ load_admin\n {CHECK}", "outside what"),
        (USERS, f"@@ def load_guest(id):\n {CHECK}", "outside what"),
        (USERS, "@@ def load_user(id):\n-    row = fetch( id)\n", "line 7, outside what"),
        (USERS, f"@@ -7,2 +7,3 @@\n {CHECK}", "fits in 2 places"),
        (USERS, "@@\n-  return row\n+  return 1\n", "fits in 2 places"),
        ("def a():\n  x\ndef b():\n  y\n", "@@\n def a():\n-  y\n+  z\n", "fits nowhere"),
        (CONFIG, "@@\n [admin]\n-port = 1\n+port = 2\n", "fits nowhere"),
        (CONFIG, "@@ [admin]\n-port = 1\n+port = 2\n", "outside what"),
        ("a\nb\nc\nc\n", "@@\n a\n-c\n", "fits nowhere"),
        ("a\n" + "b\n" * 6 + "c\n", "@@\n a\n-c\n", "fits nowhere"),
        (KETTLE, "@@\n LIMIT = 90\n+MORE = 1\n TRIES = 3\n", "leaves out line 4"),
        (KETTLE, "@@\n-LIMIT = 90\n-TRIES = 3\n+ALL = 1\n", "leaves out line 4"),
        (KETTLE, "@@\n-LIMIT = 90\n+LIMIT = 95\n+DELAY = 2\n TRIES = 3\n", "leaves out line 4"),
        (KETTLE, "@@\n LIMIT = 90\n \n+MORE = 1\n", "beside a blank one"),
        (KETTLE, "@@\n+MORE = 1\n \n DELAY = 2\n", "beside a blank one"),
        (KETTLE, "@@\n-  return water\n+        return 1\n", "depth of its new lines"),
        ("import os\n\n" + KETTLE, "@@\n+import os\n import time\n", "already applied"),
        ("import os\nimport re\n" + KETTLE, "@@ -1\n+import os\n import time\n", "already applied"),
        ("x = 2\ny\nx = 1\n", "@@ -1 +1 @@\n-x = 1\n+x = 2\n", "already applied"),
    ],
)
def test_a_place_in_doubt_is_refused(text, hunks, cause):
    with pytest.raises(BadInput, match=cause):
        apply(text, hunks)


def test_a_heading_decides_before_a_line_number_and_the_move_is_noted():
    text, notes = apply(USERS, "@@ -3 +3 @@ def load_admin(id):\n-    return row\n+    return 1\n")
    assert text == USERS.removesuffix("row\n") + "1\n"
    assert notes == ["Hunk 1 has moved to line 8."]


def test_a_hunk_does_not_match_what_another_has_added():
    assert apply("a\nb\n", "@@\n-a\n+b\n+c\n@@\n-b\n+B\n")[0] == "b\nc\nB\n"
