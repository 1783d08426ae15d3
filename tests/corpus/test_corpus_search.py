import hashlib
from itertools import pairwise, product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from scout_shared.corpus.index import MIN_CHUNK_CHARS, WHOLE_CHARS, SegmentIndex, split_chunks
from scout_shared.corpus.segment_reader import SegmentReader
from scout_shared.deadline import Call, Deadline
from scout_shared.errors import ScoutError
from scout_shared.schemas.corpus import PutCorpusRequest
from scout_shared.schemas.research import ResearchRequest
from scout_shared.schemas.search import SearchRequest
from scout_shared.text.spelling import nearest_words
from tests.support.corpora import Notes

MANUAL = "# Kiln manual\n\n" + "\n\n".join(
    f"## {heading}\n\n" + f"Keep the {heading.lower()} log up to date. " * 25 + fact
    for heading, fact in {
        "Loading": "Leave two fingers between pots.",
        "Firing": "Stoneware matures at 1,260 degrees.",
        "Cooling": "Stoneware cracks if the lid is opened above 150 degrees.",
    }.items()
)


def by_length(vocabulary):
    return lambda length: " ".join(["", *(word for word in vocabulary if len(word) == length), ""])


async def snapshot_of(store):
    segments = SegmentReader(store)
    return await segments.open("notes", (await segments.head("notes")).manifest)


async def test_scores_match_bm25_worked_by_hand(notes, durable):
    def text(number):
        said = ["rare"] * (number < 5) + ["half"] * (number < 50) + ["twice"] * {0: 2, 1: 4}.get(number, 0)
        length = {0: 80, 1: 80, 2: 140}.get(number, 100)
        return " ".join(said + [f"w{number}"] * (length - len(said)))

    await notes.put({str(number): text(number) for number in range(100)})
    snapshot = await snapshot_of(durable)
    assert snapshot.weights(["rare", "half", "absent"]) == pytest.approx({"rare": 2.9104, "half": 0.6931}, abs=1e-4)
    assert snapshot.scores({"twice": 1.0})[:3] == pytest.approx([1.457, 1.753, 0], abs=1e-3)


async def test_a_word_that_chunks_repeat_outweighs_one_as_rare_that_they_do_not(notes, durable):
    await notes.put({"a": "glaze glaze glaze glaze obeyed", "b": "clay"})
    weights = (await snapshot_of(durable)).weights(["glaze", "obey"])
    assert weights["glaze"] == pytest.approx(2 * weights["obey"])


async def test_words_are_stemmed_and_language_names_stay_whole(notes):
    await notes.put(
        {"cpp": "Templates in C++", "cs": "Delegates in C#", "c": "Pointers in C", "run": "She was running"}
    )
    assert [await notes.found(query) for query in ("c++", "C#", "c", "runs")] == [["cpp"], ["cs"], ["c"], ["run"]]
    assert (await notes.search("was in the")).status == "empty"


async def test_text_without_spaces_is_found(notes):
    await notes.put({"tea": "抹茶は京都の宇治で作られる。", "rice": "新潟は米の産地です。"})
    assert await notes.found("京都の抹茶") == ["tea"]


async def test_a_word_of_one_ideograph_is_found(notes):
    await notes.put({"cat": "这只猫很可爱。", "dog": "那只狗很大。"})
    assert await notes.found("猫") == ["cat"]


async def test_a_query_of_stop_words_is_told_why_it_found_nothing(notes):
    await notes.put({"a": "The Who"})
    assert "only stop words" in (await notes.search("the who")).attempts[0].detail


async def test_a_title_counts_for_more_than_a_mention(notes):
    await notes.put([{"id": "a", "text": "Slip covers glaze."}, {"id": "b", "title": "Glaze", "text": "Dip it well."}])
    assert await notes.found("glaze") == ["b", "a"]


async def test_a_typo_is_replaced_and_the_reply_says_so(notes):
    await notes.put({"a": "Porcelain needs a hotter firing.", "b": "Wedge the clay."})
    reply = await notes.search("Porcelian fireing?")
    assert reply.variants == ["porcelain fireing?"]
    assert reply.attempts[0].detail == "read porcelian as porcelain"
    assert [hit.document_id for hit in reply.hits] == ["a"]


@pytest.mark.parametrize(
    ("typed", "searched"),
    [
        ("Stone ware jug", "stoneware jug"),
        ("a stone-ware jug", "a stoneware jug"),
        ("saltglaze", "salt glaze"),
        ("saltwheel", "saltwheel"),  # no chunk holds both
        ("wheel numer", "wheel number"),  # its stem is that of "numerous"
        ("jug numer", "jug numer"),
        ("wheel jugs", "wheel jugs"),
        ("Céladom JUG", "celadon jug"),
        ("使用celadom", "使用celadon"),
        ("wheal whealbarrowful", "wheel whealbarrowful"),
    ],
)
async def test_spaces_and_lookalike_stems_are_mended_only_on_evidence(notes, typed, searched):
    await notes.put({"a": "Numerous stoneware jug shapes", "b": "Salt in the glaze", "c": "Wheel number 2, celadon"})
    assert (await notes.search(typed)).variants == [searched]


