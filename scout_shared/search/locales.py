"""The language and country to ask a provider for."""

import re
from typing import NamedTuple

# Where a language's usual country does not share its code, as de-DE does.
_COUNTRIES = dict(
    tag.split("-")
    for tag in """en-US pt-BR zh-CN ja-JP ko-KR ar-SA he-IL hi-IN bn-IN ta-IN te-IN el-GR uk-UA cs-CZ da-DK sv-SE nb-NO
    nn-NO vi-VN fa-IR ms-MY et-EE sl-SI sr-RS ca-ES eu-ES gl-ES ur-PK sw-KE ka-GE hy-AM sq-AL af-ZA cy-GB ga-IE kk-KZ
    be-BY fil-PH""".split()  # noqa: SIM905
)
# In order, since Japanese also writes Han characters, and Ukrainian and Persian add letters to a shared script.
_SCRIPTS = (
    ("ja", "[\u3040-\u30ff]"),
    ("ko", "[\uac00-\ud7af]"),
    ("zh", "[\u4e00-\u9fff]"),
    ("uk", "[іїєґ]"),
    ("ru", "[\u0400-\u04ff]{2}"),
    ("fa", "[پچژگ]"),
    ("ar", "[\u0600-\u06ff]"),
    ("he", "[\u0590-\u05ff]"),
    ("hi", "[\u0900-\u097f]"),
    ("th", "[\u0e00-\u0e7f]"),
    ("el", "[\u0370-\u03ff]{3}"),
)


class Locale(NamedTuple):
    language: str
    country: str

    @property
    def tag(self) -> str:
        return f"{self.language}-{self.country}"


def locale_for(tag: str | None, text: str) -> Locale:
    """From a tag such as `de` or `pt-BR`, else from the script of `text`, else American English."""
    if not tag and not text.isascii():
        tag = next((language for language, letters in _SCRIPTS if re.search(letters, text)), None)
    language, _, country = (tag or "en").partition("-")
    return Locale(language, country or _COUNTRIES.get(language, language[:2].upper()))
