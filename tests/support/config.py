"""A config whose three roles are scripted models."""

MODELS = {"basic": "small", "intermediate": "middle", "advanced": "large"}
STATED = '[agents.escalate]\nconfidence = "stated"\n'
"""Has the ladder ask for JSON."""


def model_tables(provider, rising_prices=False, **role_lines):
    """At one price for all, no second opinion costs less than the top tier, so none is bought."""
    prices = dict(zip(MODELS, (1, 3, 15) if rising_prices else (1, 1, 1), strict=True))
    return "\n".join(
        f'[models.{role}]\nmodel = "openai/{name}"\napi_base = "{provider.url}/v1"\n'
        f"price = {{ input = {prices[role]}, output = {10 * prices[role]} }}\n"
        f"{role_lines.get(role, '')}\n"
        for role, name in MODELS.items()
    )
