"""Files in legacy encodings, which carry no label, through each command that takes a file."""

import json

import pytest

from scout_shared.surfaces.cli.main import main

POLISH = "miasto;opis\nŁódź;Zażółć gęślą jaźń przy świętej źródlanej wodzie\nGdańsk;Największy port nad Bałtykiem\n"
TURKISH = (
    "şehir;açıklama\nİstanbul;Boğaz kıyısında güneşli bir gün geçirdik\nIğdır;Ağrı Dağı'nın eteğinde küçük şehir\n"
)
FILLER = "".join(f"row {number},plain words only and nothing else to see here\n" for number in range(800))
LATE_ACCENT = f"name,note\n{FILLER}last,The café in Besançon serves crème brûlée\n"


@pytest.fixture(
    params=[
        (POLISH, "cp1250", "Zażółć gęślą jaźń przy świętej źródlanej wodzie"),
        (POLISH, "iso8859_2", "Zażółć gęślą jaźń przy świętej źródlanej wodzie"),
        (TURKISH, "cp1254", "Boğaz kıyısında güneşli bir gün geçirdik"),
        (LATE_ACCENT, "cp1252", "The café in Besançon serves crème brûlée"),
    ],
    ids=lambda case: case[1],
)
def phrase(request, tmp_path, monkeypatch):
    """Writes table.csv, and gives a phrase that it holds."""
    text, encoding, phrase = request.param
    monkeypatch.setenv("SCOUT_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_bytes(text.encode(encoding))
    return phrase


def test_corpus_add(phrase, capsys):
    assert main(["corpus", "add", "notes", "table.csv"]) == 0
    capsys.readouterr()
    assert main(["corpus", "export", "notes"]) == 0
    assert any(phrase in document["text"] for document in json.loads(capsys.readouterr().out)["documents"])


def test_read(phrase, capsys):
    assert main(["read", "table.csv", "--token-budget", "25000", "--json"]) == 0
    assert phrase in json.loads(capsys.readouterr().out)["text"]


def test_evidence_file(phrase, capsys):
    assert main(["verify", f"{phrase}.", "--evidence-file", "table.csv", "--json"]) == 0
    [claim] = json.loads(capsys.readouterr().out)["claims"]
    assert phrase in claim["passage"]["text"]
