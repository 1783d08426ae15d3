"""Finds what a follow-up question is about. The question itself is never rewritten."""

import re

from pydantic import BaseModel

from scout_shared.answer.conversation import Conversation
from scout_shared.answer.question import has_subject, keys_in, names_in
from scout_shared.text.forms import is_past_form
from scout_shared.text.markup import one_line

MAX_EARLIER_CHARS = 300
FEW_WORDS = 3  # a question with more content words than this may hold the subject of its own "it"

_PLACES = {"first": 0, "former": 0, "second": 1, "third": 2, "fourth": 3, "last": -1, "latter": -1, "other": 0}
# Not "the first keeper", where a noun follows. After "does" or "did", the word that follows is the verb.
_PLACE = re.compile(rf"(\b(?:do|does|did|can|will) )?\bthe ({'|'.join(_PLACES)})\b ?(\w*)", re.IGNORECASE)
_PERSON = re.compile(r"\b(?:he|she|him|his|her)\b", re.IGNORECASE)
_POINTER = re.compile(
    r"\b(?:[Ii]ts?|(?i:he|she|him|his|her|they|them|their|this|these|those|both|(?<!is )(?<!are )there(?=\W*$)))\b"
    r"|(?i:\bthat\b(?! \w+ \w+ \w)|^which (?:one|is|was|has)\b[^,]*$)"
)
_ELLIPSIS = re.compile(r"(?:what|how) about\b|and\b", re.IGNORECASE)


class FollowUp(BaseModel):
    """Empty for a question that stands alone."""

    subject: str = ""  # words from earlier turns, which are searched along with the question
    is_about_subject: bool = False  # evidence about anything else cannot answer it
    points_back: bool = False  # by a word such as "it", and not only by naming nothing
    picks: bool = False  # one thing from a list, as "the second one" does
    earlier: str = ""  # the last questions, for the model


def follow_up(question: str, conversation: Conversation) -> FollowUp:
    if not conversation.turns:
        return FollowUp()
    last, names = conversation.turns[-1], names_in(question)
    earlier = one_line(" ".join(turn.question for turn in conversation.turns[-2:]), MAX_EARLIER_CHARS)
    is_short = len(keys_in(question)) <= FEW_WORDS and not names
    subject, is_about_subject = conversation.topic, is_short
    if not names and (thing := _listed_thing(question, conversation)):
        return FollowUp(subject=thing, is_about_subject=is_short, points_back=True, earlier=earlier, picks=True)
    if not has_subject(question):
        is_about_subject = True
    elif _POINTER.search(question):
        subject = " ".join(last.named[:1] if _PERSON.search(question) else []) or subject
    elif _ELLIPSIS.match(question):  # "What about Bergen?" asks the same of something else
        replaced = " ".join(names_in(subject)).split() if names else []
        subject = " ".join(word for word in subject.split() if word not in replaced)
        is_about_subject = False
    elif is_short and re.search(r"\bthe\b", question):  # "How long is the warranty?"
        return FollowUp(subject=subject, earlier=earlier)
    else:
        return FollowUp()
    return FollowUp(subject=subject, is_about_subject=is_about_subject, points_back=True, earlier=earlier)


def without_place(question: str) -> str:
    """The question less the "second" of "the second one", which no evidence will have."""
    return _PLACE.sub(r"\1the \3", question, count=1)


def _listed_thing(question: str, conversation: Conversation) -> str:
    """What "the second one" or "the other" picks out, if the conversation has such a list."""
    if not (found := _PLACE.search(question)):
        return ""
    things, place, following = conversation.listed(), found[2].lower(), found[3].lower()
    if not (found[1] or following in ("", "one") or is_past_form(following) or place.endswith("er")):
        return ""
    if place == "other":
        return next((thing for thing in things if thing != conversation.topic), "")
    return things[_PLACES[place]] if len(things) > max(1, _PLACES[place]) else ""
