"""Builds the Lambda layers, precompiled, in build/layer, layer-encoders, layer-ocr and layer-oauth. It needs no Docker.

python layers/build.py [--architecture arm64] [--ocr-languages eng,deu]
"""

import argparse
import gzip
import json
import shutil
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import uv

from scout_shared.extraction.ocr.languages import data_file, installed_data
from scout_shared.settings import Settings

PYTHON = "3.13"
MAX_MEGABYTES = 100
MAX_OAUTH_MEGABYTES = 20
MAX_ADDED_MEGABYTES = 140  # a function and its layers may hold 262 (250 MiB)

_ROOT = Path(__file__).resolve().parents[1]
_PLATFORMS = {"x86_64": "x86_64-manylinux_2_34", "arm64": "aarch64-manylinux_2_34"}
# botocore describes over 400 services, and these are the ones that Scout or a credential chain may call.
_AWS_SERVICES = {"bedrock-runtime", "dynamodb", "lambda", "secretsmanager", "sqs", "sts"}
# Sources that came with compiled modules, zstandard's 12 MB backend for PyPy, and olefile's for Python 2.
_NEVER_LOADED = ("**/*.c", "**/*.pyx", "**/*.pxi", "**/*.pyi", "zstandard/*cffi*", "olefile/olefile2.py")
_NOT_FOR_ENCODERS = (
    *("bin", "botocore*", "**/*.pyi", "numpy/**/tests", "numpy/f2py", "numpy/_core/include"),
    *("onnxruntime/quantization", "onnxruntime/tools", "onnxruntime/transformers"),
    "onnxruntime/capi/libonnxruntime.so*",  # for C programs: the Python module has its own copy
)


def build(layer: Path, architecture: str) -> float:
    """The layer of every function. Returns its unzipped size in megabytes."""
    packages = _install("requirements.txt", layer, architecture)
    shutil.copytree(_ROOT / "scout_shared", packages / "scout_shared", ignore=shutil.ignore_patterns("__pycache__"))
    _prune(packages)
    return _compile(layer)


def build_encoders(layer: Path, architecture: str) -> float:
    """What the encoders' function needs as well. Lambda unpacks both layers into one folder."""
    packages = _install("encoders.txt", layer, architecture)
    s3 = (packages / "botocore/data/s3").rename(packages / "s3")
    for pattern in _NOT_FOR_ENCODERS:
        for path in list(packages.glob(pattern)):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    (packages / "botocore/data").mkdir(parents=True)
    s3.rename(packages / "botocore/data/s3")
    return _compile(layer)


def build_ocr(layer: Path, architecture: str, languages: tuple[str, ...]) -> float:
    """Apart from the engine's, so that functions that read no pages stay as small as they are."""
    if not (data := installed_data(languages)):
        sys.exit(f"OCR's language data is missing. Run: scout ocr install {' '.join(languages)}")
    folder = _install("ocr.txt", layer, architecture) / "tesserocr/tessdata"
    folder.mkdir()
    for language in languages:
        shutil.copyfile(data_file(data.folder, language), data_file(folder, language))
    return _compile(layer)


def build_oauth(layer: Path, architecture: str) -> float:
    """Apart from the engine's, so that a stack without an issuer does not carry it."""
    _install("oauth.txt", layer, architecture)
    return _compile(layer)


def _install(requirements: str, layer: Path, architecture: str) -> Path:
    packages = layer / "python"
    shutil.rmtree(packages, ignore_errors=True)
    install = ["pip", "install", "--quiet", "--no-deps", "--only-binary", ":all:", "--link-mode", "copy"]
    install += ["--python", runtime_python(), "--python-platform", _PLATFORMS[architecture]]
    install += ["--requirements", str(_ROOT / "layers" / requirements), "--target", str(packages)]
    subprocess.run([uv.find_uv_bin(), *install], check=True)
    return packages