async def test_a_typo_is_read_beside_the_rest_of_the_query(notes):
    await notes.put({"1": "A plate for dinner", "2": "The plate rack", "3": "Plane the timber flat"})
    assert (await notes.search("plaxe timber")).variants == ["plane timber"]
    assert (await notes.search("plaxe")).variants == ["plate"]


@pytest.mark.parametrize(
    ("typed", "reach", "meant"),
    [("limted", 1, ["limited"]), ("lsited", 1, ["listed"]), ("xxxxca", 2, []), ("bolt", 1, ["boat"]), ("lstd", 1, [])],
)
def test_nearest_words(typed, reach, meant):
    vocabulary = [
        "limited",
        "listed",
        "xxxxabc",
        "boat",
        "colt",
    ]  # "ca" to "abc" is 3 by OSA, and 2 by Damerau's distance
    assert nearest_words(typed, reach, by_length(vocabulary), bool) == meant


@pytest.mark.parametrize(("typed", "reach"), [("abca", 1), ("abcab", 1), ("abcabcab", 2), ("aabbccabc", 2)])
def test_the_shortlist_misses_no_near_word(typed, reach):
    lengths = range(len(typed) - reach, min(len(typed) + reach, 9) + 1)
    every_word = ("".join(letters) for length in lengths for letters in product("abc", repeat=length))
    for near in (word for word in every_word if 0 < OSA.distance(typed, word) <= reach):
        assert nearest_words(typed, reach, by_length(["z" * len(near), near]), bool) == [near]


async def test_protected_terms_and_codes_are_never_corrected(durable):
    notes = Notes(durable, protected_terms=["Kilm"])
    await notes.put(
        {"a": "trust crust cobalt cobs terrafirm kiln glaze x100 cobl"}, rules={"protected_terms": "Glazr, other"}
    )
    for query in ("Rust", "rusts", "COBOL", "Terraform", "kilm", "glazr", "x101"):
        reply = await notes.search(query)
        assert (reply.variants, reply.hits) == ([query], [])
    assert await notes.found("kilx") == ["a"]


async def test_words_of_removed_documents_are_not_suggested(notes):
    await notes.put({"a": "celadon", "b": "a long note on something else", "c": "and another on other things"})
    await notes.remove("a")
    assert (await notes.search("celadom")).variants == ["celadom"]


async def test_aliases_work_both_ways_and_for_phrases(notes):
    rules = {"aliases": {"PPE": ["protective equipment"]}}
    await notes.put({"long": "Wear protective equipment.", "short": "PPE hangs by the door.", "x": "Clay"}, rules=rules)
    reply = await notes.search("ppe")
    assert reply.variants == ["ppe", "ppe protective equipment"]
    assert [hit.document_id for hit in reply.hits] == ["short", "long"]
    assert await notes.found("protective equipments") == ["long", "short"]
    assert await notes.found("equipment") == ["long"]


async def test_alternatives_are_fused(notes):
    await notes.put({"a": "oven", "b": "kiln", "both": "kiln or oven"})
    assert await notes.found("oven", alternatives=["kiln"]) == ["both", "a", "b"]


async def test_an_intent_limits_and_weighs_types_even_below_the_depth(notes):
    chatter = [{"id": f"c{number}", "type": "chat", "text": f"glaze glaze {number}"} for number in range(200)]
    rest = [
        {"id": "faq", "type": "FAQ", "text": "glaze runs"},
        {"id": "spec", "type": "spec", "text": "glaze by weight"},
    ]
    intents = {"technical": {"types": ["faq", "spec"], "multipliers": {"Spec": 1.2}}, "factual": {"types": "faq, spec"}}
    await notes.put(chatter + rest, rules={"intents": intents})
    assert await notes.found("glaze", intent="factual") == ["faq", "spec"]
    assert await notes.found("glaze", intent="technical") == ["spec", "faq"]
    assert await notes.found("glaze", intent="opinion", max_results=2) == ["c0", "c1"]


async def test_pinned_documents_fill_only_free_places(notes):
    await notes.put([{"id": "desk", "text": "Ask at the desk.", "pinned": True}, {"id": "a", "text": "Glaze"}])
    reply = await notes.search("glaze")
    assert [hit.document_id for hit in reply.hits] == ["a", "desk"]
    assert "pinned" in reply.attempts[0].detail
    assert await notes.found("glaze", max_results=1) == ["a"]
    assert await notes.found("desk") == ["desk"]


