"""The characters that LaTeX's commands stand for."""

import unicodedata


def _table(pairs: str) -> dict[str, str]:
    words = pairs.split()
    return dict(zip(words[::2], words[1::2], strict=True))


ORDINARY = _table("""
    alpha α beta β gamma γ delta δ epsilon ϵ varepsilon ε zeta ζ eta η theta θ vartheta ϑ iota ι
    kappa κ lambda λ mu μ nu ν xi ξ omicron ο pi π varpi ϖ rho ρ varrho ϱ sigma σ varsigma ς tau τ
    upsilon υ phi ϕ varphi φ chi χ psi ψ omega ω Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ
    Upsilon Υ Phi Φ Psi Ψ Omega Ω infty ∞ partial ∂ nabla ∇ forall ∀ exists ∃ nexists ∄ neg ¬ lnot ¬
    emptyset ∅ varnothing ∅ aleph ℵ hbar ℏ ell ℓ Re ℜ Im ℑ angle ∠ triangle △ square □ Box □
    blacksquare ■ checkmark ✓ top ⊤ bot ⊥ prime ′ dagger † degree ° ldots … dots … cdots ⋯ vdots ⋮
    ddots ⋱ vert | Vert ‖ | ‖ backslash \\ % % $ $ # # & & _ _ pounds £ euro €
""")
OPERATORS = _table("""
    times × cdot · div ÷ pm ± mp ∓ ast * * * star ⋆ circ ∘ bullet • oplus ⊕ ominus ⊖ otimes ⊗ odot ⊙
    cup ∪ cap ∩ sqcup ⊔ setminus ∖ wedge ∧ land ∧ vee ∨ lor ∨
""") | {"bmod": " mod ", "mod": " mod "}
RELATIONS = _table("""
    le ≤ leq ≤ leqslant ≤ ge ≥ geq ≥ geqslant ≥ lt < gt > ne ≠ neq ≠ ll ≪ gg ≫ approx ≈ sim ∼
    simeq ≃ cong ≅ equiv ≡ propto ∝ coloneqq ≔ triangleq ≜ lesssim ≲ gtrsim ≳ prec ≺ succ ≻ preceq ⪯
    succeq ⪰ in ∈ notin ∉ ni ∋ subset ⊂ subseteq ⊆ subsetneq ⊊ supset ⊃ supseteq ⊇ mid | nmid ∤
    parallel ∥ perp ⊥ vdash ⊢ models ⊨ therefore ∴ because ∵ to → rightarrow → gets ← leftarrow ←
    leftrightarrow ↔ Rightarrow ⇒ Leftarrow ⇐ Leftrightarrow ⇔ implies ⇒ impliedby ⇐ iff ⇔ mapsto ↦
    longrightarrow → longleftarrow ← longleftrightarrow ↔ Longrightarrow ⇒ Longleftarrow ⇐
    Longleftrightarrow ⇔ longmapsto ↦ hookrightarrow ↪ uparrow ↑ downarrow ↓ rightleftharpoons ⇌
""")
OPENING = _table("{ { lbrace { lbrack [ langle ⟨ lfloor ⌊ lceil ⌈ lvert | lVert ‖")
CLOSING = _table("} } rbrace } rbrack ] rangle ⟩ rfloor ⌋ rceil ⌉ rvert | rVert ‖")
BIG_OPERATORS = _table("""
    sum ∑ prod ∏ coprod ∐ int ∫ iint ∬ iiint ∭ oint ∮ bigcup ⋃ bigcap ⋂ bigvee ⋁ bigwedge ⋀
    bigoplus ⨁ bigotimes ⨂
""")
_FUNCTIONS = """
    sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh coth exp log ln lg lim liminf limsup
    min max inf sup arg argmin argmax det dim ker deg gcd lcm hom Pr
"""
FUNCTIONS = {name: name for name in _FUNCTIONS.split()}
SPACES = {"quad": "  ", "qquad": "    "} | dict.fromkeys([*",:; \n", "enspace", "thinspace"], " ")
ACCENTS = _table("""
    hat \u0302 widehat \u0302 bar \u0304 overline \u0305 tilde \u0303 widetilde \u0303 vec \u20d7
    overrightarrow \u20d7 dot \u0307 ddot \u0308 check \u030c breve \u0306 underline \u0332
""")
# These change only the size or the position of what is near them.
_TYPESETTING = "! displaystyle textstyle scriptstyle limits nolimits nonumber notag hline"
TYPESETTING = set(_TYPESETTING.split())
SIZES = {"left", "right", "middle"} | {
    size + side for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r", "m")
}
TEXTS = {"text", "textrm", "textnormal", "textbf", "textit", "textsf", "texttt", "mbox"}
# Each font's name in Unicode. The plain ones have none.
FONTS = {
    "mathbb": "DOUBLE-STRUCK",
    "mathcal": "SCRIPT",
    "mathscr": "SCRIPT",
    "mathfrak": "FRAKTUR",
    "mathbf": "BOLD",
    "boldsymbol": "BOLD",
    "bm": "BOLD",
} | dict.fromkeys(["mathrm", "mathit", "mathsf", "mathtt"], "")

SUPERSCRIPTS = dict(
    zip(
        "0123456789+-=()abcdefghijklmnoprstuvwxyzABDEGHIJKLMNOPRTUVWβγδθφχ⊤∘°′*†",
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵀᵁⱽᵂᵝᵞᵟᶿᵠᵡᵀ°°′*†",
        strict=True,
    )
)
SUBSCRIPTS = dict(
    zip(
        "0123456789+-=()aehijklmnoprstuvxβγρφχ",
        "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓᵦᵧᵨᵩᵪ",
        strict=True,
    )
)
SMALL_FRACTIONS = _table("1/2 ½ 1/3 ⅓ 2/3 ⅔ 1/4 ¼ 3/4 ¾ 1/8 ⅛ 3/8 ⅜ 5/8 ⅝ 7/8 ⅞")
ROOTS = {"": "√", "2": "√", "3": "∛", "4": "∜"}

# The brackets on each side of an environment.
MATRICES = {
    "matrix": ("", ""),
    "smallmatrix": ("", ""),
    "array": ("", ""),
    "pmatrix": ("(", ")"),
    "bmatrix": ("[", "]"),
    "Bmatrix": ("{", "}"),
    "vmatrix": ("|", "|"),
    "Vmatrix": ("‖", "‖"),
    "cases": ("{", ""),
    "dcases": ("{", ""),
}
EQUATIONS = {"aligned", "align", "split", "gathered", "gather", "equation", "eqnarray", "multline"}
# A tall bracket's top, side, middle and bottom.
TALL_BRACKETS = _table("( ⎛⎜⎜⎝ ) ⎞⎟⎟⎠ [ ⎡⎢⎢⎣ ] ⎤⎥⎥⎦ { ⎧⎪⎨⎩ } ⎫⎪⎬⎭ | ││││ ‖ ‖‖‖‖")


def in_font(char: str, font: str) -> str:
    """The letter or digit in `font`, where Unicode has it."""
    if not font or not char.isalnum():
        return char
    name = unicodedata.name(char, "")
    for word in ("LATIN ", "GREEK ", "LETTER "):
        name = name.replace(word, "")
    # A few letters were in Unicode before the full alphabets, under shorter names.
    for prefix in (f"MATHEMATICAL {font}", font.replace("FRAKTUR", "BLACK-LETTER")):
        try:
            return unicodedata.lookup(f"{prefix} {name}")
        except KeyError:
            continue
    return char