def _compile(layer: Path) -> float:
    """Lambda's disk is read-only, so what is not compiled here is compiled again at every cold start."""
    packages = layer / "python"
    compile_all = ["-m", "compileall", "-q", "-j0", "--invalidation-mode", "unchecked-hash"]
    subprocess.run([runtime_python(), *compile_all, "-s", str(layer), "-p", "/opt", str(packages)], check=True)
    return sum(path.stat().st_size for path in packages.rglob("*") if path.is_file()) / 1e6


@cache
def runtime_python() -> str:
    """Bytecode suits only the version that compiled it. uv finds that version, or downloads it."""
    pyenv = Path.home().glob(f".pyenv/versions/{PYTHON}.*/bin/python")
    for step in (["find", "--no-project", PYTHON], *(["find", "--no-project", str(path)] for path in pyenv)):
        found = subprocess.run([uv.find_uv_bin(), "python", *step], capture_output=True, text=True, check=False)
        if found.returncode == 0:
            return found.stdout.strip()
    if subprocess.run([uv.find_uv_bin(), "python", "install", "--no-bin", PYTHON], check=False).returncode != 0:
        sys.exit(f"Python {PYTHON} is needed to precompile the layer. Install it, and run this again.")
    return subprocess.check_output([uv.find_uv_bin(), "python", "find", "--no-project", PYTHON], text=True).strip()


def _prune(packages: Path) -> None:
    services = (path for path in (packages / "botocore/data").iterdir() if path.is_dir())
    for folder in [packages / "bin", *(path for path in services if path.name not in _AWS_SERVICES)]:
        shutil.rmtree(folder, ignore_errors=True)
    for pattern in _NEVER_LOADED:
        for path in packages.glob(pattern):
            path.unlink()
    _trim_endpoints(packages / "botocore/data/endpoints.json")
    for path in packages.glob("botocore/data/*/*/service-2.json.gz"):
        _strip_documentation(path)


def _strip_documentation(path: Path) -> None:
    """It is most of a service's description, which every cold start parses."""
    described = json.loads(
        gzip.decompress(path.read_bytes()),
        object_hook=lambda part: {key: "" if key == "documentation" else value for key, value in part.items()},
    )
    path.write_bytes(gzip.compress(json.dumps(described).encode(), mtime=0))


def _trim_endpoints(path: Path) -> None:
    """Every cold start parses this file, which lists each service in each region."""
    endpoints = json.loads(path.read_text("utf-8"))
    kept = {*_AWS_SERVICES, "s3"}  # for the encoders' layer, which cannot add to this file
    for partition in endpoints["partitions"]:
        partition["services"] = {name: each for name, each in partition["services"].items() if name in kept}
    path.write_text(json.dumps(endpoints), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--architecture", choices=_PLATFORMS, default="x86_64", help="as the stack's Architecture")
    parser.add_argument("--ocr-languages", default="off", help="as the stack's OcrLanguages")
    parser.add_argument("--into", type=Path, default=_ROOT / "build/layer")
    arguments = parser.parse_args()
    languages = Settings.load({"SCOUT_OCR_LANGUAGES": arguments.ocr_languages}).ocr_languages
    # SAM uploads every layer that the template names, even those that the stack does not use.
    for builder, layer, budget in (
        (build, arguments.into, MAX_MEGABYTES),
        (build_encoders, Path(f"{arguments.into}-encoders"), MAX_ADDED_MEGABYTES),
        (partial(build_ocr, languages=languages), Path(f"{arguments.into}-ocr"), MAX_ADDED_MEGABYTES),
        (build_oauth, Path(f"{arguments.into}-oauth"), MAX_OAUTH_MEGABYTES),
    ):
        megabytes = builder(layer, arguments.architecture)
        print(f"Built {layer} for {arguments.architecture}: {megabytes:.0f} MB unzipped")
        if megabytes > budget:
            sys.exit(f"The layer is over its budget of {budget} MB.")


if __name__ == "__main__":
    main()
