"""`import` and `export` know the config's keys, whatever else is in it."""

import json
from uuid import uuid4

import pytest

TABLE = """
[models.basic]
model = "openai/m"
api_key_env = "{variable}"
[mcp.tracker.headers]
X-Api-Key = "{written}"
"""
BESIDE = {
    "sound": "",
    "a plugin that is not run": 'plugins = ["missing.py"]',
    "an unknown key": "colour = 3",
    "broken TOML": '[ui\ntheme = "dark',
}


@pytest.fixture
def keys(monkeypatch, tmp_path):
    """New each time, as the process remembers them. `chat.json` quotes both."""
    variable, held, written = (f"V{uuid4().hex}1" for _ in range(3))
    monkeypatch.setenv(variable, held)
    said = [("user", f"Is it {held} or {written}?"), ("assistant", "Neither.")]
    messages = [{"role": role, "content": content} for role, content in said]
    (tmp_path / "chat.json").write_text(json.dumps(messages))
    return TABLE.format(variable=variable, written=written), (held, written)


@pytest.mark.parametrize("beside", BESIDE.values(), ids=BESIDE)
def test_an_import_stores_no_key(ponder, home, keys, beside):
    table, secrets = keys
    (home / "config.toml").write_text(beside + table)
    assert ponder("import", "chat.json").code == 0
    stored = b"".join(each.read_bytes() for each in home.rglob("sessions.db*"))
    assert b"Neither." in stored and not any(each.encode() in stored for each in secrets)


def test_an_export_hides_keys_that_were_stored_before_they_were_known(ponder, tmp_path, keys):
    table, secrets = keys
    session = ponder("import", "chat.json").out.strip()
    (tmp_path / "other.toml").write_text(table)
    exported = ponder("--config", "other.toml", "export", session).out
    assert "Neither." in exported and not any(each in exported for each in secrets)


def test_a_named_config_that_is_missing_is_an_error(ponder, keys):
    result = ponder("--config", "missing.toml", "import", "chat.json")
    assert result.code == 2 and "missing.toml" in result.err
