import pytest

from ponder.agents.tools.sandbox import SandboxLimits, code_in, run_code

LIMITS = SandboxLimits(timeout=0.5, memory_mb=32, output_chars=100)


@pytest.mark.parametrize(
    ("code", "result"),
    [
        (
            "import itertools\nprint(sum(map(max, itertools.product(range(1, 7), repeat=3))))",
            "1071",
        ),
        ("print('a')\n2 + 2", "a\n4"),
        ("x = 1", "printed nothing"),
        ("print('before')\n1 / 0", "before\nThe code failed with ZeroDivisionError"),
        ("sums = {'a': 1, 'b': 2}\nprint(max(sums, key=sums.get) * 2)", "bb"),
        ("print(sorted(map(str.strip, [' b', 'C', 'a ']), key=str.lower))", "['a', 'b', 'C']"),
        ("def f(:", "failed with SyntaxError"),
        ("while True: pass", "failed with TimeoutError"),
        ("import time\ntime.sleep(60)", "failed with TimeoutError"),
        ("[0] * 10**8", "failed with MemoryError"),
        ("print('a' * 10000)", "a" * 50 + "\n(9,901 characters are left out here)"),
        ("2 ** 100000", "failed with "),
        ("import socket", "failed with ModuleNotFoundError"),
    ],
)
async def test_code_gives_its_result_or_its_error_within_limits(code, result):
    assert result in await run_code(code, LIMITS)


async def test_code_can_neither_read_nor_write_a_file(tmp_path):
    (file := tmp_path / "mine.txt").write_text("private")
    assert "PermissionError" in await run_code(f"open({str(file)!r}).read()", LIMITS)
    assert "PermissionError" in await run_code(f"open({str(file)!r}, 'w').write('x')", LIMITS)
    assert file.read_text() == "private"


def test_only_python_blocks_count_as_code():
    assert code_in("Run:\n```python\n  a = 1\n```\nand\n```sh\nls\n```") == "a = 1"
    assert code_in("No code") is None
