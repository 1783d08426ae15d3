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
    ranked = _IDENTIFIER.rank(" ".join(word for word in text.split() if not word[0].isupper()))
    return bool(ranked[0][1] - dict(ranked)["en"] > _MARGIN)
