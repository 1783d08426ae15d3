"""Installing a made-up model of one tiny layer, from a hub on loopback."""

import hashlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from safetensors.numpy import save

from scout_shared.encoders import graphs, install
from scout_shared.encoders.catalog import CHECKSUMS, FAST_RANKER, GRAPH, MODELS, HubFile
from scout_shared.errors import ScoutError
from tests.support.processes import run_scout
from tests.support.web import Page


def checkpoint():
    layer = "bert.encoder.layer.0"
    tables = [f"bert.embeddings.{name}_embeddings" for name in ("word", "position", "token_type")]
    dense = [f"{layer}.attention.self.{name}" for name in ("query", "key", "value")]
    dense += [f"{layer}.{name}.dense" for name in ("attention.output", "intermediate", "output")]
    norms = [f"{name}.LayerNorm" for name in ("bert.embeddings", f"{layer}.attention.output", f"{layer}.output")]
    weights = {}
    for name in [*tables, *dense, *norms, "bert.pooler.dense", "classifier"]:
        weights[f"{name}.weight"] = np.ones(32 if name in norms else (32, 32), np.float32)
        weights[f"{name}.bias"] = np.zeros(32, np.float32)
    return save(weights)


BODIES = {"model.safetensors": checkpoint(), "tokenizer.json": b"{}"}
WEIGHTS, TOKENIZER = (HubFile(name, len(body), hashlib.sha256(body).hexdigest()) for name, body in BODIES.items())
MODEL = replace(FAST_RANKER, repository="made-up/tiny", weights=WEIGHTS, tokenizer=TOKENIZER)


@pytest.fixture
def hub(web, monkeypatch):
    """The bodies that it serves, by name."""
    bodies = dict(BODIES)

    def serve(name, visit):
        if name not in bodies:
            return Page("", status=403)
        headers = {"X-Repo-Commit": MODEL.commit, "ETag": hashlib.sha256(bodies[name]).hexdigest()}
        return Page(bodies[name], "application/octet-stream", headers=headers)

    for name in BODIES:
        web.direct(f"/{MODEL.repository}/resolve/{MODEL.commit}/{name}", partial(serve, name))
    for name in ("hf_hub_url", "hf_hub_download"):
        function = getattr(install.huggingface_hub, name)
        monkeypatch.setattr(install.huggingface_hub, name, partial(function, endpoint=web.origin))
    return bodies


def installed(folder):
    lines = []
    install.install(MODEL, folder, lines.append)
    assert MODEL.is_in(folder)
    return lines


def test_two_installs_at_once_do_the_work_once_and_leave_no_download(hub, tmp_path):
    with ThreadPoolExecutor(2) as pool:
        assert sorted(map(len, pool.map(installed, [tmp_path] * 2))) == [0, 2]
    assert not list(tmp_path.rglob(WEIGHTS.name))


def test_a_file_with_another_hash_is_refused_and_fetched_again_next_time(hub, tmp_path):
    hub[WEIGHTS.name] = BODIES[WEIGHTS.name][:-1] + b"x"
    with pytest.raises(ScoutError, match="pinned hash"):
        installed(tmp_path)
    assert not MODEL.is_in(tmp_path)
    hub.update(BODIES)
    installed(tmp_path)


def test_an_interrupted_install_is_finished_without_fetching_again(hub, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(graphs.GraphWriter, "finish", interrupt)
        with pytest.raises(KeyboardInterrupt):
            installed(tmp_path)
    assert not MODEL.is_in(tmp_path)
    hub.clear()
    installed(tmp_path)


@pytest.mark.parametrize("name", [GRAPH, CHECKSUMS])
def test_a_damaged_model_is_repaired(hub, tmp_path, name):
    installed(tmp_path)
    path = tmp_path / MODEL.folder_name / name
    whole = path.read_bytes()
    path.write_bytes(whole[:-9])
    installed(tmp_path)
    assert path.read_bytes() == whole


def test_a_refusal_and_an_unwritable_folder_name_their_cause(hub, tmp_path):
    hub.clear()
    with pytest.raises(ScoutError, match=r"model hub \(HTTP 403\).*HF_ENDPOINT"):
        installed(tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(ScoutError, match=r"Cannot write.*SCOUT_ENCODERS"):
        installed(tmp_path / "file")


@pytest.mark.parametrize("is_silent", [False, True])
def test_a_hub_that_is_down_is_tried_once(hub, web, tmp_path, monkeypatch, is_silent):
    visits, release = [], threading.Event()

    def down(visit):
        visits.append(visit)
        release.wait(60 if is_silent else 0)
        return Page("", status=503)

    web.direct(f"/{MODEL.repository}/resolve/{MODEL.commit}/{TOKENIZER.name}", down)
    monkeypatch.setattr(install.huggingface_hub.constants, "HF_HUB_ETAG_TIMEOUT", 0.5 if is_silent else 60)
    with pytest.raises(ScoutError, match="timed out" if is_silent else "HTTP 503"):
        installed(tmp_path)
    release.set()
    assert len(visits) <= 1


def test_the_commands(tmp_path, web):
    variables = {"SCOUT_ENCODERS": str(tmp_path), "HF_ENDPOINT": web.origin}
    listed = json.loads(run_scout(["encoders", "list", "--json"], variables).stdout)
    assert [(row["name"], row["installed"]) for row in listed["encoders"]] == [(each.name, False) for each in MODELS]
    unknown = run_scout(["encoders", "install", "bert"], variables)
    assert (unknown.returncode, FAST_RANKER.name in unknown.stderr) == (2, True)
