"""What ten times the page costs in time and memory: `python -m benchmarks.reading.scaling`."""

import gc
import time
import tracemalloc
from collections.abc import Callable

from scout_shared.extraction.extract import extract

SIZE = 600
SENTENCE = "The survey of plot {} counted more bees on the clover than on the borage beside it. "


def _each(template: str) -> Callable[[int], str]:
    return lambda count: "".join(template.replace("{}", str(number)) for number in range(count))


def _table(row: str) -> Callable[[int], str]:
    return lambda count: f"<table><tr><th>Plot<th>Bees{_each(row)(count)}</table>"


SHAPES = {
    "paragraphs": _each(f"<p>{SENTENCE}</p>"),
    "one paragraph": _each(f"<b>{{}}</b> <a href='/{{}}'>{SENTENCE}</a> * _ \\( <br>"),
    "nested boxes": _each(f"<div>{SENTENCE}"),
    "nested quotes": _each(f"<blockquote>{SENTENCE}"),
    "nested lists": _each(f"<ul><li>{SENTENCE}"),
    "nested tables": _each(f"<table><tr><td>{SENTENCE}"),
    "long table": _table("<tr><td>Plot {}<td>{}"),
    "wide table": lambda count: "<table>" + f"<tr>{_each('<td>{}')(count)}" * 3,
    "enormous spans": _table("<tr><td colspan=999999 rowspan=999999>Plot {}<td>{}"),
    "code": lambda count: "<pre>" + _each("<span class=line><b>plot</b>({})</span>\n")(count),
    "hidden text": _each(f"<style>.c{{}}{{display:none}}</style><p class=c{{}}>{SENTENCE}<p>{SENTENCE}"),
}


def cost(html: str) -> tuple[float, int]:
    """The least CPU seconds of three reads, and the peak bytes of one."""
    data, seconds = html.encode(), []
    for _ in range(3):
        gc.collect()
        start = time.process_time()
        extract(data, "https://example.org/", "text/html")
        seconds.append(time.process_time() - start)
    tracemalloc.start()
    extract(data, "https://example.org/", "text/html")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(seconds), peak


def main() -> None:
    print("| Page | CPU ms, large | Time ratio | Memory ratio |\n|---|---|---|---|")
    for name, build in SHAPES.items():
        (seconds, peak), (more_seconds, more_peak) = cost(build(SIZE)), cost(build(10 * SIZE))
        print(
            f"| {name} | {1000 * more_seconds:.0f} | {more_seconds / seconds:.1f} | {more_peak / peak:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
