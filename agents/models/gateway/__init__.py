"""The one way to a model, whatever its provider. Nothing else imports litellm."""

from ponder.agents.models.gateway.gateway import Gateway

__all__ = ["Gateway"]
