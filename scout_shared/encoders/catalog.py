"""The models, each pinned to a commit on the model hub and to the hashes of its files, and where they are kept."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
CHECKSUMS = "checksums.json"  # of those two files
FILES = (GRAPH, TOKENIZER, CHECKSUMS)
# Raise this when a graph or a pin changes. Each version has its own folder, so releases can share a cache.
_FORMAT = 2


@dataclass(frozen=True, slots=True)
class HubFile:
    name: str
    size: int
    sha256: str


@dataclass(frozen=True, slots=True)
class EncoderModel:
    repository: str
    commit: str
    role: str
    architecture: Literal["bert", "deberta"]
    heads: int
    weights: HubFile
    tokenizer: HubFile

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]

    @property
    def folder_name(self) -> str:
        return f"{self.name}.{_FORMAT}"

    @property
    def download_megabytes(self) -> int:
        return round((self.weights.size + self.tokenizer.size) / 1e6)

    def is_in(self, folder: Path) -> bool:
        try:
            return all((folder / self.folder_name / name).is_file() for name in FILES)
        except OSError:
            return False


_WEIGHTS = "model.safetensors"
_BERT_TOKENIZER = HubFile(TOKENIZER, 711_396, "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66")

FAST_RANKER = EncoderModel(
    repository="cross-encoder/ms-marco-TinyBERT-L2-v2",
    commit="81d1926f67cb8eee2c2be17ca9f793c7c3bd20cc",
    role="fast ranker",
    architecture="bert",
    heads=2,
    weights=HubFile(_WEIGHTS, 17_552_980, "a0e7364ddf91ff7028f1102e1b91ac7a72e3db4061241bd84efe45c72c9af03a"),
    tokenizer=_BERT_TOKENIZER,
)
ACCURATE_RANKER = EncoderModel(
    repository="cross-encoder/ms-marco-MiniLM-L6-v2",
    commit="233902d25c440f23af6f7d6e94d2946bac0bee0a",
    role="accurate ranker",
    architecture="bert",
    heads=12,
    weights=HubFile(_WEIGHTS, 90_870_598, "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae"),
    tokenizer=_BERT_TOKENIZER,
)
CLAIM_MODEL = EncoderModel(
    repository="MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    commit="6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    role="claim model",
    architecture="deberta",
    heads=12,
    weights=HubFile(_WEIGHTS, 368_877_646, "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707"),
    tokenizer=HubFile(TOKENIZER, 8_656_646, "05402ffae6dd382a8491b1d29bfc139bec5d332662e86a026f433ce54c25c202"),
)
RANKERS = (FAST_RANKER, ACCURATE_RANKER)
MODELS = (*RANKERS, CLAIM_MODEL)


def ranker(accurate: bool) -> EncoderModel:
    return ACCURATE_RANKER if accurate else FAST_RANKER


def default_folder() -> Path:
    import platformdirs  # not in the Lambda layers

    return platformdirs.user_cache_path("scout", appauthor=False) / "encoders"
