"""Rewrites a follow-up so that it stands alone, from the conversation's state and with no model."""

import re

from scout_shared.answer.conversation import Conversation
from scout_shared.answer.question import has_subject, keys_in, names_in
from scout_shared.text.forms import is_past_form
from scout_shared.text.grammar import FUNCTION_WORDS
from scout_shared.text.markup import one_line

MAX_QUESTION_CHARS = 500

_PLACES = {"first": 0, "former": 0, "second": 1, "third": 2, "fourth": 3, "last": -1, "latter": -1}
_REFERENCE = re.compile(
    rf"\b(?:the (?P<place>{'|'.join(_PLACES)}|other)|(?P<pointer>that|this))(?P<one> one)?\b"
    r"|\b(?P<pronoun>its?|he|she|him|his|her|they|them|their|both(?: of them)?)\b",
    re.IGNORECASE,
)
_ELLIPSIS = re.compile(r"(?:and )?(?:what|how) about (.+?)[?.]*|and ((?:(?!wh|how\b)[^\s?]++ ?){1,4})\?", re.IGNORECASE)
_SECOND_CLAUSE = re.compile(r"\b(?:and|but) (?:wh\w+|how|is|was|does|did)\b|[.?;] ", re.IGNORECASE)
_CONDITION = re.compile(r" (?:if|when|because|unless) ", re.IGNORECASE)
_BEFORE_SUBJECT = re.compile(r"\b(?:is|was|do|does|did|can|will|has|of|on|in|for|about) $", re.IGNORECASE)
_NOT_A_THING = re.compile(r" (?:year|month|week|day|time|case|way|true|right|mean)\b", re.IGNORECASE)
_AFTER_DO = re.compile(r"\b(?:do|does|did|can|will) $", re.IGNORECASE)
_AFTER_BE = re.compile(r"\b(?:is|was) $", re.IGNORECASE)
_EMPTY_IT = re.compile(r" (?:true|possible|safe|legal|necessary) (?:that|to|for)\b", re.IGNORECASE)
_WHICH = re.compile(r"which (?:one )?(?:is|was|has|\w+s)\b[^,]*$", re.IGNORECASE)
_NEXT_WORD = re.compile(r" (\w+)")


def resolve(question: str, conversation: Conversation) -> str:
    if not conversation.turns:
        return question
    rewritten = _REFERENCE.sub(lambda found: _referent(found, conversation) or found[0], question)
    previous = conversation.turns[-1].question
    if fragment := _ELLIPSIS.fullmatch(rewritten):
        rewritten = _asked_again(previous, fragment[1] or fragment[2], conversation)
    elif not has_subject(rewritten):
        rewritten = f"{rewritten.rstrip('?.')}: {previous.rpartition(': ')[2]}"
    elif conversation.comparison and _WHICH.match(rewritten):
        rewritten = f"{rewritten.rstrip('?')}, {' or '.join(conversation.comparison)}?"
    return one_line(rewritten, MAX_QUESTION_CHARS)


def _referent(found: re.Match[str], conversation: Conversation) -> str:
    """What the matched words refer to. Empty if that is in the question itself, or unknown."""
    before, after = found.string[: found.start()], found.string[found.end() :]
    is_whole = bool(found["one"]) or _stands_alone(before, after)
    if found["pronoun"]:
        is_own = _has_antecedent(before) or _EMPTY_IT.match(after) or found[0] == "IT"
        is_determiner = found[0].lower() == "both" and not is_whole
        return "" if is_own or is_determiner else _pronoun(found[0].lower(), bool(names_in(before)), conversation)
    if found["pointer"]:
        return conversation.topic if found["one"] or _points_back(before, after, conversation.topic) else ""
    if not is_whole:
        return ""
    things = conversation.listed()
    if (place := found["place"].lower()) == "other":
        return next((thing for thing in things if thing != conversation.topic), "")
    return things[_PLACES[place]] if len(things) > max(1, _PLACES[place]) else ""


def _has_antecedent(before: str) -> bool:
    """True for "them" in "Are tickets refunded if I lose them?"; false for "it" in "What happens if it sinks?"."""
    main, *conditions = _CONDITION.split(before)
    return bool(_SECOND_CLAUSE.search(before) or (conditions and len(keys_in(main)) > 1))


def _points_back(before: str, after: str, topic: str) -> bool:
    """Whether "this" or "that" means the topic. It may instead open a clause, or mean an action ("do that")."""
    if not after.strip("?. "):
        return not before.lower().endswith(" do ")
    if not _BEFORE_SUBJECT.search(before) or _NOT_A_THING.match(after):
        return False
    return _stands_alone(before, after) or (bool(names_in(topic)) and not names_in(after))  # "this ferry"


def _stands_alone(before: str, after: str) -> bool:
    """True for "When was the first built?"; false for "Who was the first keeper?", where a noun follows."""
    if not (following := _NEXT_WORD.match(after)):
        return not after.startswith("-")
    word = following[1].lower()
    is_verb = is_past_form(word) or (_AFTER_DO.search(before) and following[1].islower())
    is_comparative = _AFTER_BE.fullmatch(before) and word.endswith("er")
    return bool(is_verb or is_comparative) or (word in FUNCTION_WORDS and word not in ("of", "to"))


def _pronoun(word: str, follows_name: bool, conversation: Conversation) -> str:
    is_possessive = word in ("its", "his", "their")
    if follows_name and (is_possessive or word == "her"):
        return ""
    thing = conversation.topic
    if word in ("he", "she", "him", "his", "her"):
        asked_who = conversation.turns[-1].question.lower().startswith("who ")
        people = conversation.turns[-1].named if asked_who else []
        is_defined = re.fullmatch(rf"who (?:is|was) {re.escape(thing)}\W*", conversation.turns[-1].question, re.I)
        thing = thing if is_defined else next(iter(people or names_in(thing) or conversation.names), thing)
    elif word not in ("it", "its") and conversation.comparison:
        thing = " and ".join(conversation.comparison)
    return f"{thing}'s" if thing and is_possessive else thing


def _asked_again(previous: str, fragment: str, conversation: Conversation) -> str:
    """A fragment such as "the mill" repeats the last question of a new subject; "in 1990" narrows it."""
    topic, opener = conversation.topic, fragment.split()[0].lower()
    if opener in ("in", "on", "at", "for", "during", "after", "before"):
        return f"{re.sub(rf' {opener} .*', '', previous.rstrip('?'))} {fragment}?"
    if topic and topic.lower() in fragment.lower():
        return f"What about {fragment}?"
    return previous.replace(topic, fragment) if topic and topic in previous else f"{previous.rstrip('?')}: {fragment}?"
