import pytest

from scout_shared.deadline import Call
from scout_shared.schemas.ask import AskRequest, FinishRequest
from scout_shared.schemas.corpus import PutCorpusRequest
from tests.support import valley


class Guide:
    """Asks about the valley."""

    def __init__(self, engine):
        self.asker = engine.asker

    async def ask(self, question, call=None, **fields):
        return await self.asker.ask(_request(question, fields), call or Call())

    async def prepare(self, question, **fields):
        return await self.asker.prepare(_request(question, fields), Call())

    async def finish(self, prompt, text, call=None):
        return await self.asker.finish(FinishRequest(draft_id=prompt.draft_id, text=text), call or Call())


def _request(question, fields):
    return AskRequest.parse({"question": question, "corpus": "valley"} | fields)


@pytest.fixture
def make_guide(make_engine, web):
    async def make(*drafts, documents=valley.DOCUMENTS, **settings):
        engine = make_engine(**(valley.script(web, *drafts) if drafts else {}) | settings)
        await engine.corpora.put(PutCorpusRequest.parse({"name": "valley", "documents": documents}), Call().deadline)
        return Guide(engine)

    return make
