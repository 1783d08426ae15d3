"""Finds and reads what `scout corpus add` was given: files, folders, patterns and web addresses."""

import glob
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from scout_shared import operations
from scout_shared.deadline import Deadline
from scout_shared.document import Notice
from scout_shared.errors import ScoutError
from scout_shared.extraction.candidates import best
from scout_shared.extraction.decode import decode
from scout_shared.extraction.formats.registry import is_pdf
from scout_shared.extraction.sandbox.pool import Extractor
from scout_shared.schemas.corpus import MAX_DOCUMENT_BYTES, MAX_TITLE_CHARS, NewDocument, Rules, wire_bytes
from scout_shared.surfaces.cli.corpus.calls import Caller
from scout_shared.surfaces.cli.corpus.documents import Source, parse_rules, source_of_records
from scout_shared.surfaces.cli.corpus.records import (
    MalformedError,
    Record,
    bytes_of,
    holds_records,
    looks_exported,
    read_values,
)
from scout_shared.surfaces.cli.files import named_file
from scout_shared.text.markup import one_line
from scout_shared.text.paging import window_end

FILE_SECONDS = 300
PART_CHARS = 250_000  # fits a document whatever the script

_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_PROSE_SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".pdf", *_HTML_SUFFIXES)
_NO_PAGE = ("not_found", "blocked", "needs_javascript", "upstream_error")
_UNWANTED_FOLDERS = ("node_modules", "__pycache__", "__MACOSX")

Note = Callable[[str], None]


def locate(arguments: Sequence[str], note: Note) -> list[Path | str]:
    """Each file and web address once. Of a folder or a pattern, only the kinds of file that Scout reads."""
    found: dict[str, Path | str] = {}
    for argument in arguments:
        for place in _places(argument, note):
            found.setdefault(place if isinstance(place, str) else source_id_of(place), place)
    return list(found.values())


def read_rules(path: Path) -> Rules:
    values = read_values(path, bytes_of(path))
    try:
        if len(values) != 1 or not isinstance(values[0], Record):
            raise MalformedError(1, f"the rules must be one object, with any of {', '.join(Rules.model_fields)}")
        return parse_rules(values[0], values[0].line)
    except MalformedError as error:
        raise error.named(path) from None


async def read_file(path: Path, extractor: Extractor, note: Note) -> Source:
    source_id, data = source_id_of(path), bytes_of(path)
    if holds_records(path) or looks_exported(data):
        try:
            return source_of_records(source_id, read_values(path, data))
        except MalformedError as error:
            raise error.named(path) from None
    if len(data) < 1000 and not decode(data).strip():
        return Source(source_id)
    try:
        if path.suffix.lower() == ".pdf" and not is_pdf(data):
            raise ScoutError("unsupported_content", "It is named as a PDF, but is none. Download it again.")
        # Only the name, which tells the kind of file: links must not give this machine's folders away.
        address = f"file:///{quote(os.fsencode(path.name))}"
        found = await extractor.extract(data, address, None, Deadline.after(FILE_SECONDS))
        if found.refusal and (found.redirect or found.refusal.code in _NO_PAGE):
            return _despite(found.refusal, path, data, note)
        if found.refusal:
            raise found.refusal
        page = best(found.candidates)
        _heed(page.warnings, source_id, note)
        return _source(source_id, page.markdown, page.title or Path(source_id).stem, None)
    except ScoutError as error:
        raise ScoutError(error.code, f"{path}: {error.message}") from None


async def read_address(url: str, caller: Caller, note: Note) -> Source:
    fields = {"url": url, "token_budget": 25_000}
    try:
        pages = [first := await caller.call(operations.READ, fields)]
        while pages[-1].next_offset is not None:
            pages.append(await caller.call(operations.READ, fields | {"offset": pages[-1].next_offset}))
            if pages[-1].content_hash != first.content_hash:
                raise ScoutError("upstream_error", "The page changed while it was being read. Try again.")
        _heed(first.warnings, url, note)
        return _source(first.url, "".join(page.text or "" for page in pages), first.title, first.final_url)
    except ScoutError as error:
        raise ScoutError(error.code, f"{url}: {error.message}", attempts=error.attempts) from None


