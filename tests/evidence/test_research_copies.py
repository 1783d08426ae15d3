import asyncio

from scout_shared.evidence.research import choose
from scout_shared.read.gather import PageOutcome
from scout_shared.read.state import FetchedPage
from tests.support.encoders import reranker
from tests.support.markdown import document, filler

FACT = "The old kiln at the quarry fired 900 jars in its last year, the potters' guild said on Monday."
STORY = f"{filler(10)} {FACT} {filler(10, 10)}"


def chosen(*texts):
    outcomes = [
        PageOutcome(f"https://site{number}.example/", FetchedPage.of(document(text), "", "http"))
        for number, text in enumerate(texts)
    ]
    found = asyncio.run(choose(outcomes, [""] * len(outcomes), ["how many jars the kiln fired"], 4000, reranker()))
    return [source.copy_of for source in found.sources], " ".join(passage.text for passage in found.passages)


def test_a_lightly_edited_copy_is_the_same_story_and_is_not_quoted_again():
    edited = "From our partners.\n\n" + STORY.replace("said on Monday", "announced")
    copies, quoted = chosen(STORY, edited, f"Read on.\n\n{edited}")
    assert copies == [None, "https://site0.example/", "https://site0.example/"]
    assert quoted.count("900 jars") == 1


def test_what_a_copy_changes_or_adds_is_still_quoted():
    assert "700 jars" in chosen(STORY, STORY.replace("900", "700"))[1]
    assert "never fired" in chosen(STORY, STORY.replace("fired", "never fired"))[1]
    assert "quarry fired" in chosen(STORY.replace("fired", "never fired"), STORY)[1]
    assert "Ten jars cracked" in chosen(STORY, f"{STORY} Ten jars cracked as the kiln cooled.")[1]


def test_pages_that_share_one_quotation_are_two_stories():
    other = " ".join(f"Visitors on day {day} asked about clay and queued for tea." for day in range(20))
    copies, quoted = chosen(STORY, f"{other} {FACT}")
    assert copies == [None, None]
    assert quoted.count("900 jars") == 1
