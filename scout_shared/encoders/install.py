"""Fetches a model from the hub and prepares it. Only commands call this, never a running server."""

import hashlib
import json
import os
import shutil
from pathlib import Path

from filelock import FileLock
from safetensors.numpy import load_file

from scout_shared.deadline import Progress
from scout_shared.encoders import graphs
from scout_shared.encoders.catalog import CHECKSUMS, GRAPH, TOKENIZER, EncoderModel, HubFile
from scout_shared.errors import ScoutError

# The hub's client reports on the program that runs it, unless this is set before it is imported.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import huggingface_hub

huggingface_hub.logging.disable_propagation()  # it prints its own warnings

_ARCHITECTURES = {"bert": graphs.bert, "deberta": graphs.deberta}


def install(model: EncoderModel, folder: Path, progress: Progress) -> None:
    """Safe to interrupt, and to run twice at once. A second try keeps the files that the first one finished."""
    work = folder / f".{model.folder_name}.partial"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / f".{model.folder_name}.lock"):
            if not _is_intact(folder / model.folder_name):
                progress(f"Fetching {model.name} ({model.download_megabytes} MB)")
                tokenizer, weights = (_fetch(model, file, work) for file in (model.tokenizer, model.weights))
                progress(f"Preparing {model.name}")
                _prepare(model, tokenizer, weights, work / "prepared")
                shutil.rmtree(folder / model.folder_name, ignore_errors=True)
                (work / "prepared").rename(folder / model.folder_name)
            shutil.rmtree(work, ignore_errors=True)
    except OSError as error:
        message = f"Cannot write to {folder}: {error.strerror}. Set SCOUT_ENCODERS to another folder."
        raise ScoutError("unavailable", message, retryable=False) from None


def _fetch(model: EncoderModel, file: HubFile, work: Path) -> Path:
    path = work / file.name
    if _sha256(path) == file.sha256:
        return path
    shutil.rmtree(work / ".cache", ignore_errors=True)  # the part of a file that a killed download left
    path.unlink(missing_ok=True)
    url = huggingface_hub.hf_hub_url(model.repository, file.name, revision=model.commit)
    try:
        # One try, because a download would retry a blocked hub for minutes, and `./scout` waits for this.
        huggingface_hub.get_hf_file_metadata(url, token=False, timeout=huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT)
        huggingface_hub.hf_hub_download(model.repository, file.name, revision=model.commit, local_dir=work, token=False)
    except Exception as error:  # the client raises its own, its HTTP library's and the system's
        message = f"Could not fetch {model.repository} from the model hub ({_cause(error)})."
        raise ScoutError("upstream_error", f"{message} Try again, or set HF_ENDPOINT to a mirror.") from None
    if _sha256(path) != file.sha256:
        path.unlink()
        message = f"{file.name} of {model.repository} does not have its pinned hash, so it was discarded. Try again."
        raise ScoutError("upstream_error", message)
    return path


def _cause(error: BaseException) -> str:
    """The client wraps most failures in one error, whose own words are about its cache."""
    if (response := getattr(error, "response", None)) is not None:
        return f"HTTP {response.status_code}"
    return _cause(error.__cause__) if error.__cause__ else str(error) or type(error).__name__


def _is_intact(target: Path) -> bool:
    return (target / CHECKSUMS).is_file() and (target / CHECKSUMS).read_bytes() == checksums(target)


def checksums(target: Path) -> bytes:
    return json.dumps({name: _sha256(target / name) for name in (GRAPH, TOKENIZER)}).encode()


def _sha256(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _prepare(model: EncoderModel, tokenizer: Path, weights: Path, target: Path) -> None:
    target.mkdir(exist_ok=True)
    shutil.copyfile(tokenizer, target / TOKENIZER)
    graph = _ARCHITECTURES[model.architecture](load_file(weights), model.heads)
    (target / GRAPH).write_bytes(graph.SerializeToString())
    (target / CHECKSUMS).write_bytes(checksums(target))
