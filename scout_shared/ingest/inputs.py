"""Finds and reads local inputs: the files, folders and patterns given to `scout corpus add`, and evidence files."""

import contextlib
import glob
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.extraction.extract import extract
from scout_shared.extraction.formats.registry import FORMATS, MEGABYTE, format_by_suffix
from scout_shared.extraction.sandbox.pool import Extractor
from scout_shared.ingest.documents import Ingested, from_bytes, parse_rules
from scout_shared.ingest.files import named_file, read_bytes
from scout_shared.ingest.records import MalformedError, Row, errors_in, holds_records, parse_values
from scout_shared.schemas.corpus import Rules

FILE_SECONDS = 300
MAX_FILE_MB = max(entry.max_bytes for entry in FORMATS) // MEGABYTE
# JSON has room for the export of a full corpus, and YAML is slow to parse.
_MAX_RECORDS_MB = {".json": 1000, ".jsonl": 1000, ".ndjson": 1000, ".yaml": 10, ".yml": 10}
_UNWANTED_FOLDERS = ("node_modules", "__pycache__", "__MACOSX")

Warn = Callable[[str], None]


def locate(arguments: Sequence[str], warn: Warn) -> list[Path | str]:
    """Each file (a Path) and URL (a str) once. A folder or a pattern gives only the formats that Scout reads."""
    found: dict[str, Path | str] = {}
    for argument in arguments:
        for place in _expand(argument, warn):
            found.setdefault(place if isinstance(place, str) else source_id_of(place), place)
    return list(found.values())


async def read_documents(path: Path, extractor: Extractor) -> Ingested:
    data = _read_large(path)
    with errors_in(path):
        return await from_bytes(source_id_of(path), data, extractor, Deadline.after(FILE_SECONDS))


def read_values(path: Path) -> list[Any]:
    data = _read_large(path)
    with errors_in(path):
        return parse_values(path, data)


def read_rules(path: Path) -> Rules:
    values = read_values(path)
    with errors_in(path):
        if len(values) != 1 or not isinstance(values[0], Row):
            raise MalformedError(1, f"the rules must be one object, with any of {', '.join(Rules.model_fields)}")
        return parse_rules(values[0], values[0].line)


def read_markdown(path: Path) -> str:
    data = read_bytes(path)
    with errors_in(path):
        return extract(data, path.absolute().as_uri()).markdown


def _read_large(path: Path) -> bytes:
    with contextlib.suppress(OSError):
        if path != Path("-") and path.is_file():
            most = _MAX_RECORDS_MB.get(path.suffix.lower(), MAX_FILE_MB)
            if path.stat().st_size > most * MEGABYTE:
                raise ScoutError("too_large", f"{path} is over {most:,} MB. Split it first.")
            return path.read_bytes()
    return read_bytes(path)  # reads standard input, or raises the error for a missing or unreadable file


def _expand(argument: str, warn: Warn) -> Iterator[Path | str]:
    typed = os.path.expanduser(argument.strip().strip("\"'"))  # noqa: PTH111 (Path's own raises for an unknown user)
    if not typed:
        raise ScoutError("invalid_request", "One of the paths is blank. Name a file, a folder or a web address.")
    if os.path.isdir(typed):  # noqa: PTH112 (Path's own raises for a name that is too long)
        yield from _readable(list(_files_in(Path(typed))), argument, warn)
    elif "://" not in typed and any(mark in typed for mark in "*?[") and not os.path.lexists(typed):
        matches = map(Path, sorted(glob.glob(typed, recursive=True)))  # noqa: PTH207 (Path's takes no absolute pattern)
        files = (file for match in matches for file in (_files_in(match) if match.is_dir() else [match]))
        yield from _readable(list(dict.fromkeys(files)), argument, warn)
    else:
        host = typed.partition("/")[0]
        is_file_name = "://" not in typed and ("." not in host or _is_readable(Path(host)))
        yield named_file(typed) or (Path(typed) if is_file_name else typed)


def _files_in(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise ScoutError("invalid_request", f"{error.filename} cannot be read: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _UNWANTED_FOLDERS)
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$")))


def _readable(files: list[Path], argument: str, warn: Warn) -> list[Path]:
    wanted = [file for file in files if _is_readable(file) and file.is_file()]
    if not wanted:
        names = ", ".join(entry.name for entry in FORMATS if entry.in_folders)
        raise ScoutError("not_found", f"{argument} holds no {names} or YAML file.")
    if others := sorted(set(files) - set(wanted)):
        examples = ", ".join(file.name for file in others[:3])
        warn(f"{argument}: left out {len(others)} of other kinds, such as {examples}. Name one to add it anyway.")
    return wanted


def _is_readable(path: Path) -> bool:
    named = format_by_suffix(path.name)
    return holds_records(path) or bool(named and named.in_folders)


def source_id_of(path: Path) -> str:
    """The same however the path was spelt: from the current folder if the file is under it, else from the root."""
    whole = Path(os.path.abspath(path))  # noqa: PTH100 (resolving would follow links)
    shown = whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole
    return os.fsencode(shown.as_posix()).decode(errors="backslashreplace")
