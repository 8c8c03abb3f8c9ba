"""Who and what `ponder serve` turns away."""

import asyncio
import json

import httpx
import pytest

from ponder.agents import limits
from tests.support.provider import Say
from tests.support.serving import KEY, said
from tests.support.waiting import until

HI = {"model": "chat", "messages": said("Hi")}


@pytest.fixture
async def http(serve):
    headers = {"authorization": f"Bearer {KEY}"}
    async with httpx.AsyncClient(
        base_url=str((await serve()).base_url), headers=headers, trust_env=False
    ) as http:
        yield http


def error_of(response):
    assert response.json()["error"].keys() == {"message", "type", "param", "code"}
    return response.status_code, response.json()["error"]["code"]


async def test_only_the_key_gets_in_and_no_web_page(http, provider):
    for headers, error in [
        ({"authorization": ""}, (401, "invalid_api_key")),
        ({"authorization": "Bearer é".encode()}, (401, "invalid_api_key")),
        ({"origin": "https://example.org"}, (403, "from_a_web_page")),
        ({"origin": "null"}, (403, "from_a_web_page")),
        ({"host": "example.org"}, (403, "unknown_host")),
    ]:
        assert error_of(await http.post("chat/completions", json=HI, headers=headers)) == error
    assert provider.requests == []
    assert (await http.get("models", headers={"origin": "vscode-file://vscode-app"})).is_success
    health = http.base_url.copy_with(path="/health")
    assert (await http.get(health, headers={"authorization": ""})).is_success


async def test_a_missing_route_says_so_without_a_key_and_the_others_need_one(http):
    del http.headers["authorization"]
    missing = await http.post("messages", headers={"x-api-key": KEY})
    assert error_of(missing) == (404, "unknown_url") and "/v1/responses" in missing.text
    for method, path in [("POST", "responses"), ("HEAD", "models"), ("GET", "models/chat")]:
        assert (await http.request(method, path)).status_code == 401


async def test_an_editor_gets_through_a_preflight_and_a_web_page_does_not(http):
    asks = {"authorization": "", "access-control-request-method": "POST"}
    asks["access-control-request-headers"] = "authorization,content-type"
    editor = {"origin": "app://obsidian.md"}
    allowed = await http.options("chat/completions", headers=asks | editor)
    assert allowed.is_success and "authorization" in allowed.headers["access-control-allow-headers"]
    assert "access-control-allow-origin" in (await http.get("models", headers=editor)).headers
    page = await http.options("chat/completions", headers=asks | {"origin": "https://example.org"})
    assert page.status_code == 403 and "access-control-allow-origin" not in page.headers


async def test_a_bad_request_is_named_and_costs_nothing(http, provider):
    far = [{"type": "image_url", "image_url": {"url": f"{provider.url}/cat.png"}}]
    stray = [*said("Hi"), {"role": "tool", "tool_call_id": "a", "content": "1"}]
    no_schema = {"type": "json_schema", "json_schema": {"schema": {"type": 5}}}
    for body, words in [
        ("{", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ([], "dictionary"),
        (json.dumps(HI | {"min_p": float("nan")}), "finite"),
        ({"model": "chat"}, "messages"),
        (HI | {"messages": said(" ")}, "empty"),
        ({"model": "escalate", "messages": said("Hi", "Hello")}, "last message"),
        ({"model": "escalate", "messages": said("Hi"), "logit_bias": {"7": 1}}, "needs one model"),
        (HI | {"messages": said([{"type": "file", "file": {"file_id": "f"}}])}, "file_data"),
        (HI | {"messages": said([{"type": "file", "file": {"file_data": "?"}}])}, "not base64"),
        (HI | {"messages": said([{"type": "input_audio"}])}, "must be text, an image"),
        (HI | {"tools": [{"type": "custom", "custom": {"name": "a"}}]}, 'the type "function"'),
        (HI | {"tool_choice": "required"}, "no tools"),
        (HI | {"functions": [{"name": "tide"}]}, "Use tools"),
        (HI | {"logprobs": True}, "logprobs: "),
        (HI | {"web_search_options": {}}, "web_search_options: "),
        (HI | {"api_base": provider.url}, "api_base: "),
        (HI | {"messages": said(far)}, "data: address"),
        (HI | {"messages": stray}, "answers no call"),
        (HI | {"n": 2}, "n: "),
        (HI | {"reasoning_effort": "lots"}, "reasoning_effort"),
        (HI | {"response_format": no_schema}, "no JSON schema"),
    ]:
        content = body if isinstance(body, str) else json.dumps(body)
        response = await http.post("chat/completions", content=content)
        assert error_of(response)[0] == 400 and words in response.json()["error"]["message"], body
    unknown = await http.post("chat/completions", json=HI | {"model": "escalat"})
    assert error_of(unknown) == (404, "model_not_found") and "escalate" in unknown.text
    assert error_of(await http.post("embeddings")) == (404, "unknown_url")
    assert error_of(await http.get("chat/completions"))[0] == 405
    assert provider.requests == []


async def test_a_body_past_the_limit_is_refused_with_or_without_its_length(http, monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_BYTES", 100)

    async def pieces():
        yield b" " * 101

    for content in (b" " * 101, pieces()):
        response = await http.post("chat/completions", content=content)
        assert error_of(response) == (413, "request_too_large")


async def test_a_request_past_the_limit_is_refused_until_one_ends(http, provider, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS_AT_ONCE", 1)
    provider.script(middle=[held := Say("One", hold_at="One"), "Two"])
    first = asyncio.create_task(http.post("chat/completions", json=HI))
    await until(lambda: provider.requests)
    refused = await http.post("chat/completions", json=HI)
    assert error_of(refused) == (429, "rate_limit_exceeded") and refused.headers["retry-after"]
    held.release.set()
    assert (await first).is_success and (await http.post("chat/completions", json=HI)).is_success
