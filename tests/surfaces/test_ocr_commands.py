"""`scout ocr install`, and scans given to other commands."""

import hashlib
import json

import pytest
from PIL import Image

from scout_shared.extraction.ocr.languages import published_hashes
from scout_shared.surfaces.cli.main import main
from scout_shared.surfaces.cli.ocr_install import SOURCE
from tests.support.scans import picture, saved_as
from tests.support.web import Page

DATA = b"made-up language data"
ADDRESS = f"{SOURCE}/ton.traineddata".removeprefix("https://")


@pytest.fixture
def folder(web, tmp_path, monkeypatch):
    places = {"TESSDATA_PREFIX": str(tmp_path / "tessdata"), "SCOUT_HOME": str(tmp_path / "home")}
    for name, value in (web.env | places | {"SCOUT_ENCODERS": "off"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setitem(published_hashes(), "ton", hashlib.sha256(DATA).hexdigest())
    return tmp_path / "tessdata"


def test_a_language_is_fetched_once_and_joins_those_in_use(folder, web, capsys):
    web[ADDRESS] = Page(DATA)
    assert (main(["ocr", "install", "TON"]), main(["ocr", "install", "eng+ton"]), len(web.visits)) == (0, 0, 1)
    assert sorted(path.name for path in folder.iterdir()) == ["eng.traineddata", "ton.traineddata"]
    assert "SCOUT_OCR_LANGUAGES=eng,ton" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "answer", "words"),
    [
        ("ton", Page(DATA[:5]), "pinned hash"),
        ("ton", Page(status=503), "status 503"),
        ("ger", Page(DATA), "no language ger. Choose from afr"),
        ("../de", Page(DATA), "three-letter names"),
    ],
)
def test_a_failure_is_named_and_leaves_no_file(folder, web, capsys, name, answer, words):
    web[ADDRESS] = answer
    assert main(["ocr", "install", name]) != 0
    assert words in capsys.readouterr().err
    assert {path.name for path in folder.glob("*")} <= {"eng.traineddata"}


def test_a_folder_gives_its_scans_to_a_corpus_and_a_photograph_does_not_stop_it(folder, tmp_path, capsys):
    (papers := tmp_path / "papers").mkdir()
    (papers / "letter.pdf").write_bytes(saved_as("PDF", picture()))
    (papers / "sky.png").write_bytes(saved_as("PNG", Image.new("RGB", (300, 200), "blue")))
    assert main(["corpus", "add", "papers", str(papers), "--json"]) == 0
    out, err = capsys.readouterr()
    assert (json.loads(out)["document_count"], "sky.png" in out + err) == (1, True)
