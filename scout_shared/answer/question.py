"""Parses a question by rule: the kind of answer it wants, its subject, names, comparisons and premises."""

import re
from itertools import takewhile

from scout_shared.evidence.checker import content_words
from scout_shared.schemas.ask import QuestionIntent
from scout_shared.text.forms import is_past_form
from scout_shared.text.grammar import DETERMINERS, FUNCTION_WORDS
from scout_shared.text.sentences import sentence_spans
from scout_shared.text.words import word_set, words

MAX_COMPARED = 4
MAX_SUBJECT_WORDS = 4

_AUXILIARY = r"(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|must)(?:n['’]t)?"
_MEASURE = "many|much|long|old|far|tall|high|deep|wide|big|large|heavy|fast|often"
_INTENT_PATTERNS: dict[QuestionIntent, str] = {
    "explanation": rf"^(?:why|explain|how (?:to|come|{_AUXILIARY}))\b",
    "quantity": rf"\bhow (?:{_MEASURE})\b|^what (?:percent|percentage|share|number)\b",
    "date": r"^(?:since |until )?when\b|^(?:in |on |at )?(?:what|which) (?:year|date|day|month|time)\b",
    "yes_no": rf"^{_AUXILIARY} (?!you\b)(?!.* or )",
    "definition": r"^(?:define|describe|tell me about)\b"
    r"|^(?:what|who)(?: is| are| was|['’]s) (?:an? )?(?!the )\S+(?: \S+)?$",
}
_INTENTS = {intent: re.compile(pattern, re.IGNORECASE) for intent, pattern in _INTENT_PATTERNS.items()}
_COMPARISON_PATTERNS = (
    r"\bdifferences? between (.+)",
    rf"^how {_AUXILIARY} (.+) (?:compare|differ)\w*( (?:to|with|from) .+)?",
    r"^(?:please )?compare (.+)",
    r"^(?:which|who|what)\b[^,:]*[,:] (.+ or .+)",
    rf"^{_AUXILIARY} (.+?) (?:more \w+|less \w+|\w+er|worse)( than .+)",
    r"(.+ (?:vs\.?|versus) .+)",
)
_COMPARISONS = [re.compile(pattern, re.IGNORECASE) for pattern in _COMPARISON_PATTERNS]
_HOW_MEASURE = re.compile(rf"\bhow (?!many|much)({_MEASURE})\b", re.IGNORECASE)
_WHO_OR_WHAT = re.compile(r"(?:who|what) ", re.IGNORECASE)
_BETWEEN_COMPARED = re.compile(r",? (?:and|or|to|with|from|than|vs\.?|versus) |, ", re.IGNORECASE)
_INVERSION = re.compile(rf"\b({_AUXILIARY}) (.+)", re.IGNORECASE)
_ACTION = re.compile(rf"\b(?:{_AUXILIARY} (?:i|you|we|one)|how to) \w+", re.IGNORECASE)
_WORD = re.compile(r"\w(?:[\w+#-]|[.,](?=\w))*(?:['’]\w+)?|[^\w\s]")
_POSSESSIVE = re.compile(r"['’]s$")
# Words that shape a question, and that its answer need not repeat.
_ASKING = word_set(
    _MEASURE.replace("|", " ")
    + """ tell explain describe define please compare compared comparison difference differences differ vs versus
    one ones year date time happen happened mean means know"""
)
_PROMPTING = word_set("more else exactly really go elaborate continue details")
_PERSONAL = word_set("i we my our if suppose assume imagine")  # personal or hypothetical, so not checked
_GIVEN = re.compile(r"^(?:since|given that|now that|because) (?!when\b)(\S+ \S+ .+?), ", re.IGNORECASE)
_OPENERS = FUNCTION_WORDS | _ASKING | word_set("list name give show find")


def intent_of(question: str) -> QuestionIntent:
    if compared_in(question):
        return "comparison"
    return next((intent for intent, form in _INTENTS.items() if form.search(_bare(question))), "fact")


def keys_in(question: str) -> frozenset[str]:
    """The question's content words, in the form in which evidence is compared."""
    content = content_words(question)
    return frozenset(each.key for each in [each for each in content if each.word not in _ASKING] or content)


