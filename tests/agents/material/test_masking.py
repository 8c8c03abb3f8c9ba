import random
import re
import string
import subprocess
import sysconfig
from pathlib import Path

import pytest

from ponder.agents.errors import BadInput
from ponder.agents.material.document import Document
from ponder.agents.material.masking import (
    masked,
    masked_document,
    masking_notices,
    masks_in,
    restored,
)
from tests.support.documents import write_files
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
        'password = "«MyPassword1»"',
        'password = "«correct horse battery 9»"',
        'password = "«84629173»"',
        'password = b"«Hunter14xyz9»"',
        'password = "«/Hunter9xyz»"',
        'password = "«$uper9secret»"',
        "password = '«@Hunter9»'",
        "password: «%Hunter9»",
        "password: «Summer.Rain2024»",
        "password: «hunter2»",
        "password: «correct-horse-9»",
        'DB_PASSWORD="«Correct horse 9»"',
        "postgres://app:«%40Hunter9xyz»@db",
        "postgres://app:«p@ss9word»@db/a@b",
        "postgres://me@corp.com:«Hunter18xyz9»@db",
        "DB_PASSWORD_PROD=«hunter22»",
        "API_KEY_2 = '«hunter22»'",
        "stripe_key: «7f3a9c1e5b7d9f1a»",
        "MAILGUN=«7f3a9c1e5b7d9f1a»",
        "export SESSION_SALT='«Kk29newvalue77»'",
        "HOOK=https://hooks.example/«x9Kq2mT7b4Lw8»/post",
        "define('DB_PASSWORD', '«MyPassword1»');",
        "- name: DB_PASSWORD\n  value: «hunter22»",
        "Authorization: Token «7f3a9c1e5b7d9f1a»",
        "curl -u admin:«hunter22» localhost",
        "login --password «hunter22» --verbose",
        "**Password:** «hunter22»",
        "PASSWORD=«abc123;def456ghi»",
        "Server=db;Password=«hunter22»;Database=shop",
        'key = "Server=db;Password=«hunter22»"',
        "PASSWORD=${DB_PASSWORD:-«hunter22»}",
        'if password == "«hunter22»":',
        'user.setPassword("«hunter22»")',
        'char password[16] = "«hunter22»";',
        'db_key "«hunter22»";',
    ],
)
def test_all_of_a_secret_is_masked_and_nothing_else(line):
    text = re.sub("[«»]", "", line)
    [mask] = masks_in(sent := masked(text))
    assert sent == re.sub("«.*»", mask, line) and restored(sent, text) == text


@pytest.mark.parametrize(
    ("line", "signs", "length"),
    [
        ("SECRET_KEY = 'django-insecure-{}'", "!@#$%^&*(-_=+)", 50),
        ('password = "{}"', "!@#$%^&*()", 14),
        ("DB_PASSWORD={}", "!@#$%^&*()", 16),
        ("postgres://app:{}@db/shop", "+/", 24),
    ],
)
def test_strong_passwords_are_masked(line, signs, length):
    dice, alphabet = random.Random(1), string.ascii_letters + string.digits + signs
    texts = [line.format("".join(dice.choices(alphabet, k=length))) for _ in range(300)]
    whole = re.escape(line.replace("django-insecure-", "")).replace(r"\{\}", r"\[secret:\S+\]")
    assert len([text for text in texts if not re.fullmatch(whole, masked(text))]) <= 3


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
        "secret: Uint8Array;",
        "password: String!",
        "password: Base64String",
        "secret: bytes32",
        "    password=b(password),",
        "existingSecret: postgres-auth-v1",
        "first_pass = stage2_out",
        "password = $this->password;",
        '"password": "Must have at least 8 characters"',
        'input("Password: ").strip("x1")',
        'url = "?password="+word+"&page=1"',
        'PASSWORD="$DB_PASSWORD" PWD=/home/me/web2 DB_PASSWORD_FILE=/run/secrets/db1',
        "PASSWORD=$(cat secret.txt) PASSWORD_RESET_TIMEOUT=259200",
        "    SECRET_KEY=settings.SECRET_KEY,",
        "MODEL=gpt-4o-mini-2024-07-18 MAIN=AbstractSingletonFactoryBean",
        "docker run -u 1000:1000 --password-stdin image2",
        'fields = ("password", "password2")',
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


@pytest.mark.parametrize(
    "command",
    [
        "git diff --word-diff HEAD~",
        "git diff --color-words HEAD~",
        "git log -p --graph",
        "git log -p --graph --color",
        "grep -rn -C1 SALT my-2-app",
        "grep -r -C1 SALT my-2-app",
        "git grep -n -C1 SALT HEAD",
    ],
)
def test_so_do_the_other_forms_of_git_and_grep(command, tmp_path):
    commit = "git add -f . && git -c user.name=a -c user.email=a@a.test commit -qm Change"
    for salt in ("pecan", "cashew"):
        files = {
            ".env": f"HOST=walnut\nSALT={salt}\nREGION=almond\n",
            "z.sh": f"SALT={salt.upper()}\n",
        }
        write_files(tmp_path / "repo/my-2-app", files)
        subprocess.run(f"git init -q && {commit}", shell=True, cwd=tmp_path / "repo", check=True)
    sent = masked(subprocess.check_output(command.split(), cwd=tmp_path / "repo", text=True))
    assert not any(nut in sent for nut in ("walnut", "almond", "pecan", "cashew"))
    assert "REGION=[secret:" in sent and "CASHEW" in sent


def test_a_secret_file_keeps_only_its_plain_settings():
    settings = (
        "REGION=almond\nDEBUG=true\nZONE=eu-west-1\nAPI=https://db2.example.com/v1\nPORT=5432\n"
    )
    text = f"{settings}ADMIN=Summer24\nsmtp = 'hunter22'\ndb:5432:app:h4zel9nut\npassword walnut\n"
    sent = masked_document(Document("app/.env", text)).text
    assert sent.startswith(settings) and restored(sent, text) == text
    assert not any(each in sent for each in ("Summer", "hunter", "h4zel", "walnut"))
    assert masking_notices(sent, ".env") == ["Masked 4 secrets in .env: ADMIN, value, password."]
    assert masked_document(Document(".env", sent)).text == sent
    assert "Summer24" in masked_document(Document("notes.txt", text)).text


@pytest.mark.parametrize(
    "garbled",
    [
        "[secret:password]",
        "[Secret: password-3fa2]",
        r"\[secret:password-3fa2c1\]",
        "<secret:password-3fa2c1>",
        "[key: OPENAI_API_KEY]",
    ],
)
def test_a_garbled_mask_is_never_written_over_a_secret(garbled):
    with pytest.raises(BadInput, match="garbled"):
        restored(f"password: {garbled}\n", "password: h4zel9nut\n")
    assert restored(f"{garbled} Yes.", garbled) == f"{garbled} Yes."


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
