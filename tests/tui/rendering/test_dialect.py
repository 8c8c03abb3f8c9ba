"""Markdown as models write it reads alike in the app, while it streams, in /copy and in exports."""

import html
import re

import pytest
from markdown_it import MarkdownIt

from ponder.agents.formats.sanitize import as_html, as_inert_markdown
from ponder.agents.text.markdown.dialect import code_blocks
from ponder.tui.rendering.markdown import MarkdownLines
from tests.support.rendering import STYLES, text_of

VIEWER = MarkdownIt().enable("table")
README = "# Kettle\n\nInstall:\n\n```sh\nmake tea\n```\n\n## Care\nDescale __monthly__.\n"
ALIGN = "\\begin{align*}\na &= b*c \\\\\nd &= e*f \\\\\ng_1 &= \\{h\\}\n\\end{align*}"


def shown(source):
    """The app's lines, which are the same if the source arrives a character at a time."""
    streamed = MarkdownLines(80, STYLES)
    for end in range(len(source)):
        streamed.render(source[:end])
    assert streamed.render(source) == MarkdownLines(80, STYLES).render(source)
    return text_of(source, 80)


def text_in(page):
    return html.unescape(re.sub("<.*?>", "", re.sub(r"<br ?/?>\n?", "\n", page))).strip()


def cells_in(page):
    return [text_in(cell) for cell in re.findall(r"(?s)<td.*?>(.*?)</td>", page)]


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ("| count | `ls | wc -l` | skips dotfiles |", ["count", "ls | wc -l", "skips dotfiles"]),
        (r"| esc | `a \| b` | c \| d |", ["esc", "a | b", "c | d"]),
        ("| `|` | ``a`||`b`` | ` | ` |", ["|", "a`||`b", "|"]),
        ("a | `b|c` | d", ["a", "b|c", "d"]),
        ("| a | `b | c` |", ["a", "b | c", ""]),
        ("| a | b | c | d | e |", ["a", "b", "c | d | e"]),
        ("| P(A|B) | a||b | c |", ["P(A|B)", "a||b", "c"]),
        ("| ` | tick | `x` |", ["`", "tick", "x"]),
        ("| $5 | $10 | $ |", ["$5", "$10", "$"]),
        ("| $$ | cheap | $$ |", ["$$", "cheap", "$$"]),
        ("|$5|$|x|", ["$5", "$", "x"]),
        ("| `<br>` | b | c |", ["<br>", "b", "c"]),
    ],
)
def test_a_row_keeps_its_cells(row, cells):
    source = f"| A | `B|b` | C |\n|---|---|---|\n{row}"
    assert re.split(" {3,}", shown(source)[2]) == [cell for cell in cells if cell]
    assert cells_in(as_html(source)) == cells_in(VIEWER.render(as_inert_markdown(source))) == cells


@pytest.mark.parametrize(
    ("formula", "converted"),
    [("$|x|$", "|x|"), (r"\(P(a|b)\)", "P(a|b)"), (r"$\|x\|$", "‖x‖"), ("$$|x|$$", "|x|")],
)
def test_a_formulas_pipes_split_no_cell(formula, converted):
    source = f"| A | B |\n|---|---|\n| {formula} | last |"
    assert shown(source)[2].split() == [converted, "last"]
    assert cells_in(as_html(source)) == [formula, "last"]
    assert cells_in(VIEWER.render(as_inert_markdown(source)))[1] == "last"


@pytest.mark.parametrize("tag", ["<br>", "<br/>", " <BR /> "])
def test_br_breaks_a_line_in_a_cell(tag):
    source = f"| A | B |\n|---|---|\n| one{tag}**two** | x |"
    assert shown(source)[2:] == ["one   x", "two"]
    assert cells_in(as_html(source)) == ["one\ntwo", "x"]
    assert as_inert_markdown(source) == source


def assert_blocks(source, blocks):
    assert [each.code for each in code_blocks(source)] == blocks
    for page in (as_html(source), VIEWER.render(as_inert_markdown(source))):
        assert [text_in(each) for each in re.findall("(?s)<pre>.*?</pre>", page)] == [
            block.strip() for block in blocks
        ]


