import gzip
import zlib

import brotli
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from scout_shared.net.inflate import BadEncodingError, inflate

COMPRESSORS = {
    "gzip": lambda data: gzip.compress(data, 1),
    "deflate": lambda data: zlib.compress(data, 1),
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": zstandard.compress,
}
each_encoding = pytest.mark.parametrize("name", COMPRESSORS)


@each_encoding
@given(data=st.binary(max_size=3000))
def test_a_body_within_the_cap_comes_back_whole(name, data):
    assert inflate(COMPRESSORS[name](data), name.upper(), len(data) + 100) == data


@each_encoding
def test_a_bomb_stops_soon_after_the_cap(name):
    assert 100_000 < len(inflate(COMPRESSORS[name](bytes(50_000_000)), name, 100_000)) < 3_000_000


@each_encoding
def test_a_cut_off_body_is_an_error_and_not_a_short_page(name):
    whole = COMPRESSORS[name](bytes(range(256)) * 50)
    with pytest.raises(BadEncodingError):
        inflate(whole[:-9], name, 10**6)


@pytest.mark.parametrize("name", ["gzip", "zstd"])
def test_every_frame_is_read(name):
    assert inflate(COMPRESSORS[name](b"one ") + COMPRESSORS[name](b"two"), name, 100) == b"one two"


def test_odd_but_common_labels():
    assert inflate(brotli.compress(gzip.compress(b"twice")), "gzip, br", 100) == b"twice"
    assert inflate(zlib.compress(b"bare", wbits=-15), "deflate", 100) == b"bare"
    assert inflate(b"<p>plain", "utf-8", 100) == inflate(b"<p>plain", "gzip", 100) == b"<p>plain"


def test_what_a_server_appends_to_a_gzip_stream_is_ignored_and_a_bad_checksum_is_not():
    whole = gzip.compress(b"<p>Page")
    assert inflate(whole + b"\n<!-- cached -->", "gzip", 100) == b"<p>Page"
    with pytest.raises(BadEncodingError):
        inflate(whole[:-8] + bytes(8), "gzip", 100)


@each_encoding
def test_a_damaged_body_is_an_error(name):
    with pytest.raises(BadEncodingError):
        inflate(COMPRESSORS[name](b"page" * 50)[:2] + b"\xff" * 40, name, 10**6)
