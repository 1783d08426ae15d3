"""Style sheets often set inline elements apart, so `<span>Price</span><span>12</span>` needs a space of ours."""

from scout_shared.extraction.html.layout import CODE, SUB, SUP, Run

SEAM: Run = ("", 0, None)  # where an inline element ended


def close_seams(runs: list[Run], *, in_heading: bool) -> list[Run]:
    """`runs` with each seam made a space where a new word seems to start there, and dropped elsewhere."""
    joined: list[Run] = []
    at_seam = False
    for run in runs:
        if run is SEAM:
            at_seam = True
            continue
        if at_seam and not run[1] & (CODE | SUP | SUB) and _starts_a_word(joined[-1][0][-2:], run[0][:2], in_heading):
            joined.append((" ", 0, run[2] if run[2] == joined[-1][2] else None))
        joined.append(run)
        at_seam = False
    return joined


def _starts_a_word(before: str, after: str, in_heading: bool) -> bool:
    """A single character before the seam is a drop cap, or one of the letters or digits of an animation."""
    last, first = before[-1:], after[:1]
    if len(before) < 2:
        return False
    if first.isupper():
        return last.islower() or last.isdigit() or last in ".:!?)%"
    if first.isdigit() or first in ("$", "€", "£"):
        return last.islower() or last == ":" or (last.isdigit() and len(after) == 2)
    return in_heading and last.islower() and first.islower() and len(after) == 2 and after.isalpha()
