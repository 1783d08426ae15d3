"""Finds Chromium or Chrome on this machine."""

import os
import shutil
from pathlib import Path

from scout_shared.errors import ScoutError

_COMMANDS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_MACOS_APPS = ("Chromium", "Google Chrome")
_WINDOWS_ROOTS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
_WINDOWS_PROGRAMS = ("Chromium/Application/chrome.exe", "Google/Chrome/Application/chrome.exe")


def installed_chromium() -> str | None:
    macos = [f"{home}/Applications/{app}.app" for home in ("", "~") for app in _MACOS_APPS]
    roots = filter(None, map(os.environ.get, _WINDOWS_ROOTS))
    windows = [f"{root}/{program}" for root in roots for program in _WINDOWS_PROGRAMS]
    return next(filter(None, map(_program, [*_COMMANDS, *macos, *windows])), None)


def chromium_path(setting: str | None) -> str:
    """The program that SCOUT_BROWSER names, or else the installed one. Raises `unavailable`."""
    if found := _program(setting.strip("\"'")) if setting else installed_chromium():
        return found
    fault = f"SCOUT_BROWSER is {setting!r}, which is no program that can be run" if setting else "No Chromium was found"
    raise ScoutError("unavailable", f"{fault}. Set SCOUT_BROWSER to the path of Chromium or Chrome.", retryable=False)


def _program(name: str) -> str | None:
    name = os.path.expanduser(name)  # noqa: PTH111 (Path's own raises when there is no home)
    path = Path(name)
    return shutil.which(f"{path}/Contents/MacOS/{path.stem}" if path.suffix == ".app" else name)
