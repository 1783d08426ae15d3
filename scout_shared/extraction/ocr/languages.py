"""Finds Tesseract's data for the chosen languages, or says why scans cannot be read. Cheap to import."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from scout_shared.errors import ScoutError
from scout_shared.text.language import guess_language

# Tesseract's names. Given the wrong one of these, it drops the accents and stays confident.
_ACCENTED = {"de": "deu", "fr": "fra", "es": "spa", "pt": "por", "it": "ita", "sv": "swe", "pl": "pol", "tr": "tur"}


@dataclass(frozen=True, slots=True)
class LanguageData:
    folder: Path
    languages: tuple[str, ...]


def usable_data(languages: Sequence[str]) -> LanguageData:
    """Raises `unavailable`, with what to do about it."""
    if not languages:
        fault, remedy = "is turned off", "set SCOUT_OCR_LANGUAGES to eng"
    elif not (find_spec("tesserocr") and find_spec("PIL")):
        fault, remedy = "is not installed", "install Scout with its extra [ocr]"
    elif data := installed_data(languages):
        return data
    else:
        fault, remedy = "lacks its language data", "run `scout ocr install`"
    if "AWS_LAMBDA_FUNCTION_NAME" in os.environ:
        remedy = f"run `scout deploy OcrLanguages={','.join(languages) or 'eng'}`"
    raise ScoutError("unavailable", f"OCR {fault}: {remedy}.")


def installed_data(languages: Sequence[str]) -> LanguageData | None:
    """Tesseract needs all the languages in one folder."""
    complete = (each for each in _folders() if all(os.path.isfile(data_file(each, name)) for name in languages))  # noqa: PTH113 (Path.is_file can raise)
    return next((LanguageData(folder, tuple(languages)) for folder in complete), None)


def missing_language(text: str, languages: Sequence[str]) -> str | None:
    """The language that recognised text is in, if it was not among those that it was read with."""
    name = _ACCENTED.get(guess_language(text) or "")
    return None if name is None or any(each.startswith(name) for each in languages) else name


@cache
def published_hashes() -> dict[str, str]:
    """The SHA-256 of each language's file in release 4.1.0 of Tesseract's fast data."""
    lines = map(str.split, Path(__file__).with_name("tessdata_fast.sha256").read_text("ascii").splitlines())
    return {Path(name).stem: digest for digest, name in lines}


def data_file(folder: Path, language: str) -> Path:
    return folder / f"{language}.traineddata"


def download_folder() -> Path:
    if chosen := os.environ.get("TESSDATA_PREFIX"):
        return Path(chosen).absolute()
    import platformdirs  # not in the Lambda layers

    return platformdirs.user_cache_path("scout", appauthor=False) / "tessdata"


def _folders() -> Iterator[Path]:
    with suppress(ImportError):
        yield download_folder()
    yield Path(sys.prefix, "share/tessdata")  # where conda and Python packages put it
    if (package := find_spec("tesserocr")) and package.origin:
        yield Path(package.origin).with_name("tessdata")  # in the Lambda layer
