"""`scout ocr install`: fetches Tesseract's language data to this machine. A running server never does."""

import argparse
import hashlib
import os
import sys
from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path

from scout_shared.deadline import Deadline, Progress
from scout_shared.errors import ScoutError
from scout_shared.extraction.ocr.languages import (
    LanguageData,
    data_file,
    download_folder,
    installed_data,
    published_hashes,
    usable_data,
)
from scout_shared.net.messages import MEBIBYTE, FetchRequest
from scout_shared.settings import Settings

SOURCE = "https://raw.githubusercontent.com/tesseract-ocr/tessdata_fast/4.1.0"

_MAX_BYTES = 16 * MEBIBYTE
_SECONDS = 120


async def install_ocr(arguments: argparse.Namespace, settings: Settings) -> int:
    named = Settings.load({"SCOUT_OCR_LANGUAGES": ",".join(arguments.words)}).ocr_languages if arguments.words else ()
    if not (languages := tuple(dict.fromkeys((*settings.ocr_languages, *named)))):
        print("Nothing was fetched, because SCOUT_OCR_LANGUAGES is off.", file=sys.stderr)
        return 0
    await install_languages(languages, settings, lambda line: print(line, file=sys.stderr))
    print(f"OCR has {', '.join(languages)} in {usable_data(languages).folder}")
    if languages != settings.ocr_languages:
        print(f"To use them, set SCOUT_OCR_LANGUAGES={','.join(languages)}")
    return 0


async def install_languages(languages: Sequence[str], settings: Settings, progress: Progress) -> LanguageData:
    """A file that is already there is kept, since it may be the user's own. Safe to interrupt."""
    if installed := installed_data(languages):
        return installed
    folder = download_folder()
    missing = [language for language in languages if not os.path.isfile(data_file(folder, language))]  # noqa: PTH113, ASYNC240
    if unknown := [name for name in missing if name not in published_hashes() and not installed_data([name])]:
        message = f"Tesseract has no language {unknown[0]}. Choose from {', '.join(published_hashes())}."
        raise ScoutError("invalid_request", message)
    for language in missing:
        if elsewhere := installed_data([language]):
            _save(data_file(elsewhere.folder, language).read_bytes(), data_file(folder, language))
        else:
            progress(f"Fetching OCR's data for {language}")
            _save(await _fetch(data_file(folder, language), settings), data_file(folder, language))
    return LanguageData(folder, tuple(languages))


async def _fetch(target: Path, settings: Settings) -> bytes:
    from scout_shared.net.fetch import Fetcher, SizeLimit  # slow to import

    url = f"{SOURCE}/{target.name}"
    advice = f"Try again, or save {url} in {target.parent}"
    limit = SizeLimit(_MAX_BYTES, lambda body: _MAX_BYTES, 0, f"{_MAX_BYTES // MEBIBYTE} MB")
    try:
        async with aclosing(Fetcher(settings)) as fetcher:
            response = await fetcher.fetch(FetchRequest(url), Deadline.after(_SECONDS), limit=limit)
    except ScoutError as error:
        raise ScoutError("upstream_error", f"Could not fetch {target.name}: {error.message} {advice}") from None
    if response.status != 200:
        raise ScoutError("upstream_error", f"Could not fetch {target.name} (status {response.status}). {advice}")
    if hashlib.sha256(response.body).hexdigest() != published_hashes()[target.stem]:
        raise ScoutError("upstream_error", f"{target.name} does not have its pinned hash, and was discarded. {advice}")
    return response.body


def _save(data: bytes, target: Path) -> None:
    partial = target.with_suffix(f".{os.getpid()}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(data)
        partial.replace(target)
    except OSError as error:
        message = f"Cannot write to {target.parent}: {error.strerror}. Set TESSDATA_PREFIX to another folder."
        raise ScoutError("unavailable", message, retryable=False) from None