@pytest.mark.parametrize(
    ("language", "content"),
    [
        *((language, README) for language in ("markdown", "md", "text", "", "bash")),
        ("markdown", README * 2 + "```py\nx\n```\n"),
        ("markdown", "Run:\n\n```\nmake\n```\n\nOr:\n```\nninja\n```\nEnd\n"),
        ("markdown", "## Use\n```\nmake\n```\n"),
        ("markdown", "1. Run\n   ```sh\n   make\n   ```\n2. Then\n   ```\n   go\n   ```\n"),
        ("markdown", "- ```sh\n  make\n  ```\n"),
        ("markdown", f"```md\n{README}```\n"),
        ("markdown", "````sh\nmake\n````\n"),
        ("python", 'PROMPT = """\n```json\n{}\n```\n"""\n'),
        ("diff", " make\n ```\n-Old\n+New\n"),
    ],
)
def test_a_block_that_holds_fences_is_one_block(language, content):
    source = f"Save:\n\n```{language}\n{content}```\n\nThat is **all**.\n\n```sh\nls\n```"
    assert_blocks(source, [content, "ls\n"])
    lines = [f" {line}".rstrip() for line in content.splitlines()]
    assert shown(source)[-5 - len(lines) :] == [*lines, "", "That is all.", "", " sh", " ls"]


@pytest.mark.parametrize("margin", ["> ", "   ", "     "])
def test_a_block_in_a_quote_or_a_list_can_hold_fences(margin):
    lines = f"```md\n{README}```".split("\n")
    assert_blocks("1. Save\n" + "\n".join(margin + line for line in lines), [README])


def test_a_block_of_markdown_is_one_block_before_it_ends():
    assert_blocks(f"```markdown\n{README}", [README])


@pytest.mark.parametrize(
    "source",
    [
        "```markdown\n# A\n```\n\nThen:\n\n```\nb\n```\n\n```sh\nc\n```",
        "```markdown\n# A\n```\ngives\n```\nA\n```\nand\n```md\nb\n```",
        "```markdown\n# A\n\n```\nThat is all.",
        "```text\na\n```\n```text\nb\n```\n```\nc\n```",
        "```python\na\n\nThen:\n\n```sh\nb\n```\n\nDone.",
        "```text\na\n\n```sh\nb\n```\n\nOr:\n\n```\nc\n```\n\nDone.",
        "```python\na\n  ```\n\nThen:\n\n```\nb\n```\n\nDone.",
        "```markdown\na\n  ```\n\nThen:\n\n```sh\nb\n```\n\nDone.",
        "````markdown\n```sh\na\n````\n\nDone.\n\n~~~md\n```sh\n~~~",
        "- ```md\n  a\n- ```sh\n  b\n  ```\n\nDone.",
        "Write:\n\n    ```md\n    ```sh\n    ```\n    ```\n",
        "```python\nleft open",
    ],
)
def test_ordinary_blocks_are_read_as_commonmark_reads_them(source):
    tokens = VIEWER.parse(source + "\n")
    assert_blocks(source, [each.content for each in tokens if each.tag == "code"])
    assert as_inert_markdown(source).startswith(source) and shown(source)


@pytest.mark.parametrize(
    ("mark", "tag", "style"),
    [("**", "strong", "bold"), ("*", "em", "italic"), ("~~", "s", "strike")],
)
@pytest.mark.parametrize(
    "source",
    [
        "这是<“重点”>内容。",
        "这是<重点>内容。",
        "<注意：>不要，<（一）>和<《书》>abc",
        "これは<「重要」>です。<大事。>次",
        "<스크립트(script)>는 <50%>를 <API>가",
        '使用<"x">即可',
        "ภาษา<“ไทย”>ง่าย",
    ],
)
def test_emphasis_needs_no_spaces_around_it_in_cjk(source, mark, tag, style):
    written, phrases = re.sub("[<>]", mark, source), re.findall("<(.*?)>", source)
    [line] = MarkdownLines(80, STYLES).render(written)
    assert shown(written) == [re.sub("[<>]", "", source)]
    assert [part.text for part in line if getattr(part.style, style)] == phrases
    assert [*map(text_in, re.findall(f"<{tag}>(.*?)</{tag}>", as_html(written)))] == phrases


@pytest.mark.parametrize(
    ("source", "page"),
    [
        ("**Note:**text", "<strong>Note:</strong>text"),
        ('the**"a"**word', "the<strong>&quot;a&quot;</strong>word"),
        ("un**believ**able", "un<strong>believ</strong>able"),
        (
            "**a**/**b**, (*c*), *(d)*.",
            "<strong>a</strong>/<strong>b</strong>, (<em>c</em>), <em>(d)</em>.",
        ),
        ("**x**2 is big**", "<strong>x**2 is big</strong>"),
        ("**Total**(USD) ***both***", "<strong>Total</strong>(USD) <em><strong>both</strong></em>"),
        ("__Two words__ and _one_", "<strong>Two words</strong> and <em>one</em>"),
        (r"**C:\dir\** 1\. \*a\* \$5 a\_b", r"<strong>C:\dir\</strong> 1. *a* $5 a_b"),
    ],
)
def test_emphasis_and_escapes_that_were_meant_are_read(source, page):
    assert as_html(source) == f"<p>{page}</p>\n"


