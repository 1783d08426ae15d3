"""The prepared models in S3, laid out as in their folder. They are too large for a Lambda layer."""

import shutil
from pathlib import Path
from typing import Any

from scout_shared.deadline import Progress
from scout_shared.encoders.catalog import CHECKSUMS, FILES, MODELS, EncoderModel


class ModelBucket:
    """Its methods raise botocore's errors."""

    def __init__(self, client: Any, name: str) -> None:
        self._client = client
        self._name = name

    def models(self) -> list[EncoderModel]:
        """Those that have all their files."""
        pages = self._client.get_paginator("list_objects_v2").paginate(Bucket=self._name)
        keys = set(pages.search("Contents[].Key"))
        return [model for model in MODELS if all(_key(model, name) in keys for name in FILES)]

    def upload(self, folder: Path, progress: Progress) -> None:
        """Sends each model that is missing or different. Its checksums go last, so a broken upload is repeated."""
        present = self.models()
        for model in MODELS:
            source = folder / model.folder_name
            if model in present and self._open(model, CHECKSUMS).read() == (source / CHECKSUMS).read_bytes():
                continue
            megabytes = sum((source / name).stat().st_size for name in FILES) / 1e6
            progress(f"Uploading {model.name} ({megabytes:.0f} MB)")
            for name in FILES:
                with (source / name).open("rb") as stream:
                    self._client.put_object(Bucket=self._name, Key=_key(model, name), Body=stream)

    def download(self, model: EncoderModel, folder: Path) -> None:
        """The model's folder appears whole or not at all."""
        work = folder / f".{model.folder_name}.partial"  # one name, so that failed tries cannot fill the disk
        work.mkdir(parents=True, exist_ok=True)
        for name in FILES:
            with (work / name).open("wb") as stream:
                shutil.copyfileobj(self._open(model, name), stream, 2**20)
        work.rename(folder / model.folder_name)

    def _open(self, model: EncoderModel, name: str) -> Any:
        return self._client.get_object(Bucket=self._name, Key=_key(model, name))["Body"]


def _key(model: EncoderModel, name: str) -> str:
    return f"{model.folder_name}/{name}"
