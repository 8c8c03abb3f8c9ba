"""Asking a server for its models has limits, and respects the user's proxy settings."""

import os
import traceback
from http.server import BaseHTTPRequestHandler

import pytest

from ponder.agents.errors import Failure
from ponder.agents.models.discovery import listing
from ponder.agents.models.discovery.listing import bearer, read_listing
from tests.support.provider import Provider

ENTRIES = [{"id": "a"}]


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def url(provider):
    provider.pages["/models"] = {"data": ENTRIES}
    return f"{provider.url}/models"


class Endless(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        while not self.server.closing:
            self.wfile.write(b" " * 100)

    def log_message(self, *arguments):
        pass


def test_an_endless_list_ends_at_the_size_limit(provider, url, monkeypatch):
    monkeypatch.setattr(listing, "_MAX_LISTING_BYTES", 1000)
    provider.RequestHandlerClass = Endless
    with pytest.raises(Failure, match="did not send a list"):
        read_listing(url, "data", {}, 60)


def test_an_endless_list_ends_at_the_deadline(provider, url, monkeypatch):
    monkeypatch.setattr(listing, "_MAX_LISTING_BYTES", float("inf"))
    provider.RequestHandlerClass = Endless
    with pytest.raises(Failure, match="did not answer within"):
        read_listing(url, "data", {}, 0.1)


@pytest.mark.parametrize("stray", ["\n", "é"])
def test_a_key_that_fits_no_header_is_not_quoted(url, stray):
    key = f"hidden{stray}half"
    with pytest.raises(Failure, match="could not be reached") as raised:
        read_listing(url, "data", bearer(key), 60)
    assert "hidden" not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("address", ["http://[", "http://127.0.0.1:port", "http://"])
def test_a_malformed_address_is_a_plain_failure(address):
    with pytest.raises(Failure, match="could not be reached"):
        read_listing(address, "data", {}, 60)


def test_a_proxy_is_used_unless_the_host_is_exempt(url, monkeypatch):
    proxy = Provider()
    try:
        proxy.pages[url] = {"data": [{"id": "by proxy"}]}
        monkeypatch.setenv("http_proxy", proxy.url)
        assert read_listing(url, "data", {}, 60) == [{"id": "by proxy"}]
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert read_listing(url, "data", {}, 60) == ENTRIES
    finally:
        proxy.close()


def test_a_socks_proxy_for_other_programs_does_no_harm(provider, url, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", provider.url.replace("http", "socks5"))
    assert read_listing(url, "data", {}, 60) == ENTRIES
