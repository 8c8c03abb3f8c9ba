import json
import random
import shutil
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from ponder.agents.formats.export import Export
from ponder.agents.formats.sanitize import (
    as_html,
    as_inert_markdown,
    as_literal_line,
    as_literal_text,
)
from ponder.agents.text.clean import one_line
from tests.support import hostile
from tests.support.hostile import NAME, OBEYED
from tests.support.pages import tags_in

ACTIVE = {"script", "img", "iframe", "i", "x"}


def viewed(markdown):
    """By a viewer that allows everything."""
    parser = MarkdownIt().enable("table")
    parser.validateLink = lambda url: True
    return parser.render(markdown)


def links_in(page):
    tags = tags_in(page)
    assert not ACTIVE & {tag for tag, _ in tags}, page
    links = {keys["href"] for _, keys in tags if "href" in keys}
    assert all(link.lower().startswith(("http://", "https://", "mailto:")) for link in links), page
    return links


async def test_outside_text_is_text_in_every_export(provider, configure, start, tmp_path):
    hostile.set_up(provider, configure)
    workspace = start()
    await hostile.converse(session := workspace.session(), tmp_path)

    def export(format, turn=None):
        text = Export(format, turn).of(workspace.store, workspace.store.session(session.id))
        assert not OBEYED.search(text.decode()), (format, turn)
        return text.decode()

    assert "https://example.org/" in links_in(export("html")) & links_in(viewed(export("md")))
    assert json.loads(export("json"))["turns"][1]["agent"] == NAME
    for format in ("tree", "sft", "dpo"):
        export(format, 4)
    for turn in session.turns:
        export("dot", turn.number)
        if shutil.which("dot"):
            drawn = [*ElementTree.fromstring(export("svg", turn.number)).iter()]
            assert sum(each.get("class") == "node" for each in drawn) == len(turn.steps)
            assert not any(each.tag.endswith(("}a", "}script", "}image")) for each in drawn)


@pytest.mark.parametrize(
    ("written", "exported"),
    [
        ("[a](https://example.org) [b](MAILTO:b@example.org)", None),
        ("`f[0](x) ![a](b)`\n\n```\n[a](b)\n```", None),
        ("[^1]: A note\n\n[1]: https://example.org", None),
        ("[a](file:///x)", r"[a\](file:///x)"),
        ("![a](https://example.org/a.png)", r"\![a](https://example.org/a.png)"),
        ("[a]: javascript:x", r"[a]\: javascript:x"),
        ("[1]: Smith (2020)", r"[1]\: Smith (2020)"),
        ("`a\n`<x>`", "`a\n`&lt;x>`"),
        ("`f(a,\nd[i](y), <x>)` and \\<x>", None),
        ("Call d[i](y), or self.f[a[0]](g(x)).", "Call `d[i](y)`, or `self.f[a[0]](g(x))`."),
        ("| a<br>b | <x> |\n|-|-|\n\nA <br>", "| a<br>b | &lt;x> |\n|-|-|\n\nA &lt;br>"),
        ("[a\nb]:\nfile:x 'c'", "[a\nb]\\:\nfile:x 'c'"),
        ("\\(a `\\) `<x>`", "```\n\\(a `\\) `<x>`\n```"),
    ],
)
def test_markdown_is_changed_only_as_far_as_it_must_be(written, exported):
    assert as_inert_markdown(written) == (exported or written)


def test_no_mixture_of_markdown_makes_a_tag_or_a_strange_link():
    dice = random.Random(0)
    pieces = [*"`[]()<>!\\$|: \n\n", "```", "<x>", "[a]", "(file:x)", "(http://a)", "file:x", "> "]
    pieces += ["- ", "    ", "|-|\n", "\\(", "\\)", "&#x202e;", "<file:x>", "[a]:"]
    pieces += ["d[i](y)", "<br>", r"\begin{a}", r"\end{a}", "\n```md\n", "\n```\n"]
    for _ in range(500):
        text = "".join(dice.choices(pieces, k=dice.randint(2, 12)))
        blocks = [
            as_inert_markdown(text),
            as_literal_text(text),
            f"# {as_literal_line(one_line(text))}",
        ]
        page = viewed("\n\n## Next\n\n".join(blocks) + "\n\n## End")
        links_in(page + as_html(text))
        assert page.endswith("<h2>End</h2>\n") and not OBEYED.search(as_html(text)), text


def test_a_further_reply_builds_no_further_parser(monkeypatch):
    as_inert_markdown("First")
    monkeypatch.delattr(MarkdownIt, "__init__")
    assert as_inert_markdown("A <b> tag") == "A &lt;b> tag"
