"""Tells a typed file name from a URL, and reads a local file or standard input. Cheap to import."""

import signal
import sys
from pathlib import Path
from urllib.parse import urlsplit

from scout_shared.errors import ScoutError
from scout_shared.extraction.formats.registry import FORMATS, MAX_DOWNLOAD_BYTES, MEBIBYTE, format_by_suffix
from scout_shared.ingest.record_formats import RECORD_FORMATS

# What a folder or a pattern gives. A new entry in either table needs no change here.
READABLE_SUFFIXES = tuple(sorted({*RECORD_FORMATS}.union(*(entry.suffixes for entry in FORMATS if entry.in_folders))))
# With the formats' own suffixes, these tell a missing file from a host name.
_OTHER_SUFFIXES = (*RECORD_FORMATS, ".log")


def named_file(argument: str) -> Path | None:
    """The file that `argument` means, or None if it is a URL. `-` is standard input."""
    text = argument.strip().strip("\"'")
    if text.lower().startswith("file:"):
        from urllib.request import url2pathname  # slow to import

        return Path(url2pathname(urlsplit(text).path))
    if "://" in text or text.startswith("//") or not text:
        return None
    is_plainly_a_path = text == "-" or text.startswith((".", "/", "~")) or "\\" in text
    # In docs/guide.pdf the first part is no host name, while in example.org/guide.pdf it is.
    first, slash, _ = text.partition("/")
    has_no_host = not slash or not any(mark in first for mark in ".:")
    try:
        path = Path(text).expanduser()
        exists = path.is_file()
    except (OSError, RuntimeError):
        path, exists = Path(text), False
    has_file_suffix = format_by_suffix(text) or text.lower().endswith(_OTHER_SUFFIXES)
    return path if exists or is_plainly_a_path or (has_no_host and has_file_suffix) else None


def read_bytes(path: Path) -> bytes:
    """A file to read or to check against has the size limit of a download."""
    try:
        if path == Path("-"):
            data = _standard_input()
        else:
            with path.open("rb") as file:
                data = file.read(MAX_DOWNLOAD_BYTES + 1)
    except FileNotFoundError:
        raise ScoutError("not_found", f"There is no file {path}. For a web page, start with https://.") from None
    except OSError as error:
        raise ScoutError("invalid_request", f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > MAX_DOWNLOAD_BYTES:
        raise ScoutError("too_large", f"{path} is over {MAX_DOWNLOAD_BYTES // MEBIBYTE} MB. Split it first.")
    return data


def _standard_input() -> bytes:
    # asyncio's own handler would delay Ctrl-C until this read returns.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    data = bytearray()
    try:
        # One read at a time, since Python acts on a signal only between them.
        while len(data) <= MAX_DOWNLOAD_BYTES and (chunk := sys.stdin.buffer.read1()):  # type: ignore[union-attr]
            data += chunk
        return bytes(data)
    finally:
        signal.signal(signal.SIGINT, handler)
