"""`visibility` is inherited, so a child may set it back and be seen although its parent is not."""

from selectolax.lexbor import LexborNode

from scout_shared.extraction.html.sheet import Sheet
from scout_shared.extraction.html.styles import hiding, properties

MAX_UNVEILED = 200  # children of one element


def unveil(hidden: LexborNode, sheet: Sheet) -> bool:
    """Moves the parts of a hidden element that are seen to just after it. Whether there were any."""
    if _style(hidden, sheet).get("visibility") not in ("hidden", "collapse") or _hides_all(hidden, sheet):
        return False
    seen = []
    lets_through = {hidden.mem_id: True}
    for node in hidden.css(",".join(["[style*=visible i]", *sheet.visible_selectors]))[:MAX_UNVEILED]:
        is_new = node.mem_id not in lets_through
        if is_new and _style(node, sheet).get("visibility") == "visible" and _shows_through(node, sheet, lets_through):
            seen.append(node)
            lets_through[node.mem_id] = False  # what it holds moves along with it
    for node in reversed(seen):
        hidden.insert_after(" ")
        hidden.insert_after(node)
        node.decompose()
    return bool(seen)


def _shows_through(node: LexborNode, sheet: Sheet, lets_through: dict[int, bool]) -> bool:
    """Notes the answer for each ancestor in `lets_through`, so that none is examined twice."""
    path, around = [], node.parent
    while around is not None and around.mem_id not in lets_through:
        path.append(around)
        around = around.parent
    shows = around is not None and lets_through[around.mem_id]
    for around in reversed(path):
        shows = lets_through[around.mem_id] = shows and not _hides_all(around, sheet)
    return shows


def _hides_all(node: LexborNode, sheet: Sheet) -> bool:
    """Whether it hides in a way that no child can undo."""
    others = ";".join([f"{name}:{value}" for name, value in _style(node, sheet).items() if name != "visibility"])
    is_closed = node.tag == "dialog" and "open" not in node.attributes
    return is_closed or "hidden" in node.attributes or bool(hiding(others))


def _style(node: LexborNode, sheet: Sheet) -> dict[str, str]:
    return properties(f"{sheet.declarations(node)};{node.attributes.get('style') or ''}")
