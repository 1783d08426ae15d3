"""Starts and kills one Chromium process, which can reach the network only through a page's proxy."""

import asyncio
import base64
import contextlib
import json
import logging
import os
import signal
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playwright.async_api import Browser, BrowserContext, Error, Playwright, async_playwright

from scout_shared.errors import ScoutError
from scout_shared.net.dial import tls_context
from scout_shared.read.browser.locate import chromium_path
from scout_shared.settings import Settings
from scout_shared.threads import COMPUTE

_START_SECONDS = 20
_STOP_SECONDS = 5
_MAX_TMPDIR_CHARS = 60  # Chromium makes a socket there, whose whole path may have 107
_DISABLED_FEATURES = (
    # Every context would start three more processes, for an address bar that nobody sees and a page never opened.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,SpareRendererForSitePerProcess",
    # This list replaces Playwright's, so it must name again what rewrites URLs or calls Google.
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,DestroyProfileOnBrowserClose,PaintHolding,Translate",
    "AimEnabled,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch",
    "AutofillServerCommunication,WebRtcHideLocalIpsWithMdns",
)
_FLAGS = (
    f"--disable-features={','.join(_DISABLED_FEATURES)}",
    # Each page's context names its own proxy. Anything else goes to this one, whose name cannot resolve.
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
    # Chromium reads the first spelling and its headless shell the second.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--deny-permission-prompts",
    "--js-flags=--max-old-space-size=1024",
)
_FILTERED_RESOURCES = ("Image", "Media", "Font", "Other")
_INHERITED_VARIABLES = ("PATH", "LANG", "TZ", "TMPDIR", "TEMP", "TMP", "LD_LIBRARY_PATH", "FONTCONFIG_PATH")
# Chrome does not start without these on macOS and Windows.
_DESKTOP_VARIABLES = ("HOME", "SYSTEMROOT", "SYSTEMDRIVE", "LOCALAPPDATA", "USERPROFILE")

_log = logging.getLogger(__name__)


class Chromium:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._profile: TemporaryDirectory[str] | None = None
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._pid: int | None = None

    async def start(self) -> None:
        """Raises `unavailable`, and then leaves nothing running."""
        program = chromium_path(self._settings.browser)
        preferences = await COMPUTE.run(_preferences, self._settings.ssl_cert_file)
        try:
            self._profile = _new_profile(preferences)
            self._playwright = await async_playwright().start()
            self._browser = (await _launch(self._playwright, program, self._profile.name)).browser
            async with asyncio.timeout(_START_SECONDS):
                await self._take_control()
        except Exception as error:  # Playwright reports the loss of its driver as a bare Exception
            _log.warning("%s did not start: %s", program, error)
            await self.stop()
            message = f"The browser {program} did not start; the log says why. SCOUT_BROWSER can name another."
            raise ScoutError("unavailable", message) from None

    @property
    def is_running(self) -> bool:
        return self._pid is not None and self._browser is not None and self._browser.is_connected()

    async def new_context(self, proxy: str, user_agent: str) -> BrowserContext:
        assert self._browser
        return await self._browser.new_context(
            proxy={"server": proxy, "bypass": "<-loopback>"},  # Chromium would reach loopback directly
            user_agent=user_agent,
            accept_downloads=False,
            service_workers="block",
        )

    async def ping(self) -> None:
        await self._session.send("Browser.getVersion")

    async def stop(self) -> None:
        """Kills the process: a hung browser would ignore a request, and the profile is not worth saving."""
        if self._pid and self.is_running:
            _kill(self._pid)
        self._pid = None
        if playwright := self._playwright:
            self._playwright = None
            with contextlib.suppress(Exception):
                await asyncio.wait_for(playwright.stop(), _STOP_SECONDS)
        if profile := self._profile:
            self._profile = None
            await COMPUTE.run(profile.cleanup)

    async def _take_control(self) -> None:
        assert self._browser
        self._session = await self._browser.new_browser_cdp_session()
        processes = (await self._session.send("SystemInfo.getProcessInfo"))["processInfo"]
        self._pid = next(process["id"] for process in processes if process["type"] == "browser")
        # Set on the browser, this covers every frame and worker, and lets other requests pass without a pause.
        self._session.on("Fetch.requestPaused", self._filter_request)
        await self._session.send("Fetch.enable", {"patterns": [{"resourceType": kind} for kind in _FILTERED_RESOURCES]})

    async def _filter_request(self, event: dict[str, Any]) -> None:
        """Drops images, media and fonts. Icons count as "Other", and so do workers' scripts, which may pass."""
        request = {"requestId": event["requestId"]}
        is_image = event["request"]["headers"].get("Accept", "").startswith("image/")
        with contextlib.suppress(Exception):  # the page has gone
            if event["resourceType"] == "Other" and not is_image:
                await self._session.send("Fetch.continueRequest", request)
            else:
                await self._session.send("Fetch.failRequest", request | {"errorReason": "Aborted"})


async def _launch(playwright: Playwright, program: str, profile: str) -> BrowserContext:
    async def launch(*, sandbox: bool) -> BrowserContext:
        return await playwright.chromium.launch_persistent_context(
            profile,
            executable_path=program,
            args=_FLAGS if sandbox else (*_FLAGS, "--no-zygote"),
            ignore_default_args=["--disable-popup-blocking", "--disable-ipc-flooding-protection"],
            chromium_sandbox=sandbox,
            env={**_environment(profile)},
            timeout=_START_SECONDS * 1000,
        )

    if _may_sandbox():
        try:
            return await launch(sandbox=True)
        except Error as error:
            if not any(sign in error.message.lower() for sign in ("sandboxing failed", "usable sandbox", "namespace")):
                raise
            _log.warning("Chromium's sandbox does not work on this system, so pages run without it.")
    return await launch(sandbox=False)


def _may_sandbox() -> bool:
    is_root = sys.platform == "linux" and os.geteuid() == 0
    return not is_root and "AWS_LAMBDA_FUNCTION_NAME" not in os.environ


def _environment(profile: str) -> dict[str, str]:
    """A few named variables, so that no key reaches the browser."""
    found = {name: os.environ[name] for name in (*_INHERITED_VARIABLES, *_DESKTOP_VARIABLES) if name in os.environ}
    if sys.platform == "linux":
        # A killed browser leaves its temporary files, so they go where the profile's removal takes them.
        found |= {"HOME": profile} | ({"TMPDIR": profile} if len(profile) <= _MAX_TMPDIR_CHARS else {})
    return found


def _preferences(bundle: Path | None) -> dict[str, Any]:
    """`ca_certificates` backs Chromium's CACertificates policy: further roots, with every check still made."""
    roots = tls_context(bundle).get_ca_certs(binary_form=True) if bundle else []
    return {
        "certificates": {"ca_certificates": [base64.b64encode(root).decode() for root in roots]},
        "net": {"network_prediction_options": 2},  # never connect ahead of a request
    }


def _new_profile(preferences: dict[str, Any]) -> TemporaryDirectory[str]:
    profile = TemporaryDirectory(prefix="scout-browser-", ignore_cleanup_errors=True)
    folder = Path(profile.name, "Default")
    folder.mkdir()
    (folder / "Preferences").write_text(json.dumps(preferences))
    return profile


def _kill(pid: int) -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        elif (group := os.getpgid(pid)) != os.getpgrp():  # Playwright gives the browser a process group of its own
            os.killpg(group, signal.SIGKILL)
