"""Encoders whose outcomes a test chooses."""

from scout_shared.deadline import Deadline
from scout_shared.encoders.base import Entailment, Unscored
from scout_shared.encoders.catalog import CHECKSUMS, GRAPH, MODELS, TOKENIZER
from scout_shared.encoders.choose import NoEncoders
from scout_shared.ranking.cascade import Reranker

NO_ENCODERS = NoEncoders(Unscored("off", "The encoders are turned off."))


def reranker(encoder=NO_ENCODERS):
    return Reranker(encoder, Deadline.after(60))


class FakeEncoders:
    """`rank(question, text)` gives a logit and `judge(premise, claim)` an Entailment. Either may give an Unscored."""

    def __init__(self, rank=lambda question, text: 0.0, judge=lambda premise, claim: Entailment(0.0, 1.0, 0.0)):
        self._rank, self._judge = rank, judge

    async def usable(self, deadline):
        return ["fake"]

    async def warm(self, deadline):
        pass

    async def rank(self, question, texts, deadline, *, accurate=False):
        scores = [self._rank(question, text) for text in texts]
        return next((score for score in scores if isinstance(score, Unscored)), scores)

    async def judge(self, pairs, deadline):
        return [self._judge(*pair) for pair in pairs]


def put_fake_models(folder):
    """They pass as installed, but cannot be loaded."""
    from scout_shared.encoders.install import checksums

    for model in MODELS:
        (target := folder / model.folder_name).mkdir(parents=True)
        for name in (GRAPH, TOKENIZER):
            (target / name).write_text("made up")
        (target / CHECKSUMS).write_bytes(checksums(target))
    return folder
