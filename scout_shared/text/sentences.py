"""Where sentences start and end, in Markdown or plain text of any script."""

import re

from scout_shared.text.markup import LINK_TARGET
from scout_shared.threads import checkpoint

# A line of about this length that ends in a lower-case word is hard-wrapped, and its sentence goes on.
_WRAPPED_LINE = range(50, 110)

_OTHER_STOPS = "。！？।॥؟۔։።"  # these need no space after them
_CLOSERS = r"""["'”’»)\]*_」』）]"""
_FOOTNOTE = r"\\?\[\^?\d{1,3}(?:[,–-] ?\d{1,3}){0,9}\\?\]"
_CANDIDATE = re.compile(
    rf"(?=[\].!?…{_OTHER_STOPS}\n])(?:(?P<target>{LINK_TARGET.pattern})"
    rf"|(?<![.!?…])(?P<stop>[.!?…]++)(?:(?!\]\(){_CLOSERS}|{_FOOTNOTE})*+(?=\s)"
    rf"|(?<![{_OTHER_STOPS}])[{_OTHER_STOPS}]++(?:(?!\]\(){_CLOSERS})*+(?!\]\()"
    r"|(?P<line>\n))"
)
_NEXT_CHARACTER = re.compile(r"\s*+(.?)")
_LAST_WORD = re.compile(r"(?<![\w.])[\w.]++\Z")
_INITIALS = re.compile(r"(?:[^\W\d]{1,2}\.)+[^\W\d]|[^\W\d]")
_ITEM_NUMBER = re.compile(r"[ \t>#*]*+\d{1,3}(?:\.\d{1,3})*+")
_BLOCK_START = re.compile(r"[ \t\r]*+(?:\n|\Z|[-*+•]\s|\d{1,3}[.)]\s|#{1,6}\s|\||```|~~~|\[\^)")
_WHOLE_LINE = re.compile(r"[ \t]*+(?:#{1,6}\s|\||```|~~~|[-=]{3})")
_OPENER = re.compile(r"\s++(?:The|This|That|These|It|In|He|She|They|We|But|However|There|An?)[ ,]")

_ABBREVIATIONS = frozenset(
    """adm approx bzw ca capt cf col dr esp fr gen gov hon hr incl lt messrs mlle mme mr mrs ms mt prof rep rev sen sgt
    sr sra st vgl viz vs""".split()  # noqa: SIM905
)
_BEFORE_A_NUMBER = frozenset(
    """abs al apr art aug ch dec eq est feb fig figs jan jul jun mar no nos nov nr oct pp ref sec sep sept tab
    vol""".split()  # noqa: SIM905
)
_MAY_END_A_SENTENCE = frozenset({"al", "bros", "co", "corp", "dept", "inc", "jr", "ltd"})


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """(start, end) of each sentence, without the space around it. A heading, list item or table row is one too."""
    ends, line_start = [], 0
    for candidate in _CANDIDATE.finditer(text):
        checkpoint()
        kind = candidate.lastgroup
        if kind == "line":
            if _ends_line(text, line_start, candidate.start()):
                ends.append(candidate.start())
            line_start = candidate.end()
        elif kind is None or (kind == "stop" and _ends_sentence(text, line_start, candidate)):
            ends.append(candidate.end())
    spans, start = [], 0
    for end in [*ends, len(text)]:
        if sentence := text[start:end].lstrip():
            spans.append((end - len(sentence), end - len(sentence) + len(sentence.rstrip())))
        start = end
    return spans


def _ends_line(text: str, start: int, end: int) -> bool:
    if _BLOCK_START.match(text, end + 1) or _WHOLE_LINE.match(text, start) or text[end - 1 : end] == "|":
        return True
    if text[end + 1 : end + 9].lstrip(" >")[:1].islower():
        return False
    last_word = text[max(start, end - 30) : end].rstrip().rpartition(" ")[2]
    return not (end - start in _WRAPPED_LINE and (last_word.islower() or last_word.endswith(",")))


def _ends_sentence(text: str, line_start: int, stop: re.Match[str]) -> bool:
    following = match[1] if (match := _NEXT_CHARACTER.match(text, stop.end())) else ""
    last_word = _LAST_WORD.search(text, max(line_start, stop.start() - 12), stop.start())
    if following.islower():
        # A sentence can start in lower case ("npm"). Split only after a word too long to be an abbreviation.
        return stop.group() == "." and last_word is not None and last_word[0].isalpha() and len(last_word[0]) > 6
    if stop.group() != "." or last_word is None:
        return True
    word = last_word[0]
    if word[-1].isdigit():
        return stop.start() - line_start > 20 or not _ITEM_NUMBER.fullmatch(text, line_start, stop.start())
    lowered = word.lower()
    if lowered in _ABBREVIATIONS and not word.isupper():
        return False
    if lowered in _BEFORE_A_NUMBER and (following.isdigit() or following == "("):
        return False
    if lowered in _MAY_END_A_SENTENCE or _INITIALS.fullmatch(word):
        return lowered not in ("e.g", "i.e") and _OPENER.match(text, stop.end()) is not None
    return True
