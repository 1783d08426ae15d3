import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_shared.evidence.variants import variants
from scout_shared.schemas.search import SearchRequest


def test_a_question_gives_key_terms_aliases_a_phrase_and_a_statement():
    assert variants("How do I drain worker nodes in k8s?") == [
        "How do I drain worker nodes in k8s?",
        "drain worker nodes k8s",
        "drain worker nodes Kubernetes",
        '"drain worker nodes" k8s',
        "how to drain worker nodes in k8s",
    ]


@pytest.mark.parametrize(
    ("question", "wording"),
    [
        ("What is a bisque firing?", "a bisque firing is"),
        ("when was the Leach Pottery founded", "the Leach Pottery was founded"),
        ("when was the Leach Pottery founded", '"Leach Pottery" founded'),
        ("how hot is a wood kiln", "a wood kiln is hot"),
        ("why do glazes craze", "glazes craze because"),
        ("who invented bone china", "bone china was invented by"),
        ("what does the WHO say of lead", "WHO say lead"),
        ("is there a C++ binding for .NET?", "C++ binding .NET"),
        ("clay exports of the European Union", "clay exports eu"),
        ("Wie hoch ist der Kölner Dom?", "hoch Kölner Dom"),
    ],
)
def test_wordings(question, wording):
    assert wording in variants(question)


@pytest.mark.parametrize("question", ["celadon", "Wie glasiert man", "青磁とは何ですか", "café tiles", "what is it"])
@pytest.mark.parametrize("english", [True, False])
def test_any_question_gives_at_least_four(question, english):
    assert 4 <= len(variants(question, english=english)) <= 5


def test_a_saying_made_of_small_words_is_searched_whole():
    assert all("to be or not to be" in wording for wording in variants("to be or not to be?"))


def test_operators_survive_in_every_wording():
    for wording in variants('what is "ash glaze" site:example.org -shop'):
        assert '"ash glaze" site:example.org -shop' in wording


def test_the_translation_comes_second_so_that_no_cap_drops_it():
    assert variants("what is a kiln", "Brennofen", english=False)[1] == "Brennofen"


@given(st.lists(st.sampled_from(["what is", "how do I", "uk", "db", "the", '"', "?", "(", "Kiln", "窯", "x" * 90])))
def test_variants_always_make_a_valid_search(parts):
    question = " ".join(["why", *parts])[:500].strip()
    first, *others = variants(question)
    assert first == question
    assert SearchRequest(query=first, alternatives=others).alternatives == others
