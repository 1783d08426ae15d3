"""The Markdown syntax that is no part of a page's words: code fences, link targets, emphasis and escapes."""

import re

_FENCE = re.compile(r"^[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)]) ++)?(`{3,}+(?=[^`\n]*+$)|~{3,}+)(.*)", re.MULTILINE)
LINK_TARGET = re.compile(r"\]\((?:[^()\n\\]|\\.|\([^()\n]*+\)){0,2000}+\)")
_INLINE = re.compile(
    r"\\([!-/:-@\[-`{-~])"  # an escape
    r"|(?<!`)(`{1,3}+)(?!`)(.{1,500}?)(?<!`)\2(?!`)"  # a code span, whose content is literal
    r"|(?<![\w*])\*++(?=\S)|(?<=[^\s*])\*++(?![\w*])|(?<!\w)_++(?=\S)|(?<=[^\s_])_++(?!\w)|~~"
)
_LINK = re.compile(rf"!?(?<!\\)\[((?:[^\[\]\\]|\\.|\[[^\[\]]*+\]){{0,1000}}+){LINK_TARGET.pattern}")


def code_blocks(markdown: str) -> list[tuple[int, int]]:
    """The span of each fenced block, fences included. One that is never closed runs to the end."""
    if "```" not in markdown and "~~~" not in markdown:
        return []
    blocks, start, opening = [], 0, ""
    for line in _FENCE.finditer(markdown):
        fence, rest = line.groups()
        if not opening:
            start, opening = line.start(), fence
        elif fence.startswith(opening) and not rest.strip():
            blocks.append((start, line.end()))
            opening = ""
    return [*blocks, (start, len(markdown))] if opening else blocks


def without_targets(markdown: str) -> str:
    """`markdown` less the addresses of its links and images."""
    return LINK_TARGET.sub("]", markdown) if "](" in markdown else markdown


def plain(markdown: str) -> str:
    """A line of Markdown as a reader sees it."""
    if "](" in markdown:
        markdown = _LINK.sub(r"\1", _LINK.sub(r"\1", markdown))  # twice, for an image inside a link
    return " ".join(_INLINE.sub(lambda mark: mark[1] or mark[3] or "", markdown).split())
