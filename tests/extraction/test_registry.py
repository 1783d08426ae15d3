import subprocess
import sys

import pytest

from scout_shared.extraction.formats import registry
from scout_shared.extraction.formats.feed_xml import feed_entries, parse_feed
from scout_shared.extraction.formats.table import CsvError, read_rows


@pytest.mark.parametrize("entry", registry.FORMATS, ids=lambda entry: entry.name)
def test_each_format_has_a_reader_and_owns_its_suffixes(entry):
    assert callable(entry.load_reader())
    assert {registry.format_by_suffix(f"/a/B{suffix.upper()}") for suffix in entry.suffixes} == {entry}


def test_the_table_loads_no_parser():
    program = (
        "import sys, scout_shared.extraction.formats.registry;"
        "print(*{'selectolax', 'chardetng_py', 'pypdfium2', 'csv'} & sys.modules.keys())"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.strip() == b""


def test_a_pdf_may_be_a_larger_download_than_a_page():
    assert registry.download_limit(b"\n%PDF-1.7") > registry.download_limit(b"<html>")


def test_a_feed_expands_no_entity_and_opens_no_file(tmp_path):
    (secret := tmp_path / "secret").write_text("hush")
    dtd = f'<!DOCTYPE rss [<!ENTITY a "ha"><!ENTITY b "&a;&a;"><!ENTITY c SYSTEM "{secret.as_uri()}">]>'
    [item] = feed_entries(parse_feed(f"{dtd}<rss><channel><item>&b; &c; R&D &eacute;</item></channel></rss>"))
    assert item.text == "&b; &c; R&D é"


def test_csv_rows_and_errors_know_their_first_line():
    rows = read_rows('a,b\n\n"two\nlines",c,\nd,"unclosed\ne,f\n', ",")
    assert [next(rows), next(rows)] == [(1, ["a", "b"], 2), (3, ["two\nlines", "c"], 3)]
    with pytest.raises(CsvError) as raised:
        next(rows)
    assert raised.value.line == 5
