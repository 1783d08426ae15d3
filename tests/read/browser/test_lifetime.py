"""The browser's processes: they fail alone, hold no keys, and end with Scout."""

import asyncio
import contextlib
import os
import signal
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.guard import Guard
from scout_shared.read.browser.choose import open_renderer
from scout_shared.settings import Settings
from tests.support.web import Page

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

PROSE = "Gulls followed the ferry all the way across the sound. " * 8
URL = "https://app.example.org/page"


class Watched:
    """A wrapper around Chromium that notes each browser's process id and environment."""

    def __init__(self, folder, chromium):
        self.folder, self.program = folder, folder / "browser"
        self.program.write_text(f'#!/bin/sh\necho $$ >> {folder}/pids\nenv > {folder}/env\nexec {chromium} "$@"\n')
        self.program.chmod(0o755)

    @property
    def pids(self):
        return [int(line) for line in (self.folder / "pids").read_text().split()]

    def survivors(self):
        found = []
        for path in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                state, _, group = path.read_text().rpartition(")")[2].split()[:3]
                found += [path] if state != "Z" and int(group) in self.pids else []
        return found

    async def all_end(self):
        for _ in range(300):
            if not self.survivors():
                return True
            await asyncio.sleep(0.05)
        return False


@pytest.fixture
def watched(chromium, tmp_path, web):
    web["app.example.org/page"] = Page(PROSE)
    return Watched(tmp_path, chromium)


@pytest.fixture
async def renderer(watched, web):
    settings = Settings.load(web.env, browser=str(watched.program))
    renderer = open_renderer(settings, Guard(settings))
    yield renderer
    await renderer.aclose()


async def test_a_crashed_or_hung_browser_costs_one_call_and_none_holds_a_key(renderer, watched, web, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "hush-hush")
    web["app.example.org/crash"] = lambda _: os.kill(watched.pids[-1], signal.SIGKILL) or Page()
    with pytest.raises(ScoutError, match=r"unavailable.*crashed"):
        await renderer.render("https://app.example.org/crash", Deadline.after(40))
    assert PROSE in (await renderer.render(URL, Deadline.after(40))).html

    os.killpg(watched.pids[-1], signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr("scout_shared.read.browser.pool.HUNG_SECONDS", 0.2)
        with pytest.raises(ScoutError, match="timeout"):
            await renderer.render(URL, Deadline.after(0.3))
        assert await watched.all_end()
    assert PROSE in (await renderer.render(URL, Deadline.after(40))).html

    await renderer.aclose()
    assert len(watched.pids) == 3
    assert not any(key in (watched.folder / "env").read_text() for key in ("hush-hush", "AWS_"))
    assert await watched.all_end()


async def test_sigterm_leaves_no_browser_behind(watched, web):
    script = """if True:
        import asyncio, os, signal
        from scout_shared.read.browser.chromium import Chromium, Settings

        async def main():
            await Chromium(Settings.load(os.environ)).start()
            signal.raise_signal(signal.SIGTERM)

        asyncio.run(main())"""
    with TemporaryDirectory() as folder:  # for the profile that a killed Scout leaves
        env = os.environ | web.env | {"SCOUT_BROWSER": str(watched.program), "TMPDIR": folder}
        scout = await asyncio.create_subprocess_exec(sys.executable, "-c", script, env=env)
        assert await scout.wait() == -signal.SIGTERM
        assert await watched.all_end()


async def test_a_refused_sandbox_is_done_without_and_a_program_that_still_fails_is_named(
    renderer, watched, monkeypatch, caplog
):
    monkeypatch.setattr("scout_shared.read.browser.chromium._may_sandbox", lambda: True)
    calls = watched.folder / "calls"
    watched.program.write_text(f'#!/bin/sh\necho "$*" >> {calls}\necho "No usable sandbox!" >&2\nexit 1\n')
    with pytest.raises(ScoutError, match=f"unavailable: The browser {watched.program} did not start"):
        await renderer.render(URL, Deadline.after(40))
    assert ["--no-sandbox" in call for call in calls.read_text().splitlines()] == [False, True]
    assert "sandbox does not work" in caplog.text
