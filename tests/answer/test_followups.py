import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_shared.answer.conversation import Conversation
from scout_shared.answer.followups import FollowUp, follow_up
from scout_shared.answer.question import compared_in, statement_in, subject_in

TALK = Conversation(id="c").after("Compare Oslo and Bergen", "").after("How big is Oslo?", "")


@pytest.mark.parametrize(
    ("question", "subject"),
    [
        ("How old is that one?", "Oslo"),
        ("What is its population?", "Oslo"),
        ("When was the first founded?", "Oslo"),
        ("What does the second cost?", "Bergen"),
        ("How many trams does the second one run each day?", "Bergen"),
        ("Is the latter wetter?", "Bergen"),
        ("Why is the other one wetter?", "Bergen"),
        ("And the second?", "Bergen"),
        ("What about in 1900?", "Oslo"),
        ("Why?", "Oslo"),
        ("In what year?", "Oslo"),
        ("Tell me more.", "Oslo"),
        ("Does this city have trams?", "Oslo"),
        ("What happens if it floods?", "Oslo"),
    ],
)
def test_a_follow_up_carries_the_earlier_subject(question, subject):
    found = follow_up(question, TALK)
    assert (found.subject, found.points_back) == (subject, True)
    assert found.earlier.endswith("How big is Oslo?")


@pytest.mark.parametrize(
    ("question", "subject"),
    [
        ("How do I season a cast iron pan?", "cast iron pan"),
        ("How to repot an orchid", "orchid"),
        ("When was Aldwick Mill built?", "Aldwick Mill"),
        ("What is Rust's borrow checker?", "Rust borrow checker"),
    ],
)
def test_the_subject_leaves_out_what_is_done_to_it(question, subject):
    assert subject_in(question) == subject


@pytest.mark.parametrize(
    "question", ["What is Bodø and who founded it?", "Did Ibsen burn his letters?", "Who was the first mayor?"]
)
def test_a_question_that_may_stand_alone_is_not_held_to_the_subject(question):
    assert not follow_up(question, TALK).is_about_subject


@pytest.mark.parametrize("question", ["Which ferry that sailed north sank?", "How do tides work?"])
def test_a_new_question_carries_nothing(question):
    assert follow_up(question, TALK) == FollowUp()


def test_a_subject_outlasts_the_questions_about_it():
    talk = Conversation(id="c").after("How do I season a cast iron pan?", "")
    for question in ("How do I clean it?", "Why?", "Can it rust?"):
        subject = follow_up(question, talk).subject
        assert subject == "cast iron pan"
        talk = talk.after(question, subject)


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


def test_the_evidence_shows_where_the_subject_ends():
    evidence = "The mill wheel stopped in 1961."
    assert statement_in("Why did the mill wheel stop?", evidence) == "the mill wheel did stop"


@given(
    st.lists(
        st.sampled_from(["and", "the", "first", "it", "is", "what about", "vs", "?", "(", "\\", "é", "or"]), min_size=1
    )
)
def test_a_subject_has_only_words_that_were_asked_earlier(parts):
    assert set(follow_up(" ".join(parts), TALK).subject.split()) <= {"Oslo", "Bergen"}
