import pytest
from hypothesis import given

from scout_shared.text.sentences import sentence_spans
from tests.support.markdown import awkward_markdown


@pytest.mark.parametrize(
    "marked",
    [
        "The kiln is hot. ¦Is it? ¦Yes!",
        "Dr. Okoro met Mrs. Lind. ¦They talked.",
        "J. M. W. Turner painted it. ¦It sold.",
        "It costs 3.50 at example.org today. ¦Buy v2.1 now.",
        "She moved to the U.S. ¦The move was hard.",
        "The U.S. Army came on Jan. 5, see Fig. 2 and Lind et al. (2020).",
        "Use a flux, e.g. The usual borax.",
        'He said "Stop." ¦"Why?" she asked.',
        "It cracked.[3] ¦Nobody knew.",
        "Read [the notes](https://a.example/x?y=1. Z) first.",
        "Install the package. ¦npm does the rest.",
        "窯は熱い。¦「なぜ？」¦答えはない。",
        "भट्ठी गरम है। ¦मिट्टी सूखी है।",
        "¦## 2. Firing\n¦1. Load it\n¦2. Light it\n¦- then wait\n\n¦Done",
        "| a | b |\n¦| c | d |",
        "This line was wrapped by an editor that breaks its lines at\nSeventy columns or so\nand goes on.",
        "Opening hours\n¦Monday to Friday",
    ],
)
def test_sentences_start_at_the_marks(marked):
    text = marked.replace("¦", "")
    expected = [sentence.strip() for sentence in marked.split("¦") if sentence]
    assert [text[start:end] for start, end in sentence_spans(text)] == expected


@given(awkward_markdown)
def test_sentences_hold_everything_but_the_space_between_them(text):
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())


@pytest.mark.parametrize("text", ["." * 300_000, "。" * 300_000 + "]("], ids=["stops", "wide stops"])
def test_a_run_of_stops_is_read_once(text):
    assert sentence_spans(text) == [(0, len(text))]
