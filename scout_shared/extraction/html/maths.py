"""A formula as TeX, once, from KaTeX, MathJax, MediaWiki or bare MathML."""

from selectolax.lexbor import LexborNode

_TEMPLATES = {
    "msup": "{}^{}",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{}",
    "munder": "{}_{}",
    "mover": "{}^{}",
    "munderover": "{}_{}^{}",
}
_SEPARATORS = {"mtr": " & ", "mtable": r" \\ ", "mfenced": ", "}
_WRAPPERS = {"msqrt": r"\sqrt{%s}", "mtable": r"\begin{matrix}%s\end{matrix}", "mfenced": "(%s)", "mtext": r"\text{%s}"}
_ACCENTS = {"¯": "bar", "‾": "bar", "^": "hat", "ˆ": "hat", "~": "tilde", "˜": "tilde", "→": "vec", "˙": "dot"}
_FUNCTIONS = frozenset({"sin", "cos", "tan", "sinh", "cosh", "tanh", "log", "ln", "exp", "lim", "min", "max", "det"})
_NOT_RENDERED = frozenset({"annotation", "annotation-xml", "mphantom", "-comment"})
MAX_DEPTH = 40  # anything deeper is written as its bare text


def delimited_tex(node: LexborNode) -> str:
    """`$...$`, `$$...$$` for a displayed formula, or "" for a rendering whose source is elsewhere."""
    if node.tag == "script":
        tex, displayed = node.text(), "display" in (node.attributes.get("type") or "")
    elif _source_follows(node):
        return ""
    elif math := node if node.tag == "math" else node.css_first("math"):
        annotation = math.css_first('annotation[encoding="application/x-tex"]')
        tex = annotation.text() if annotation else math.attributes.get("alttext") or _from_mathml(math)
        displayed = math.attributes.get("display") == "block" or "display" in (node.attributes.get("class") or "")
    else:
        image = node.css_first("img[alt]")
        tex, displayed = (image.attributes["alt"] or "" if image else node.text()), False
    tex = " ".join(tex.split())
    if tex.startswith(r"{\displaystyle") and tex.endswith("}"):
        tex = tex.removeprefix(r"{\displaystyle")[:-1].strip()
    return tex and (f"$${tex}$$" if displayed else f"${tex}$")


def _source_follows(node: LexborNode) -> bool:
    after = node.next
    if after is not None and after.is_empty_text_node:
        after = after.next
    return after is not None and after.tag == "script" and "math/tex" in (after.attributes.get("type") or "")


def _from_mathml(element: LexborNode, depth: int = 1) -> str:
    parts = []
    for child in element.iter(include_text=True):
        if child.is_text_node or depth > MAX_DEPTH:
            if text := child.text().strip():
                parts.append(text)
        elif child.tag not in _NOT_RENDERED:
            parts.append(_from_mathml(child, depth + 1))
    return _element(element.tag or "", parts)


def _element(tag: str, parts: list[str]) -> str:
    if tag in ("mi", "mo") and len(parts) == 1 and parts[0] in _FUNCTIONS:
        return f"\\{parts[0]} "
    if tag == "mover" and len(parts) == 2 and parts[1] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1]]}{{{parts[0]}}}"
    if tag in _TEMPLATES and len(parts) == _TEMPLATES[tag].count("{}"):
        return _TEMPLATES[tag].format(*(part if len(part) == 1 else f"{{{part}}}" for part in parts))
    if tag == "mfrac" and len(parts) == 2:
        return rf"\frac{{{parts[0]}}}{{{parts[1]}}}"
    if tag == "mroot" and len(parts) == 2:
        return rf"\sqrt[{parts[1]}]{{{parts[0]}}}"
    return _WRAPPERS.get(tag, "%s") % _SEPARATORS.get(tag, "").join(parts)
