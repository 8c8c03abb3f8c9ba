"""Searches the web through litellm, at the provider that the config names."""

import asyncio
from typing import NamedTuple

from ponder.agents import limits
from ponder.agents.errors import Failure
from ponder.agents.models.credentials import key_in
from ponder.agents.models.gateway import litellm_loader
from ponder.agents.models.gateway.error_text import ErrorText
from ponder.agents.models.settings import WebSettings

_RESULTS = 8


class Hit(NamedTuple):
    address: str
    title: str
    snippet: str


async def search_web(settings: WebSettings, query: str) -> list[Hit]:
    key = settings.api_key_env and key_in(settings.api_key_env, "Web search")
    litellm = await litellm_loader.load()
    try:
        async with asyncio.timeout(limits.WEB_PAGE_SECONDS):
            found = await litellm.asearch(
                query, settings.search, _RESULTS, api_key=key, api_base=settings.api_base
            )
    except Exception as error:
        said = ErrorText.of(error, [key], None).message
        raise Failure(f"The search at {settings.search} failed ({said}).") from None
    return [Hit(each.url, each.title, each.snippet) for each in found.results[:_RESULTS]]