def _places(argument: str, note: Note) -> Iterator[Path | str]:
    typed = os.path.expanduser(argument.strip().strip("\"'"))  # noqa: PTH111 (Path's own raises for an unknown user)
    if not typed:
        raise ScoutError("invalid_request", "One of the paths is blank. Name a file, a folder or a web address.")
    if os.path.isdir(typed):  # noqa: PTH112 (Path's own raises for a name that is too long)
        yield from _readable(list(_files_in(Path(typed))), argument, note)
    elif "://" not in typed and any(mark in typed for mark in "*?[") and not os.path.lexists(typed):
        matches = map(Path, sorted(glob.glob(typed, recursive=True)))  # noqa: PTH207 (Path's takes no absolute pattern)
        files = (file for match in matches for file in (_files_in(match) if match.is_dir() else [match]))
        yield from _readable(list(dict.fromkeys(files)), argument, note)
    else:
        host = typed.partition("/")[0]
        is_no_address = "://" not in typed and ("." not in host or _is_readable(Path(host)))
        yield named_file(typed) or (Path(typed) if is_no_address else typed)


def _files_in(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise ScoutError("invalid_request", f"{error.filename} cannot be read: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _UNWANTED_FOLDERS)
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$")))


def _readable(files: list[Path], argument: str, note: Note) -> list[Path]:
    wanted = [file for file in files if _is_readable(file) and file.is_file()]
    if not wanted:
        raise ScoutError("not_found", f"{argument} holds no Markdown, text, HTML, PDF, JSON, YAML or CSV file.")
    if others := sorted(set(files) - set(wanted)):
        examples = ", ".join(file.name for file in others[:3])
        note(f"{argument}: left out {len(others)} of other kinds, such as {examples}. Name one to add it anyway.")
    return wanted


def _is_readable(path: Path) -> bool:
    return holds_records(path) or path.suffix.lower() in _PROSE_SUFFIXES


def source_id_of(path: Path) -> str:
    """The same however the path was spelt: from the current folder if the file is under it, else from the root."""
    whole = Path(os.path.abspath(path))  # noqa: PTH100 (resolving would follow links)
    shown = whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole
    return os.fsencode(shown.as_posix()).decode(errors="backslashreplace")


def _despite(verdict: ScoutError, path: Path, data: bytes, note: Note) -> Source:
    """A built site has its 404.html and its redirects, while a note that reads like an error page is still a note."""
    if path.suffix.lower() not in _HTML_SUFFIXES:
        return _source(source_id_of(path), decode(data), path.stem, None)
    note(f"{source_id_of(path)}: left out. {verdict.message}")
    return Source(source_id_of(path))


def _heed(warnings: Sequence[Notice], source_id: str, note: Note) -> None:
    for notice in warnings:
        if notice.code == "truncated":
            raise ScoutError("too_large", f"It cannot be added whole. {notice.message} Split it.")
        note(f"{source_id}: {notice.message}")


def _source(source_id: str, text: str, title: str, url: str | None) -> Source:
    """A text too large for one document goes in as several."""
    parts, start = [], 0
    most = len(text) if wire_bytes(text) < MAX_DOCUMENT_BYTES * 0.9 else PART_CHARS
    while start < len(text):
        end = window_end(text, start, most)
        parts.append(text[start:end])
        start = end
    shared = {"title": one_line(title, MAX_TITLE_CHARS), "url": url}
    ids = [source_id, *(f"{source_id}#{number}" for number in range(2, len(parts) + 1))]
    return Source(
        source_id,
        [NewDocument.parse({"id": id_, "text": part} | shared) for id_, part in zip(ids, parts, strict=False)],
    )
