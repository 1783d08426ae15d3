"""Scans through `read`: OCR in its child process, going on from call to call."""

import asyncio

import pytest

from scout_shared.extraction.ocr.pages import RecognisedLine, RecognisedPage
from scout_shared.extraction.sandbox.pool import Extractor
from tests.support.pdf_files import column, pdf
from tests.support.reading import ARTICLE, failure, read
from tests.support.scans import LETTER, picture, saved_as
from tests.support.web import Page

URL = "https://archive.example.org/minutes"
HOST = "archive.example.org"
WORDS = ["Apples", "Barley", "Cherries"]


class FakeOcr:
    """Gives each page one word, and runs out of time after `allowed` pages."""

    def __init__(self):
        self.done, self.allowed, self.failing = [], 3, ()
        self.started, self.may_finish = asyncio.Event(), asyncio.Event()
        self.may_finish.set()

    async def __call__(self, data, number, languages):
        self.started.set()
        await self.may_finish.wait()
        if len(self.done) >= self.allowed:
            raise TimeoutError
        self.done.append(number)
        if number in self.failing:
            return RecognisedPage(failure="It took too long.")
        return RecognisedPage((RecognisedLine(((WORDS[number - 1] + ".", 0, 4),), 0, 1),), confidence=95)


@pytest.fixture
def ocr(monkeypatch, web):
    web[HOST] = Page(saved_as("PDF", *[picture(dpi=20)] * 3), "application/pdf")
    monkeypatch.setattr(Extractor, "_recognise_page", fake := FakeOcr())
    return fake


def warnings(reply):
    return {notice.code: notice.message for notice in reply.warnings}


async def test_a_picture_is_known_by_its_bytes_and_read_in_a_child(web, make_engine):
    web[HOST] = Page(saved_as("JPEG", picture()), "application/octet-stream")
    reply = await read(make_engine(), URL, seconds=60)
    assert (reply.method, LETTER[1] in reply.text, list(warnings(reply))) == ("ocr", True, ["ocr"])


async def test_a_picture_without_text_in_a_repository_gives_the_page_about_it(web, make_engine):
    web["raw.githubusercontent.com"], web["github.com"] = Page(saved_as("PNG", picture(dpi=5))), ARTICLE
    assert (await read(make_engine(ocr_languages="off"), "github.com/ada/pruner/blob/main/a.png")).method == "html"


async def test_another_instance_goes_on_where_time_ran_out(ocr, make_engine):
    ocr.allowed = 0
    error = await failure(make_engine(), URL)
    assert (error.code, error.retryable, "Read it again" in error.message) == ("timeout", True, True)
    ocr.allowed = 2
    first = await read(make_engine(), URL)
    assert (first.text.split(), "pages 3 still" in warnings(first)["truncated"]) == (["Apples.", "Barley."], True)
    ocr.allowed = 3
    paging = await read(make_engine(), URL, offset=3)
    assert (paging.cached, paging.content_hash) == (True, first.content_hash)
    whole = await read(make_engine(), URL)
    assert (whole.text.split()[-1], list(warnings(whole)), ocr.done) == ("Cherries.", ["ocr"], [1, 2, 3])
    assert (await read(make_engine(), URL)).cached


async def test_a_page_that_fails_is_named_and_tried_again_alone(ocr, make_engine):
    ocr.failing, ocr.allowed = (2,), 4
    assert "OCR failed on pages 2" in warnings(await read(make_engine(), URL))["malformed"]
    ocr.failing = ()
    assert ("Barley" in (await read(make_engine(), URL, fresh=True)).text, ocr.done) == (True, [1, 2, 3, 2])


async def test_a_confidential_scan_goes_on_without_the_store(ocr, make_engine, writes):
    engine, url = make_engine(), URL.replace("//", "//ann:secret@")
    ocr.allowed = 1
    await read(engine, url)
    ocr.allowed = 3
    assert ("Cherries" in (await read(engine, url)).text, ocr.done, writes) == (True, [1, 2, 3], [])


async def test_other_files_do_not_wait_behind_scans(ocr, web, make_engine):
    web["town.example.org"], engine = Page(pdf(column(LETTER)), "application/pdf"), make_engine()
    ocr.may_finish.clear()
    scans = [asyncio.create_task(read(engine, f"{URL}?{number}", seconds=60)) for number in range(3)]
    await asyncio.wait_for(ocr.started.wait(), 60)
    assert LETTER[0] in (await read(engine, "https://town.example.org/clock")).text
    ocr.allowed = 9
    ocr.may_finish.set()
    assert all("Cherries" in reply.text for reply in await asyncio.gather(*scans))
