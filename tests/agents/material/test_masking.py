import random
import string
import sysconfig
from pathlib import Path

import pytest

from ponder.agents.errors import BadInput
from ponder.agents.material.document import Document
from ponder.agents.material.masking import masked, masked_document, masks_in, restored
from tests.support.made_up_secrets import KINDS, planted

KEY_LINES = ["".join(random.Random(n).choices(string.ascii_letters, k=64)) for n in range(3)]
PEM = "\n".join(
    ["-----BEGIN RSA PRIVATE KEY-----", *KEY_LINES, "Zm9vYg==", "-----END RSA KEY-----"]
)


@pytest.mark.parametrize("kind", KINDS)
def test_a_secret_is_masked_on_its_line_and_restored(kind):
    for seed in range(30):
        line, secret = planted(kind, random.Random(seed))
        text = f"before\n{line}\nafter\n"
        sent = masked(text)
        assert secret[-10:] not in sent and len(masks_in(sent)) == 1, line
        assert sent.startswith("before\n") and sent.endswith("\nafter\n") and sent.count("\n") == 3
        assert masked(sent) == sent and restored(sent, text) == text


@pytest.mark.parametrize(
    "line",
    [
        "password = get_password(user)",
        "    password: SecretStr",
        "def sign(private_key: Ed25519PrivateKey, token: str = None):",
        "connect(password=args.password2, api_key=API_KEY_2)",
        'PASSWORD_FIELD = "password"',
        '"password": "Enter your password"',
        "DB_PASSWORD=${DB_PASSWORD}",
        "api_key: <your-key-here>",
        "postgres://user:password@localhost/db and http://localhost:8080/@me",
        'url = f"postgres://{user}:{secret}@{host}"',
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        'key = "550e8400-e29b-41d4-a716-446655440000"',
        "max_tokens = 100000; task-runner-for-python312-builds",
        "type Map = { [key:string]: number }",
        "token: 3 of 4 were used",
    ],
)
def test_ordinary_code_is_left_alone(line):
    assert masked(line) == line and not masks_in(line)


def test_so_is_a_whole_package():
    files = list(Path(sysconfig.get_path("stdlib"), "email").glob("*.py"))
    assert len(files) > 10 and all(masked(text) == text for text in map(Path.read_text, files))


@pytest.mark.parametrize(
    "text", [PEM, f'{{"k": "{PEM}"}}'.replace("\n", "\\n"), PEM.replace("\n", "\n+")]
)
def test_a_private_key_is_masked_in_a_file_in_json_and_in_a_diff(text):
    sent = masked(text)
    assert not any(line[4:20] in sent for line in KEY_LINES) and "Zm9v" not in sent
    assert "BEGIN RSA PRIVATE KEY" in sent and restored(sent, text) == text


@pytest.mark.parametrize("colour", ["", "\x1b[32m"])
def test_a_diff_of_a_secret_file_keeps_only_the_names_of_its_variables(colour):
    diff = (
        "--- a/.env\n+++ b/.env\n@@ -2,2 +2,2 @@ HOST=walnut\n REGION=almond\n\n-SALT=pecan\n"
        "+cashew\n--- a/app.py\n+++ b/app.py\n@@ -1 +1 @@\n-NUT=1\n+NUT=hazel\n"
    )
    sent = masked("".join(colour + line for line in diff.splitlines(keepends=True)))
    assert not any(nut in sent for nut in ("walnut", "almond", "pecan", "cashew"))
    assert "-SALT=[secret:SALT-" in sent and "+NUT=hazel" in sent


def test_so_does_a_line_that_grep_found_in_one():
    sent = masked("./.env:3:SALT=pecan\napp.py:9:SALT=read()\n.env: no such file\n")
    assert "pecan" not in sent and sent.endswith("app.py:9:SALT=read()\n.env: no such file\n")


def test_a_secret_is_masked_wherever_else_it_stands():
    assert "h4zel9nut" not in masked('DB_PASSWORD="h4zel9nut"\nmysql -ph4zel9nut')


def test_pages_keep_their_text():
    pages = ["password = h4zel9nut", "second", "api_key: 'x9Kq2mT7'", "fourth"]
    document = masked_document(Document.from_pages("a.pdf", pages, "page"))
    assert [document.excerpt(n, n).text.strip() for n in (2, 4)] == ["second", "fourth"]


def test_a_mask_is_restored_only_from_its_own_file(monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres16")
    compose, other = "postgres16:\n  password: h4zel9nut\n", "password: 0ther9nut\n"
    sent = masked(compose)
    assert sent.startswith("[key:POSTGRES_PASSWORD]:\n  password: [secret:password-")
    assert restored(f"# new\n{sent}", compose) == f"# new\n{compose}"
    for line in sent.splitlines():
        with pytest.raises(BadInput, match="did not come from that file"):
            restored(line, other)
    about_masks = "A key is shown as [key:OPENAI_API_KEY]."
    assert restored(about_masks + " Really.", about_masks) == about_masks + " Really."
