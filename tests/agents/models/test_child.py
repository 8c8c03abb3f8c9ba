from ponder.agents.models.local.child import Child

WORK = """
import os
from ponder.agents.models.local.child import run_as_child

def work(order, report):
    report(is_null=os.path.samestat(os.fstat(0), os.stat(os.devnull)))

run_as_child(work)
"""


async def test_a_child_works_with_no_read_of_its_standard_input_pending(tmp_path, monkeypatch):
    """On Windows, importing numpy would wait for that read."""
    (tmp_path / "work.py").write_text(WORK)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    await (child := Child()).start("work")
    assert await child.next_report() == {"is_null": True} and child.alive
    await child.stop()
