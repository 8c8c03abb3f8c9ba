"""Made-up secrets, in the lines in which people leave them."""

import string

_ALPHABET = string.ascii_letters + string.digits

KINDS = {
    "address": ("url: postgres://app:{}@db.internal/shop", "", 14),
    "address with no user": ("REDIS=redis://:{}@cache:6379", "p!$", 12),
    "stripe": ('STRIPE = "{}"', "sk_" + "live_", 32),
    "github": ('{{"args": ["--auth", "{}"]}}', "gh" + "p_", 36),
    "anthropic": ("client = make('{}')", "sk-" + "ant-api03-", 93),
    "google": ("https://maps.example/api?k={}&zoom=2", "AI" + "za", 35),
    "slack": ("use {} for the bot", "xox" + "b-1234567890-1234567890-", 24),
    "shell": ("export DB_PASSWORD={}", "", 14),
    "yaml": ("  password: {}", "", 14),
    "python": ('SECRET_KEY: str = "{}"', "", 40),
    "json in json": (r'{{"text": "{{\"access_token\": \"{}\"}}"}}', "", 32),
    "header": ("curl -H 'Authorization: Bearer {}'", "", 32),
    "xml": ("<password>{}</password>", "", 14),
    "query": ("GET /hook?token={}&page=2", "", 24),
}


def planted(kind, dice):
    """A line, and the secret in it."""
    line, prefix, length = KINDS[kind]
    secret = prefix + "".join(dice.choices(_ALPHABET, k=length - 2)) + f"x{dice.randrange(10)}"
    return line.format(secret), secret
