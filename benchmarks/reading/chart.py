"""Draws quality against CPU time from the JSON that `cross_validate` and `compare` print.

`python -m benchmarks.reading.chart quality.json peers.json > docs/reading-quality.svg`
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

PANELS = {
    "wcxb": ("Word F1 on WCXB (higher is better)", "{:.3f}"),
    "snippets": ("Snippet F1 (higher is better)", "{:.3f}"),
    "code blocks": ("Code blocks kept line for line (higher is better)", "{:.1%}"),
    "cpu ms": ("CPU per page (lower is better)", "{:.1f} ms"),
}
PANEL_WIDTH, PANEL_HEIGHT, LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT, MARGIN = 380, 120, 95, 205, 24, 20


def chart(figures: dict[str, dict[str, float]]) -> str:
    width, height = 2 * PANEL_WIDTH + MARGIN, 2 * PANEL_HEIGHT + MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" style="font: 13px sans-serif">',
        "<title>Scout and its peers: reading quality and CPU time</title>",
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
    ]
    for number, (name, (title, form)) in enumerate(PANELS.items()):
        left, top = MARGIN + number % 2 * PANEL_WIDTH, MARGIN + 10 + number // 2 * PANEL_HEIGHT
        lines.append(f'<text x="{left}" y="{top}" font-weight="bold">{title}</text>')
        lines += _bars({reader: own[name] for reader, own in figures.items()}, form, left, top)
    return "\n".join([*lines, "</svg>"])


def _bars(values: dict[str, float], form: str, left: int, top: int) -> list[str]:
    lines, full = [], max(1, *values.values())
    for row, (reader, value) in enumerate(values.items(), 1):
        y, length = top + row * ROW_HEIGHT, round(BAR_WIDTH * value / full)
        colour = "#1f6feb" if reader == "scout" else "#afb8c1"
        lines += (
            f'<text x="{left}" y="{y}">{reader}</text>',
            f'<rect x="{left + LABEL_WIDTH}" y="{y - 13}" width="{length}" height="17" fill="{colour}"/>',
            f'<text x="{left + LABEL_WIDTH + length + 6}" y="{y}">{form.format(value)}</text>',
        )
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+")
    figures: dict[str, dict[str, float]] = defaultdict(dict)
    for path in parser.parse_args().results:
        for reader, own in json.loads(path.read_text()).items():
            figures[reader] |= own
    print(chart(figures))


if __name__ == "__main__":
    main()
