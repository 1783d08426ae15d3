from types import SimpleNamespace

import pytest

from scout_shared.deadline import Call, Deadline
from scout_shared.document import Document
from scout_shared.encoders.base import FOREIGN, Entailment
from scout_shared.errors import ScoutError
from scout_shared.evidence import verify as verify_module
from scout_shared.evidence.verify import Verifier
from scout_shared.schemas.research import Passage
from scout_shared.schemas.verify import MAX_CLAIMS, VerifyRequest
from scout_shared.surfaces.render import render
from tests.support.encoders import FakeEncoders

OWLS, GONE = "https://birds.example.org/owls", "https://birds.example.org/gone"
PAGE = Document("# Owls\n\nBarn owls nest in towers. They lay 5 eggs.", "html", title="Owls")


class Reader:
    async def page(self, request, deadline):
        if request.url != OWLS:
            raise ScoutError("not_found", "The site has no such page.")
        return SimpleNamespace(document=PAGE)


class Packets:
    async def load(self, packet_id, call):
        return [Passage(id="E1", text="Herons eat eels.", url=None, title="", section=None, offset=7, content_hash="h")]


async def verify(call=None, encoder=None, **fields):
    return await Verifier(Reader(), Packets(), encoder or FakeEncoders()).verify(
        VerifyRequest(**fields), call or Call()
    )


async def test_an_answer_is_grounded_only_if_every_claim_is_supported():
    evidence = ["Swifts sleep in flight. Wrens sing loudly."]
    assert (await verify(answer="Wrens sing loudly. Swifts sleep in flight.", evidence=evidence)).grounded
    reply = await verify(answer="Wrens sing loudly. Puffins dig burrows.", evidence=evidence)
    assert not reply.grounded
    assert [claim.verdict for claim in reply.claims] == ["supported", "unknown"]


async def test_lead_ins_alone_ground_nothing():
    assert not (await verify(claims=["Here is a summary:"], evidence=["Wrens sing."])).grounded
    assert (await verify(claims=["Here is a summary:", "Wrens sing."], evidence=["Wrens sing."])).grounded


async def test_a_verdict_leads_back_to_the_page():
    passage = (await verify(claims=["Barn owls lay 9 eggs."], urls=[OWLS])).claims[0].passage
    assert (passage.url, passage.content_hash, passage.text) == (OWLS, PAGE.content_hash, "They lay 5 eggs.")
    assert PAGE.markdown[passage.offset :] == passage.text


async def test_the_packet_comes_first_then_texts_then_pages_and_a_failed_page_keeps_its_number():
    claims = ["Herons eat eels [E1].", "Wrens sing [E2].", "Barn owls nest in towers [E4]."]
    reply = await verify(claims=claims, packet_id="p", evidence=["Wrens sing."], urls=[GONE, OWLS])
    assert reply.grounded
    assert [claim.passage.id for claim in reply.claims] == ["E1", "E2", "E4"]


async def test_a_page_that_cannot_be_read_is_reported():
    reply = await verify(claims=["Puffins dig burrows."], urls=[OWLS, GONE])
    assert [source.error for source in reply.sources] == [None, "not_found: The site has no such page."]
    assert reply.claims[0].reasons[-1] == f"sources: {GONE} could not be read"


async def test_with_no_page_read_the_call_fails_and_names_the_page():
    with pytest.raises(ScoutError, match=f"not_found: No page could be read.*{GONE}"):
        await verify(claims=["Puffins dig burrows."], urls=[GONE])


async def test_a_page_past_the_size_limit_is_reported(monkeypatch):
    monkeypatch.setattr(verify_module, "MAX_PAGES_CHARS", 10)
    reply = await verify(claims=["Wrens sing."], evidence=["Wrens sing."], urls=[OWLS])
    assert reply.sources[0].error.startswith("too_large")


@pytest.mark.parametrize(
    ("answer", "code"), [("Here is a summary:", "invalid_request"), ("Wrens sing. " * (MAX_CLAIMS + 1), "too_large")]
)
async def test_an_answer_with_no_claims_or_too_many_is_refused(answer, code):
    with pytest.raises(ScoutError, match=code):
        await verify(answer=answer, evidence=["Wrens sing."])


async def test_running_out_of_time_is_an_error():
    with pytest.raises(ScoutError, match="timeout"):
        await verify(Call(Deadline.after(0)), claims=["Wrens sing."], evidence=["Wrens sing. " * 2000])


async def test_a_claim_that_the_model_did_not_judge_is_warned_of_with_the_cause():
    encoder = FakeEncoders(judge=lambda premise, claim: FOREIGN if "Eulen" in claim else Entailment(1, 0, 0))
    reply = await verify(None, encoder, claims=["Eulen jagen.", "Wrens chirp."], evidence=["Eulen ruhen. Wrens sing."])
    assert [claim.verdict for claim in reply.claims] == ["unknown", "supported"]
    [warning] = reply.warnings
    assert (warning.code, warning.message[:13]) == ("words_only", "1 of 2 claims")
    assert FOREIGN.message in render(reply)


async def test_a_claim_that_needs_no_model_brings_no_warning():
    encoder = FakeEncoders(judge=lambda premise, claim: FOREIGN)
    reply = await verify(
        None, encoder, claims=["Wrens sing.", "Wrens lay 9 eggs."], evidence=["Wrens sing. Wrens lay 5 eggs."]
    )
    assert ([claim.verdict for claim in reply.claims], reply.warnings) == (["supported", "contradicted"], [])
