"""Undoes Content-Encoding under a cap, since 49 KB of gzip can hold 50 MB."""

import gzip
import io
import zlib
from collections.abc import Callable

import brotli
import zstandard

_MOST_LAYERS = 2
_ZSTD_STEP = 64  # a zstd block of 128 KB can take just four bytes, so input goes in by little steps


class BadEncodingError(ValueError):
    """Its message completes the sentence "The host sent ..."."""


def inflate(data: bytes, content_encoding: str, cap: int) -> bytes:
    """The decoded body. Decoding stops soon after `cap` bytes, so a longer result means that it is too large."""
    names = [name.strip() for name in content_encoding.lower().split(",")]
    # As in browsers, a label that names no compression ("identity", "none", "utf-8") is ignored.
    layers = [name for name in reversed(names) if name in _DECODERS]
    if len(layers) > _MOST_LAYERS:
        raise BadEncodingError(f"more than {_MOST_LAYERS} layers of compression")
    for name in layers:
        if not data or len(data) > cap:
            break
        try:
            data = _DECODERS[name](data, cap)
        except (OSError, EOFError, zlib.error, brotli.error, zstandard.ZstdError):
            raise BadEncodingError(f"a damaged or cut-off {name} body") from None
    return data


def _gzip(data: bytes, cap: int) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        return data  # mislabelled, as when a proxy has already decoded it
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            return file.read(cap + 1)
    except gzip.BadGzipFile:
        # Some servers append a comment or a warning to the stream, which browsers ignore.
        return _zlib(data, cap, zlib.MAX_WBITS | 16)


def _deflate(data: bytes, cap: int) -> bytes:
    has_header = data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
    return _zlib(data, cap, zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)


def _zlib(data: bytes, cap: int, window_bits: int) -> bytes:
    decoder = zlib.decompressobj(window_bits)
    body = decoder.decompress(data, cap + 1)
    return _whole(body, cap, decoder.eof)


def _brotli(data: bytes, cap: int) -> bytes:
    decoder = brotli.Decompressor()
    body: bytes = decoder.process(data, output_buffer_limit=cap + 1)
    return _whole(body, cap, decoder.is_finished())


def _zstd(data: bytes, cap: int) -> bytes:
    body = bytearray()
    library = zstandard.ZstdDecompressor(max_window_size=2**25)
    decoder = library.decompressobj()
    for start in range(0, len(data), _ZSTD_STEP):
        step = data[start : start + _ZSTD_STEP]
        while step and len(body) <= cap:
            if decoder.eof:
                decoder = library.decompressobj()
            body += decoder.decompress(step)
            step = decoder.unused_data
    return _whole(bytes(body), cap, decoder.eof)


def _whole(body: bytes, cap: int, finished: bool) -> bytes:
    if not finished and len(body) <= cap:
        raise EOFError
    return body


_DECODERS: dict[str, Callable[[bytes, int], bytes]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}
