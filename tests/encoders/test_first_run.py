"""`./scout` in a new clone, with a stand-in for the step that installs packages."""

import os
import shutil
import subprocess

from scout_shared.encoders.catalog import FAST_RANKER
from scout_shared.version import __version__
from tests.support.processes import SCOUT
from tests.support.template import ROOT


def test_it_asks_once_for_the_fast_ranker_and_ocr_data_and_goes_on_without_them(tmp_path, web):
    for name in ("scout", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / ".venv/bin").mkdir(parents=True)
    (tmp_path / ".venv/bin/scout").symlink_to(SCOUT)
    (tmp_path / ".ci").mkdir()
    (tmp_path / ".ci/install").write_text("#!/bin/sh\ncp pyproject.toml .venv/installed-pyproject.toml\n")
    (tmp_path / ".ci/install").chmod(0o755)
    variables = os.environ | {"SCOUT_ENCODERS": str(tmp_path / "models"), "HF_ENDPOINT": web.origin}
    variables |= web.env | {"SCOUT_OCR_LANGUAGES": "ton", "TESSDATA_PREFIX": str(tmp_path / "tessdata")}

    first, second = (
        subprocess.run(["./scout", "--version"], cwd=tmp_path, env=variables, capture_output=True, text=True)
        for _ in range(2)
    )
    assert (first.returncode, first.stdout) == (0, f"scout {__version__}\n")
    assert f"Could not fetch {FAST_RANKER.repository}" in first.stderr
    assert "Could not fetch ton.traineddata" in first.stderr
    assert (second.stdout, second.stderr) == (first.stdout, "")
