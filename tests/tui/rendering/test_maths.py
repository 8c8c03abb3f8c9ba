import random
import re
import subprocess
import sys
import time
from fractions import Fraction

import pytest
from rich.cells import cell_len

from ponder.tui.rendering.markdown import MarkdownLines
from tests.support.rendering import STYLES, text_of


@pytest.mark.parametrize(
    ("latex", "shown"),
    [
        (r"\frac{a+b}{c+d}", "(a + b)/(c + d)"),
        (r"\frac{a}{bc}", "a/(bc)"),
        (r"\frac{1}{2}x", "(1/2)x"),
        (r"\frac12\,x", "(1/2) x"),
        (r"2\frac{1}{2} + 3\frac{2}{7}", "2½ + 3²⁄₇"),
        (r"2\frac{x}{3}", "2(x/3)"),
        (r"6 \div \frac{2}{3}", "6 ÷ (2/3)"),
        (r"\frac{a}{b}^2", "(a/b)²"),
        (r"\frac{n(n+1)}{2}", "n(n + 1)/2"),
        (r"\frac{1}{(a)(b)}", "1/((a)(b))"),
        (r"\frac{1}{\text{m/s}} = .5", "1/(m/s) = .5"),
        (r"\frac{net gain}{{bc}^2}", "(net gain)/(bc)²"),
        (r"\frac{dy}{dx}", "dy/dx"),
        (r"x^{a+b} + x^{q+1} + y_{b}", "xᵃ⁺ᵇ + x^(q+1) + y_(b)"),
        (r"e^{-x^2} - {x^2}^3", "e^(-x²) - (x²)³"),
        (r"\sqrt{2}x + \sqrt{x^2} + \sqrt[3]{a+b}", "(√2)x + √(x²) + ∛(a + b)"),
        (r"x\sqrt[n]{y}", "x(ⁿ√y)"),
        (r"\sum\limits_{k=1}^{n} k^2 \le \int_0^\infty f", "∑ₖ₌₁ⁿ k² ≤ ∫₀^(∞) f"),
        (r"\lim_{h \to 0} \sin h = -\cos(\pi)", "lim_(h→0) sin h = -cos(π)"),
        (r"\mathbf{v} \in \mathbb{R}^n \not\subset \mathcal{L}", "𝐯 ∈ ℝⁿ ⊄ ℒ"),
        (r"\hat{y} + \vec{AB} + 90^\circ", "y\u0302 + vec(AB) + 90°"),
        (r"\boxed{\binom{n}{k}}", "⟦C(n, k)⟧"),
        (r"\left\lfloor \frac{n}{2} \right\rfloor", "⌊n/2⌋"),
        (r"1 \text{ if $x>0$}", "1 if x > 0"),
        (r"20% \times $1,500 = \$300", "20% × $1,500 = $300"),
        (r"\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}", "(1, 2; 3, 4)"),
    ],
)
def test_a_formula_keeps_its_meaning(latex, shown):
    assert text_of(rf"\({latex}\)", 80) == [shown]


def test_dollars_around_maths_are_delimiters():
    source = r"$5x + 2$, $3 \times 4$, the $n$th, $ y^2 $ and $7$ cost $5."
    assert text_of(source, 80) == ["5x + 2, 3 × 4, the nth, y² and 7 cost $5."]


@pytest.mark.parametrize(
    "source",
    [
        "$5 and $10",
        "$5-$10, or 5$ and 10$",
        "$7 - $9 = -$<<7-9=-2>>2",
        "$5 (about US$ 4)",
        "$HOME/$USER and ${a}${b}",
        "rated $$ or $$$",
        r"see \[1\]",
        r"$\alpha + \unknown{x}$",
        r"\(\frac{1}\) \(x^\) \(a}b\) \({a\) \(2^10\)",
        r"still open: \(a_1 \, *b* \{",
        r"still open: $\alpha \, *b* \{",
    ],
)
def test_money_and_what_cannot_be_converted_stay_as_written(source):
    assert text_of(source, 80) == [source]


def test_code_is_left_alone():
    assert text_of("`$x^2$` and `$$`\n- item") == ["$x^2$ and $$", "", "• item"]
    assert "$$x^2$$" in "".join(text_of("```\n$$x^2$$\n```"))