@pytest.mark.parametrize(
    "source",
    [
        "d[i](y) and handlers[name](*args, **kwargs)",
        "[a](file:///x) and <std::vector>",
        "__init__.py, obj.__dict__ and __FILE__",
        "x**2 + y**2, base**exp + a**(b) and a[0]*b[1]*c",
        "f(**a) + g(**b)",
        "char**, int**",
        "体积=长*宽*高",
        "COUNT(*) / COUNT(*), '*' or '*'",
        "(.*) and (.*)",
        "src/**/*.ts, **/*.py, *.* and a/*/b/*/c",
        r"\\host\share, C:\Users\.ssh\_old\*.txt and ^\d+\.\d+\$",
        r"\{1, 2\} and \"quoted\"",
        "make \\\nall",
        "A <br> tag",
        r"Write \begin{align} and \end{align} around it",
    ],
)
def test_code_that_a_model_left_unmarked_is_kept(source):
    assert "\n".join(shown(source)) == text_in(as_html(source)) == source


def test_a_viewer_shows_an_unmarked_call_as_it_was_written():
    source = "Call d[i](y), f(x)[0](z) or [g](h)."
    assert text_in(VIEWER.render(as_inert_markdown(source))) == source


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        (ALIGN, ["     a = b * c", "     d = e * f", "    g₁ = {h}"]),
        ("So\n\\begin{equation}\na\n=\n\n- b\n\\end{equation}\nThen", ["So", "    a = -b", "Then"]),
        (
            "f = \\begin{cases}\n1 & a \\\\\n0 & b\n\\end{cases}",
            ["f =", "    ⎧ 1  a", "    ⎩ 0  b"],
        ),
        (r"Let \begin{pmatrix} 1 \\ 2 \end{pmatrix} be", ["Let (1; 2) be"]),
        ("- So\n  \\begin{gather}\n  a \\\\\n  b\n  \\end{gather}", ["• So", "      a", "      b"]),
    ],
)
def test_an_environment_with_no_delimiters_is_maths(source, lines):
    assert shown(source) == lines
    latex = re.search(r"(?s)\\begin.*\\end\{.*?\}", source)[0].split()
    for page in (as_html(source), VIEWER.render(as_inert_markdown(source))):
        assert " ".join(latex) in " ".join(text_in(page).split())


@pytest.mark.parametrize(
    "source",
    [
        "\\begin{theorem}\nFor all *a* \\\\\n\nit is true that\n\\[ a\\_b \\]\n\\end{theorem}",
        "\\begin{a}\n  \\begin{a}\n    *x* \\#\n  \\end{a}\n\n  - *y* \\#\n\\end{a}",
        "\\begin{align*}\na &= *b* \\\\\n\n- c \\#",
    ],
)
def test_an_unknown_or_open_environment_stays_as_written(source):
    assert [line.removeprefix("    ") for line in shown(source)] == source.split("\n")
    assert text_in(as_html(source)) == text_in(VIEWER.render(as_inert_markdown(source))) == source


def test_a_formula_that_is_given_up_is_drawn_again():
    assert shown("$$\n===\n# Next") == ["$$", "━━", "", "Next", "━━━━"]


def test_a_lists_own_numbers_are_kept():
    source = "1989. a\n2001. b\n\nthen\n\n1. c\n1. d"
    assert shown(source) == ["1989. a", "2001. b", "", "then", "", "1. c", "2. d"]
    assert re.findall(r'(?:start|value)="(\d+)"', as_html(source)) == ["1989", "2001"]


@pytest.mark.parametrize(
    ("source", "kept"),
    [
        ('```python title="tea.py"\nx\n```', "tea.py"),
        ('[a](https://example.org "The title")', "The title"),
        ("[1]: https://example.org/source", "example.org/source"),
        ("```raw\nsome words\n```", "some words"),
        (">" * 45 + " deep", "deep"),
        ("".join(f"{'  ' * n}- item{n}\n" for n in range(25)), "item24"),
    ],
)
def test_text_in_odd_places_is_shown(source, kept):
    assert kept in "".join(text_of(source, 200)) and kept in as_html(source)


def test_code_keeps_its_blank_lines_in_a_page():
    assert re.sub("<.*?>", "", as_html("```python\n\nx\n\n```")) == "\nx\n\n\n"
