"""The general words of a paraphrase. That the evidence lacks one says little."""

from scout_shared.text.words import terms

_REPORTING = """accuse acknowledge add address admit advise advocate argue assert believe call cite claim comment
concern confirm consider criticize criticism critic debate describe discuss discussion emphasize
encourage explain express feel highlight imply mention note outline point praise question recommend refer reflect
reiterate report respond response say share show speak stress suggest think underscore urge view warn"""

_LINKING = """achieve affect aim allow appear apply associate attempt base become begin bring cause characterize
 come compare consist contain continue contribute deal depend determine differ due enable ensure
experience expect face feature focus follow form give go happen help hold impact intend involve keep know lead look
make mean need occur offer place play present prompt put reach receive regard relate remain represent result see
seek seem serve set spark take tend try turn undergo use vary want work"""

_ABSTRACT = """ability action addition amount approach area aspect case category challenge change circumstance
condition connection controversy decision difference effect effort event example fact factor function future goal
idea importance incident instance issue kind level manner matter measure method nature news number option order part
period person process purpose range reason role significance situation term thing time topic type variety way"""

_QUALIFYING = """able additional ahead along alongside alternatively among away behind beyond certain common
commonly crucial current different directly easy easily effective effectively either especially essentially eventually
further general generally important initially less likely main mainly major many more much multiple necessary
necessarily notable numerous often once ongoing others particular particularly potential previous previously primary
primarily recent recently regarding respectively same significant significantly similar simple simply soon subsequently
themselves throughout together toward towards typical typically ultimately upcoming usually whole widely worth"""

_GENERIC = frozenset(terms(f"{_REPORTING} {_LINKING} {_ABSTRACT} {_QUALIFYING}"))


def is_generic(stem: str) -> bool:
    """Whether it is the stem of a word such as "main" or "take", which any page might contain."""
    return stem in _GENERIC
