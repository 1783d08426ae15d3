"""Google's own search parameters, which SerpApi and Serper pass on."""

from scout_shared.search.locales import spellings
from scout_shared.search.lookup import Lookup
from scout_shared.text.words import word_set

_LANGUAGES = spellings(
    """af ak am ar az be bg bn br bs ca co cs cy da de ee el en eo es et eu fa fi fil=tl fo fr fy ga gl gn gu ha haw
    he=iw hi hr ht hu hy ia id ig is it ja jv=jw ka kg kk kl km kn ko ku ky la lg ln lo lt lv mg mi mk ml mn mr ms mt my
    nb=no ne nl nn ny oc om or pa pl ps pt pt-BR=pt-br pt-PT=pt-pt qu rm rn ro ru rw sd si sk sl sn so sq sr st su sv sw
    ta te tg th ti tk tn to tr tt tw ug uk ur uz vi wo xh yi yo zh-CN=zh-cn zh-TW=zh-tw zu"""
)
_UNLISTED_COUNTRIES = word_set("AX BL BQ CW GG IM JE ME MF SS SX")


def google_params(lookup: Lookup) -> dict[str, str]:
    """A language or a country that Google does not list is left out, since SerpApi would refuse the search."""
    locale = lookup.locale
    params = {"q": lookup.with_sites()}
    if tag := locale.nearest(_LANGUAGES):
        params["hl"] = _LANGUAGES[tag]
    if locale.country and locale.country not in _UNLISTED_COUNTRIES:
        params["gl"] = locale.country.lower()
    if lookup.since:
        params["tbs"] = f"qdr:{lookup.recency[0]}"
    return params
