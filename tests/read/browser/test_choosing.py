"""Which renderer the settings give."""

import subprocess
import sys

import pytest

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.guard import Guard
from scout_shared.read.browser import choose
from scout_shared.read.browser.locate import chromium_path
from scout_shared.settings import Settings


def opened(**fields):
    settings = Settings(**fields)
    return choose.open_renderer(settings, Guard(settings))


def program(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o755)
    return str(path)


def test_off_wins_over_a_function():
    assert opened(browser="OFF", browser_function="renders") is None


@pytest.mark.parametrize(("extra", "found"), [(None, "chromium"), (True, None)])
def test_a_local_browser_needs_both_the_extra_and_chromium(monkeypatch, extra, found):
    monkeypatch.setattr(choose, "find_spec", lambda _: extra)
    monkeypatch.setattr(choose, "installed_chromium", lambda: found)
    assert opened() is None
    assert opened(browser_function="renders")


def test_chromium_is_found_on_path_or_as_people_name_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    on_path = program(tmp_path / "google-chrome")
    in_app = program(tmp_path / "Brave Browser.app/Contents/MacOS/Brave Browser")
    assert chromium_path(None) == chromium_path("google-chrome") == chromium_path('"~/google-chrome"') == on_path
    assert chromium_path("~/Brave Browser.app/") == in_app


async def test_a_wrong_path_is_reported_at_the_first_render(chromium, tmp_path):
    local = opened(browser=str(tmp_path / "chrom"))
    with pytest.raises(ScoutError, match=r"unavailable: SCOUT_BROWSER is '.*chrom', which is no program"):
        await local.render("https://app.example.org/", Deadline.after(20))
    await local.aclose()


def test_opening_imports_neither_playwright_nor_botocore():
    script = """if True:
        import sys
        from scout_shared.read.browser.choose import Guard, Settings, open_renderer
        for settings in Settings(browser="chromium"), Settings(browser_function="renders"):
            open_renderer(settings, Guard(settings))
        print({"playwright", "botocore"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
