import asyncio
import os
import pickle
import subprocess
import sys
import threading

import pytest

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.extraction.sandbox import pool
from tests.support.orchard import BODY, URL, page
from tests.support.pdf_files import pdf, text

PDF = pdf([text("Forty crates of pears.")])
STUCK = "import time; time.sleep(60)"


@pytest.fixture
def children(monkeypatch):
    """Every process that was started."""
    started, start = [], pool._start
    monkeypatch.setattr(pool, "_start", lambda: started.append(start()) or started[-1])
    return started


@pytest.fixture
async def extractor():
    extractor = pool.Extractor()
    yield extractor
    await extractor.aclose()


async def read(extractor, data=PDF, seconds=30):
    return (await extractor.extract(data, URL, None, Deadline.after(seconds))).candidates[0].markdown


async def test_an_ordinary_page_starts_no_child(extractor, children):
    assert "whip graft" in await read(extractor, page(BODY))
    assert children == []


async def test_two_warm_children_serve_any_number_of_files_and_end_on_close(extractor, children):
    assert await asyncio.gather(*(read(extractor) for _ in range(6))) == ["Forty crates of pears."] * 6
    deep = await extractor.extract(page("<div>" * 50_000), URL, None, Deadline.after(30))
    assert (deep.refusal.code, len(children)) == ("too_large", 2)
    await extractor.aclose()
    assert None not in [child.poll() for child in children]


@pytest.mark.parametrize(
    ("program", "seconds", "code"),
    [
        (STUCK, 0.5, "timeout"),
        ("import os; os._exit(1)", 30, "unsupported_content"),
        (f"import sys; sys.stdout.buffer.write({pickle.dumps(os.getcwd)!r})", 30, "unsupported_content"),
    ],
    ids=["hang", "crash", "foreign_reply"],
)
async def test_a_bad_child_costs_one_call(extractor, children, monkeypatch, program, seconds, code):
    with monkeypatch.context() as patch:
        patch.setattr(pool, "_PROGRAM", program)
        with pytest.raises(ScoutError) as raised:
            await read(extractor, seconds=seconds)
    assert raised.value.code == code
    assert await read(extractor) == "Forty crates of pears."
    assert children[0].wait(5) is not None


async def test_a_small_file_does_not_wait_for_large_ones(extractor, children, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(pool, "_PROGRAM", STUCK)
        large = asyncio.gather(*(read(extractor, PDF + b" " * 600_000, seconds=60) for _ in range(4)))
        while len(children) < 2:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    assert await read(extractor) == "Forty crates of pears."
    first, *_, last = (os.getpriority(os.PRIO_PROCESS, child.pid) for child in children)
    assert first == min(last + 10, 19)
    large.cancel()
    with pytest.raises(asyncio.CancelledError):
        await large


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says what a child holds")
async def test_a_child_that_holds_much_memory_is_not_kept(extractor, children, monkeypatch):
    monkeypatch.setattr(extractor._small_parsers, "_max_idle_bytes", 1_000_000)
    assert [await read(extractor), await read(extractor)] == ["Forty crates of pears."] * 2
    assert [child.poll() is None for child in children] == [False, False]


async def test_cancelling_kills_the_child(extractor, children, monkeypatch):
    monkeypatch.setattr(pool, "_PROGRAM", STUCK)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(read(extractor), 0.5)
    assert children[0].wait(5) != 0


async def test_a_child_that_died_while_idle_costs_nothing(extractor, children):
    await read(extractor)
    children[0].kill()
    children[0].wait()
    assert await read(extractor) == "Forty crates of pears."


async def test_stuck_threads_do_not_stop_later_pages(extractor, children, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(pool, "extract_if_safe", lambda *_: release.wait(30))
    monkeypatch.setattr(pool, "_THREAD_WAIT_SECONDS", 0.05)
    try:
        for _ in range(2):
            with pytest.raises(ScoutError, match="timeout"):
                await read(extractor, page(BODY), 0.05)
        assert "whip graft" in await read(extractor, page(BODY))
    finally:
        release.set()


@pytest.mark.skipif(sys.platform != "linux", reason="reads another process's limits")
@pytest.mark.parametrize(("function", "limit"), [("", 1_500_000_000), ("1024", 800 * 2**20), ("4096", 1_500_000_000)])
async def test_a_childs_memory_limit_is_under_its_functions(extractor, children, monkeypatch, function, limit):
    import resource

    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", function)
    await read(extractor)
    assert resource.prlimit(children[0].pid, resource.RLIMIT_DATA) == (limit, limit)


def test_a_child_gets_no_keys(monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "secret")
    monkeypatch.setattr(pool, "_PROGRAM", "import os; print('BRAVE_API_KEY' in os.environ)")
    assert pool._start().communicate()[0].strip() == b"False"


def test_a_child_ends_when_its_parents_pipe_closes():
    with pool._start() as child:
        child.stdin.close()
        assert child.wait(30) == 0


def test_an_ordinary_page_imports_nothing_heavy():
    program = (
        "import sys; from scout_shared.extraction.extract import extract;"
        f"extract({page(BODY)!r}, '');"
        "print(*{'pypdf', 'pypdfium2'} & sys.modules.keys())"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.strip() == b""