@pytest.mark.parametrize(("opener", "closer"), [("$$", "$$"), (r"\[", r"\]")])
@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("So <x^2>. Then", ["So", "    x²", "Then"]),
        ("So\n<\na\n=\n\nb\n- c\n\n+ d\n>\nThen", ["So", "    a = b - c + d", "Then"]),
        ("So: <\na\n- b\n> then", ["So:", "    a - b", "then"]),
        ("- So\n  <\n  a\n\n  - b\n  >\n- Then", ["• So", "      a - b", "• Then"]),
        ("1. So\n<\na\n- b\n>\n2. Then", ["1. So", "       a - b", "2. Then"]),
    ],
)
def test_a_display_has_its_own_lines_whatever_is_in_it(source, shown, opener, closer):
    assert text_of(source.replace("<", opener).replace(">", closer)) == shown


@pytest.mark.parametrize(
    ("latex", "shown"),
    [
        (r"\begin{align*} xy &= 1 \\[2pt] z &< 22 \\ \end{align*}", ["xy = 1", " z < 22"]),
        (
            r"f = \begin{cases} 10 & \text{if } x \\ 0 & \text{else} \end{cases}",
            ["f = ⎧ 10  if x", "    ⎩ 0   else"],
        ),
        (
            r"\left[\begin{array}{l|r} \text{日本} & 1 \\ a & 22 \end{array}\right]^T",
            ["⎡ 日本   1 ⎤ᵀ", "⎣ a     22 ⎦"],
        ),
    ],
)
def test_environments_are_aligned_by_cell_width(latex, shown):
    assert text_of(f"$${latex}$$") == ["    " + row for row in shown]


def test_a_matrix_too_wide_for_the_view_is_written_out():
    source = r"$$\begin{bmatrix} 111111 & 222222 \\ 3 & 4 \end{bmatrix}$$"
    assert text_of(source, 20) == ["    [111111, 222222;", "    3, 4]"]


def test_an_open_display_shows_as_source_until_prose_follows():
    assert text_of("\\[\na \\\\\n\n- b") == ["\\[", "a \\\\", "", "- b"]
    assert text_of("Big $$\n\n- **Save** more") == ["Big $$", "", "• Save more"]


def arithmetic(rng, depth):
    """A random calculation in LaTeX, and its value."""
    if depth == 0:
        return str(number := rng.randint(1, 12)), Fraction(number)
    (a, x), (b, y) = (arithmetic(rng, rng.randrange(depth)) for _ in "ab")
    return rng.choice(
        [
            (rf"\frac{{{a}}}{{{b}}}", x / y),
            (f"{a} + {b}", x + y),
            (rf"\frac{{{a}}}{{{b}}}\left({a}\right)", x / y * x),
            (rf"({a}) \div \frac{{{a}}}{{{b}}}", y),
            (f"{{{a}}}^2", x**2),
        ]
    )


@pytest.mark.parametrize("seed", range(5))
def test_converted_arithmetic_has_the_same_value(seed):
    rng = random.Random(seed)
    for _ in range(100):
        latex, value = arithmetic(rng, 4)
        [shown] = text_of(rf"\({latex}\)", 5000)
        python = re.sub(r"(?<=[\d)²])\(", "*(", shown).replace("÷", "/")
        python = re.sub(r"\d+", r"F(\g<0>)", python).replace("²", "**2")
        assert eval(python, {"F": Fraction}) == value, (latex, shown)


TOKENS = r"$ $$ $$ \[ \] \( \) { } ^ _ & \\ \frac \sqrt \left \right \text x 2 = ` ``` # |"
FRAGMENTS = [
    *TOKENS.split(),
    *[r"\begin{cases}", r"\end{cases}", " ", "some plain words", "- ", "1. ", "> ", "  "],
    *["\n", "\n\n"] * 5,
]


@pytest.mark.parametrize("seed", range(4))
def test_any_chunking_of_any_text_renders_the_same(seed):
    rng = random.Random(seed)
    for _ in range(15):
        source = "".join(rng.choices(FRAGMENTS, k=40))
        streamed = MarkdownLines(40, STYLES)
        for cut in range(len(source)):
            streamed.render(source[:cut])
        assert streamed.render(source) == MarkdownLines(40, STYLES).render(source), source
        assert all(cell_len(line) <= 40 for line in text_of(source))


@pytest.mark.parametrize(
    "source",
    [
        "$" * 20_000,
        "$1 " * 7_000,
        r"\(" * 10_000,
        "a \\[\n" * 3_000,
        "$$" + "x+" * 20_000 + "$$",
        "$" + "{" * 1_500 + "x" + "}" * 1_500 + "$",
        "$" + r"\sqrt" * 700 + " x$",
    ],
    ids=lambda source: source[:8],
)
def test_hostile_input_is_rendered_promptly(source):
    start = time.process_time()
    assert text_of(source)
    assert time.process_time() - start < 3


def test_the_latex_parser_is_not_loaded_at_launch():
    code = "import sys, ponder.tui.rendering.markdown; sys.exit('pylatexenc' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
