import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_shared.answer.conversation import Conversation, PastTurn
from scout_shared.answer.followups import resolve
from scout_shared.answer.question import compared_in, intent_of, statement_in, subject_in

TALK = Conversation(
    id="c", topic="Oslo", comparison=["Oslo", "Bergen"], turns=[PastTurn(question="How big is Oslo?", named=[])]
)


@pytest.mark.parametrize(
    ("question", "resolved"),
    [
        ("How old is that one?", "How old is Oslo?"),
        ("What is its population?", "What is Oslo's population?"),
        ("When was the first founded?", "When was Oslo founded?"),
        ("What does the second cost?", "What does Bergen cost?"),
        ("How many trams does the second one run each day?", "How many trams does Bergen run each day?"),
        ("Is the latter wetter?", "Is Bergen wetter?"),
        ("Where are they?", "Where are Oslo and Bergen?"),
        ("Which is older?", "Which is older, Oslo or Bergen?"),
        ("What about Tromsø?", "How big is Tromsø?"),
        ("And the second?", "How big is Bergen?"),
        ("What about in 1900?", "How big is Oslo in 1900?"),
        ("Why?", "Why: How big is Oslo?"),
        ("In what year?", "In what year: How big is Oslo?"),
        ("Tell me more.", "Tell me more: How big is Oslo?"),
        ("Why did it do that?", "Why did Oslo do that?"),
        ("Does this city have trams?", "Does Oslo city have trams?"),
        ("When did the second gain trams?", "When did Bergen gain trams?"),
        ("What happens if it floods?", "What happens if Oslo floods?"),
    ],
)
def test_a_follow_up_is_made_to_stand_alone(question, resolved):
    assert resolve(question, TALK) == resolved


@pytest.mark.parametrize(
    "question",
    [
        "Who was the first mayor?",
        "Where is the third one?",
        "What is Bodø and who founded it?",
        "Which ferry that sailed north sank?",
        "Is it possible to swim in a fjord?",
        "Did Ibsen burn his letters?",
        "Are tram tickets refunded if I lose them?",
        "Who won the cup in that year?",
    ],
)
def test_words_that_point_nowhere_else_are_left_alone(question):
    assert resolve(question, TALK) == question


@pytest.mark.parametrize(
    ("question", "sides"),
    [
        ("What is the difference between tea and coffee?", ["tea", "coffee"]),
        ("Postgres vs SQLite for a small site", ["Postgres", "SQLite"]),
        ("Which is older, the mill or the tower?", ["the mill", "the tower"]),
        ("Is Oslo bigger than Bergen?", ["Oslo", "Bergen"]),
        ("Who founded Oslo and when?", []),
    ],
)
def test_the_sides_of_a_comparison(question, sides):
    assert compared_in(question) == sides


def test_a_bare_follow_up_sets_the_intent():
    assert intent_of(resolve("In what year?", TALK)) == "date"


def test_the_evidence_shows_where_the_subject_ends():
    evidence = "The mill wheel stopped in 1961."
    assert subject_in("When did the mill wheel stop?", evidence) == "the mill wheel"
    assert statement_in("Why did the mill wheel stop?", evidence) == "the mill wheel did stop"


@given(
    st.lists(
        st.sampled_from(["and", "the", "first", "it", "is", "what about", "vs", "?", "(", "\\", "é", "or"]), min_size=1
    )
)
def test_any_question_resolves_within_the_limit(parts):
    resolved = resolve(" ".join(parts)[:500], TALK)
    assert 0 < len(resolved) <= 500
    assert intent_of(resolved)