async def test_copies_are_shown_once_and_crowd_out_nothing(notes):
    copy = "Bisque firing drives the last of the water out of the clay body."
    await notes.put({str(number): copy for number in range(80)} | {"loud": copy.upper(), "z": "bisque " + "ware " * 30})
    assert await notes.found("bisque") == ["0", "z"]


async def test_domain_filters_apply_and_others_are_owned_up_to(notes):
    urls = {"a": "https://www.pots.example/a", "b": "wiki.clay.example/b", "c": None}
    await notes.put([{"id": key, "text": f"glaze {key}x", "url": url} for key, url in urls.items()])
    assert await notes.found("glaze", include_domains="clay.example") == ["b"]
    assert await notes.found("glaze", exclude_domains="clay.example") == ["a", "c"]
    reply = await notes.search("glaze", recency="week")
    assert (reply.recency, reply.hits[0].domain) == ("all", "pots.example")
    assert "recency was not applied" in reply.attempts[0].detail


PLACES = {"forum": "https://pots.example/forum/1", "forums": "pots.example/forums", "none": None}


@pytest.mark.parametrize("stored_with_paths", [True, False])
async def test_a_path_in_a_domain_filter_applies(notes, durable, monkeypatch, stored_with_paths):
    columns = SegmentIndex._columns
    if not stored_with_paths:
        monkeypatch.setattr(SegmentIndex, "_columns", lambda it: {k: v for k, v in columns(it).items() if k != "paths"})
    await notes.put([{"id": key, "text": f"glaze {key}x", "url": url} for key, url in PLACES.items()])
    reader = Notes(durable)
    assert await reader.found("glaze", include_domains="pots.example/forum") == ["forum"]
    assert await reader.found("glaze", exclude_domains="pots.example/forum") == ["forums", "none"]


async def test_site_operators_filter_a_corpus(make_engine):
    engine, call = make_engine(), Call(Deadline.after(20))
    documents = [{"id": key, "text": f"The glaze is {key}.", "url": url} for key, url in PLACES.items()]
    await engine.corpora.put(PutCorpusRequest.parse({"name": "notes", "documents": documents}), call.deadline)
    asked = {"query": "glaze site:pots.example -site:pots.example/forum", "corpus": "notes"}
    assert [hit.document_id for hit in (await engine.search(SearchRequest.parse(asked), call)).hits] == ["forums"]
    researched = await engine.researcher.research(ResearchRequest.parse(asked), call)
    assert [passage.document_id for passage in researched.passages] == ["forums"]


async def test_a_long_document_is_one_hit_that_quotes_the_match(notes):
    await notes.put({"manual": MANUAL})
    [hit] = (await notes.search("stoneware cracks", snippet_chars=80)).hits
    assert hit.snippet == "Stoneware cracks if the lid is opened above 150 degrees."


@pytest.mark.parametrize("budget", [200, 1100, 6000])
async def test_passages_fit_the_budget_and_lead_back_to_the_text(notes, budget):
    await notes.put({"manual": MANUAL})
    passages = await notes.passages("at what degrees does stoneware mature", budget)
    page = await notes.corpora.document("notes", "manual", Deadline.after(5))
    assert "1,260" in passages[0].text
    assert passages[0].section == "Firing"
    assert sum(len(passage.text) for passage in passages) <= budget
    for passage in passages:
        assert MANUAL[passage.offset :].startswith(passage.text)
        assert passage.content_hash == page.content_hash == hashlib.sha256(MANUAL.encode()).hexdigest()[:16]


async def test_what_does_not_exist_is_not_found(notes):
    with pytest.raises(ScoutError, match="not_found: There is no corpus named notes"):
        await notes.search("glaze")
    await notes.put({"a": "glaze"})
    with pytest.raises(ScoutError, match=r"not_found: .* no document 'b'"):
        await notes.corpora.document("notes", "b", Deadline.after(5))


PIECES = ["# Title\n", "A sentence. " * 40, "\n\n", "x" * 1500, "```\n", "字" * 700, " " * 900, "| a | b |\n" * 30]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_chunks_are_bounded_and_lose_only_white_space_and_bare_headings(text):
    chunks = split_chunks(text)
    kept = "".join(text[start:end] for start, end, _ in chunks)
    assert "".join(kept.replace("# Title", "").split()) == "".join(text.replace("# Title", "").split())
    assert all(0 < end - start <= WHOLE_CHARS for start, end, _ in chunks)
    assert all(first.end <= second.start for first, second in pairwise(chunks))
    assert len(chunks) <= 1 + 2 * len(text) // MIN_CHUNK_CHARS
