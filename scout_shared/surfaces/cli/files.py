"""Local files, which only the command line may read."""

import re
import signal
import sys
from pathlib import Path
from urllib.parse import urlsplit

from scout_shared.errors import ScoutError
from scout_shared.net.messages import MAX_PDF_BYTES, MEGABYTE

_FILE_ENDING = re.compile(
    r"\.(?:pdf|html?|txt|md|rst|log|[ct]sv|jsonl?|ya?ml|xml|docx?|xlsx?|pptx?|epub)$", re.IGNORECASE
)


def named_file(argument: str) -> Path | None:
    """The file that `argument` means, or None if it is a web address. `-` is standard input."""
    text = argument.strip().strip("\"'")
    if text.lower().startswith("file:"):
        from urllib.request import url2pathname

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
    return path if exists or is_plainly_a_path or (has_no_host and _FILE_ENDING.search(text)) else None


def read_bytes(path: Path) -> bytes:
    try:
        if path == Path("-"):
            data = _standard_input()
        else:
            with path.open("rb") as file:
                data = file.read(MAX_PDF_BYTES + 1)
    except FileNotFoundError:
        raise ScoutError("not_found", f"There is no file {path}. For a web page, start with https://.") from None
    except OSError as error:
        raise ScoutError("invalid_request", f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > MAX_PDF_BYTES:
        raise ScoutError("too_large", f"{path} is over {MAX_PDF_BYTES // MEGABYTE} MB. Split it first.")
    return data


def _standard_input() -> bytes:
    # asyncio's own handler would put Ctrl-C off until this read returns.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    data = bytearray()
    try:
        # One read at a time, since Python acts on a signal only between them.
        while len(data) <= MAX_PDF_BYTES and (chunk := sys.stdin.buffer.read1()):  # type: ignore[union-attr]
            data += chunk
        return bytes(data)
    finally:
        signal.signal(signal.SIGINT, handler)