def has_subject(question: str) -> bool:
    """False for "Why?", "In what year?" and "Tell me more", which make sense only after another question."""
    return any(each.word not in _ASKING | _PROMPTING for each in content_words(question))


def asserted_in(question: str) -> list[str]:
    """What the question states outright, as in "The mill closed in 1975. Why?" or "Since it closed in 1975, who"."""
    sentences = [question[start:end] for start, end in sentence_spans(question)]
    stated = [sentence for sentence in sentences[:-1] if sentence.endswith(".")] + _GIVEN.findall(question)
    return [statement for statement in stated if _PERSONAL.isdisjoint(words(statement))]


def measure_in(question: str) -> frozenset[str]:
    """The "tall" of "How tall", as a key. An answer need not have it, but one that does is likelier."""
    found = _HOW_MEASURE.search(question)
    return keys_in(found[1]) if found else frozenset()


def compared_in(question: str) -> list[str]:
    """The things that the question compares, in its order."""
    for pattern in _COMPARISONS:
        if found := pattern.search(_bare(question)):
            sides = _BETWEEN_COMPARED.split("".join(part or "" for part in found.groups()))
            things = [thing for side in sides if (thing := _noun_phrase(side))]
            if len(things) > 1:
                return things[:MAX_COMPARED]
    return []


def names_in(text: str) -> list[str]:
    """Runs of capitalised words, in order. A sentence's first word counts unless it is a common opener."""
    runs: list[list[str]] = [[]]
    for word in _WORD.findall(text):
        word = _POSSESSIVE.sub("", word)
        is_name = word != word.lower() and (words(word) or [""])[0] not in _OPENERS and not word.endswith(("'t", "’t"))
        if is_name or (runs[-1] and word[0].isdigit()):
            runs[-1].append(word)
        elif runs[-1]:
            runs.append([])
    return list(dict.fromkeys(" ".join(run) for run in runs if run))


def subject_in(question: str) -> str:
    """The words that say what the question is about: all but function words, and those that are plainly verbs."""
    parts = _WORD.findall(_ACTION.sub("", question))
    kept = [word for word in parts if _is_content(word) and not (word.islower() and is_past_form(word))]
    return " ".join(_POSSESSIVE.sub("", word) for word in kept)


def statement_in(question: str, evidence: str) -> str:
    """The question in the order of a statement: "Why did the mill close?" gives "the mill did close"."""
    if not (inverted := _INVERSION.search(_bare(question))):
        return _bare(question).partition(" ")[2] if _WHO_OR_WHAT.match(question) else ""
    auxiliary, rest = inverted.groups()
    subject = _attested(evidence, _noun_phrase(rest))
    if not (subject and rest.startswith(subject) and rest != subject):
        return rest
    return f"{subject} {auxiliary.lower()}{rest.removeprefix(subject)}"


def _bare(question: str) -> str:
    return question.strip(" ?!.？¿")


def _noun_phrase(text: str) -> str:
    """The first run of content words, with its determiner."""
    parts = _WORD.findall(text)
    start = next((at for at, word in enumerate(parts) if _is_content(word)), len(parts))
    rest = takewhile(lambda word: _is_content(word) and not (word.islower() and is_past_form(word)), parts[start + 1 :])
    determiner = [word for word in parts[max(start - 1, 0) : start] if word.lower() in DETERMINERS]
    return " ".join([*determiner, *parts[start : start + 1], *rest][: MAX_SUBJECT_WORDS + 1])


def _is_content(word: str) -> bool:
    return word[0].isalnum() and word.lower() not in _OPENERS


def _attested(evidence: str, phrase: str) -> str:
    """The longest start of `phrase` that occurs in the evidence. This trims "mill close" and keeps "mill wheel"."""
    known, parts = f" {' '.join(words(evidence))} ", phrase.split()
    first = int(bool(parts) and parts[0].lower() in DETERMINERS)
    ends = range(len(parts), first, -1)
    return " ".join(parts[: next((n for n in ends if f" {' '.join(words(' '.join(parts[first:n])))} " in known), None)])
