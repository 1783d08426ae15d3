"""Finds the hidden text of Office 97-2003 files. The names of structures are those of Microsoft's specifications."""

import io
import re
import struct
from bisect import bisect_right
from collections.abc import Iterator

import olefile

from scout_shared.document import Notice
from scout_shared.extraction.office.findings import Findings

_DELETED, _VANISHED, _RAISED = 0x0800, 0x083C, 0x2A48  # sprmCFRMarkDel, sprmCFVanish, sprmCIss
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, None, 3)  # by a Sprm's top three bits; None if a length comes first
_PAGE_BYTES = 512
_OPTIONAL_HYPHEN = "\x1f"  # takes a character's place, and is not converted
_NUMBER_GOES_ON = re.compile(rb"(?s)(?:.\d|\d\0)[-\d]")  # two bytes before a run, and its first
_FLATTENED = Notice("superscripts", "A raised digit follows a number and reads as part of it. Save the file as .docx.")

_BOUND_SHEET, _ROW, _COLUMNS, _FILE_PASS = 0x85, 0x208, 0x7D, 0x2F
_SLIDE_SHOW_INFO = re.compile(rb"\0\0\xf9\x03\x10\0\0\0.{10}(.)", re.DOTALL)


def prepare_doc(data: bytes, findings: Findings) -> bytes:
    """Blanks hidden text and tracked deletions in place, since everything else in the file is found by offset."""
    with olefile.OleFileIO(file := io.BytesIO(data), write_mode=True) as streams:
        document = bytearray(streams.openstream("WordDocument").read())
        version, flags = struct.unpack_from("<H6xH", document, 2)
        if version < 0xC1 or flags & 0x100:
            return data  # older than Word 97, or locked
        table = streams.openstream("1Table" if flags & 0x200 else "0Table").read()
        pieces = sorted(_pieces(document, table))
        for start, end, mark in list(_marked_runs(document, table)):
            if mark == _RAISED:
                if _NUMBER_GOES_ON.match(document, start - 2) and _FLATTENED not in findings.notices:
                    findings.notices.append(_FLATTENED)
                continue
            at = max(0, bisect_right(pieces, start, key=lambda piece: piece[0]) - 1)
            while at < len(pieces) and pieces[at][0] < end:
                first, last, width = pieces[at]
                blanked = _blank(document, max(start, first), min(end, last), width)
                findings.hidden["character"] += blanked if mark == _VANISHED else 0
                at += 1
        streams.write_stream("WordDocument", bytes(document))
        return file.getvalue()


def _blank(document: bytearray, start: int, end: int, width: int) -> int:
    """Control characters stay, since they end paragraphs, cells and fields. Returns 0 for a field's code."""
    blank, count, is_field = _OPTIONAL_HYPHEN.encode("utf-16-le")[:width], 0, False
    for at in range(start, min(end, len(document)) - width + 1, width):
        character = int.from_bytes(document[at : at + width], "little")
        is_field = character == 0x13 or (is_field and character not in (0x14, 0x15))
        if character >= 0x20:
            document[at : at + width] = blank
            count += not is_field
    return count


def _pieces(document: bytearray, table: bytes) -> Iterator[tuple[int, int, int]]:
    """From the Clx: where each piece of the text starts and ends, and its bytes for each character."""
    (at,) = struct.unpack_from("<I", document, 0x1A2)
    while table[at] == 1:
        at += 3 + struct.unpack_from("<H", table, at + 1)[0]
    count = (struct.unpack_from("<I", table, at + 1)[0] - 4) // 12
    positions = struct.unpack_from(f"<{count + 1}I", table, at + 5)
    for number in range(count):
        (place,) = struct.unpack_from("<2xI", table, at + 9 + 4 * count + 8 * number)
        start, width = ((place & 0x3FFFFFFF) // 2, 1) if place & 0x40000000 else (place, 2)
        yield start, start + width * (positions[number + 1] - positions[number]), width


def _marked_runs(document: bytearray, table: bytes) -> Iterator[tuple[int, int, int]]:
    """From the ChpxFkp pages: where each deleted, hidden or raised run starts and ends, and which it is."""
    at, size = struct.unpack_from("<II", document, 0xFA)
    count = max(0, size - 4) // 8
    for number in set(struct.unpack_from(f"<{count}I", table, at + 4 * count + 4)):
        page = document[(number & 0x3FFFFF) * _PAGE_BYTES :][:_PAGE_BYTES]
        bounds = struct.unpack_from(f"<{page[-1] + 1}I", page)
        for run, place in enumerate(page[4 * len(bounds) :][: page[-1]]):
            properties = dict(_sprms(page[2 * place + 1 :][: page[2 * place]])) if place else {}
            if marks := [mark for mark in (_DELETED, _VANISHED, _RAISED) if properties.get(mark) in (0x01, 0x81)]:
                yield bounds[run], bounds[run + 1], marks[0]


def _sprms(properties: bytearray) -> Iterator[tuple[int, int]]:
    """Each property, with the first byte of its value."""
    at = 0
    while at + 2 < len(properties):
        sprm, value = struct.unpack_from("<HB", properties, at)
        yield sprm, value
        at += 2 + (_OPERAND_BYTES[sprm >> 13] or 1 + value)


def inspect_xls(data: bytes, findings: Findings) -> None:
    """anydoc itself leaves out hidden sheets, rows and columns, so they are only counted."""
    workbook, at = _stream(data, "Workbook"), 0
    while at + 4 <= len(workbook):
        kind, size = struct.unpack_from("<HH", workbook, at)
        record, at = workbook[at + 4 : at + 4 + size], at + 4 + size
        if kind == _FILE_PASS:
            return
        if kind == _BOUND_SHEET and record[4] & 3:
            findings.hidden["sheet"] += 1
        elif kind == _BOUND_SHEET:
            findings.sheets.append(record[8:].decode("utf-16-le" if record[7] & 1 else "latin-1", "replace"))
        elif kind == _ROW and record[12] & 0x20:
            findings.hidden["row"] += 1
        elif kind == _COLUMNS and record[8] & 1:
            first, last = struct.unpack_from("<HH", record)
            findings.hidden["column"] += last - first + 1


def inspect_ppt(data: bytes, findings: Findings) -> None:
    if any(flags[0] & 4 for flags in _SLIDE_SHOW_INFO.findall(_stream(data, "PowerPoint Document"))):
        message = "The text includes slides that the file hides. Save it as .pptx to have them left out."
        findings.notices.append(Notice("hidden_slides", message))


def is_locked(data: bytes) -> bool:
    """Today's formats are kept in this container too, once they have a password."""
    return bool(_stream(data, "EncryptionInfo"))


def _stream(data: bytes, name: str) -> bytes:
    with olefile.OleFileIO(io.BytesIO(data)) as streams:
        return bytes(streams.openstream(name).read()) if streams.exists(name) else b""
