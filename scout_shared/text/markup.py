"""The Markdown syntax that is no part of a page's words: code fences, link targets, emphasis and escapes."""

import re

Span = tuple[int, int]

_FENCE = re.compile(r"\n[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)]) ++)?(`{3,}+(?![^`\n]*+`)|~{3,}+)(.*)")
LINK_TARGET = re.compile(r"\]\((?:[^()\n\\]|\\.|\([^()\n]*+\)){0,2000}+\)")
_INLINE = re.compile(
    r"\\(?P<escaped>[!-/:-@\[-`{-~])"
    r"|(?<!`)(?P<ticks>`{1,3}+)(?!`)(?P<code>.{1,300}?)(?<!`)(?P=ticks)(?!`)"
    r"|(?P<mark>\*{1,3}+|~~|(?<!\w)_{1,3}+)(?=\S)(?P<stressed>.{1,300}?)(?<![\s\\])(?P=mark)(?!(?<=_)\w)"
)
_LINK = re.compile(rf"!?(?<!\\)\[((?:[^\[\]\\]|\\.|\[[^\[\]]*+\]){{0,1000}}+){LINK_TARGET.pattern}")


def code_blocks(markdown: str) -> list[Span]:
    """The span of each fenced block, fences included. One that is never closed runs to the end."""
    if "```" not in markdown and "~~~" not in markdown:
        return []
    blocks, start, opening = [], 0, ""
    for line in _FENCE.finditer("\n" + markdown):
        fence, rest = line.groups()
        if not opening:
            start, opening = line.start(), fence
        elif fence.startswith(opening) and not rest.strip():
            blocks.append((start, line.end() - 1))
            opening = ""
    return [*blocks, (start, len(markdown))] if opening else blocks


def without_targets(markdown: str) -> str:
    """`markdown` less the addresses of its links and images."""
    return LINK_TARGET.sub("]", markdown) if "](" in markdown else markdown


def plain(markdown: str) -> str:
    """A line of Markdown as a reader sees it."""
    if "](" in markdown:
        markdown = _LINK.sub(r"\1", _LINK.sub(r"\1", markdown))  # twice, for an image inside a link
    return " ".join(_INLINE.sub(_content, markdown).split())


def _content(inline: re.Match[str]) -> str:
    # Each level is shorter than the last, and the pattern bounds the first.
    return inline["escaped"] or inline["code"] or _INLINE.sub(_content, inline["stressed"])
