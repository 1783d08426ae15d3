"""Tells when a text is plainly not in English, the only language that the models know. Importing this loads numpy."""

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from scout_shared.encoders.base import clipped

_IDENTIFIER = LanguageIdentifier.from_pickled_model(MODEL_FILE)
# How far English may trail the likeliest language, in log likelihood. A few words often look foreign by chance.
_MARGIN = 15


def is_foreign(short: str, context: str) -> bool:
    """`short` is a question or a claim, and `context` what it is scored against."""
    return _is_foreign(clipped(short)) or _is_foreign(f"{clipped(short)} {clipped(context)}")


def _is_foreign(text: str) -> bool:
    # Names say nothing about the language around them.
    counts = _IDENTIFIER.instance2fv(" ".join(word for word in text.split() if not word[0].isupper()))
    # The library's `rank` multiplies the whole table, on BLAS threads that then spin for longer than a ranker runs.
    seen = counts.nonzero()[0]
    likelihoods = (counts[seen, None] * _IDENTIFIER.nb_ptc[seen]).sum(axis=0) + _IDENTIFIER.nb_pc
    return bool(likelihoods.max() - likelihoods[_IDENTIFIER.nb_classes.index("en")] > _MARGIN)
