"""A made-up corpus about a valley, and a model server that says what it is told to."""

from tests.support.web import Page, json_page

MILL = """# Aldwick Mill

Aldwick Mill is a watermill on the river Tarn. It was built in 1794 by Thomas Reeve. The wheel is 6 metres wide.

The mill closed in 1961 because the river was diverted. It now grinds 40 tonnes of flour a year.

Dogs are not allowed inside the mill."""
TOWER = """Brede Tower is a lighthouse on the north cape. The tower was built in 1852 and is 34 metres tall. Its lamp \
can be seen from 21 miles away. The last keeper, Anna Voss, left in 1989."""
REEVE = "Thomas Reeve was an engineer. He was born in Leeds in 1760."
DOCUMENTS = [
    {"id": "mill", "title": "Aldwick Mill", "text": MILL},
    {"id": "tower", "title": "Brede Tower", "text": TOWER},
    {"id": "reeve", "title": "Thomas Reeve", "text": REEVE},
]


def script(web, *drafts):
    """Settings for a model that gives `drafts` in turn, then the last again. A Page or a function is sent as it is."""
    left = list(drafts)

    def answer(visit):
        draft = left.pop(0) if len(left) > 1 else left[0]
        if isinstance(draft, str):
            usage = {"prompt_tokens": 100, "completion_tokens": 10}
            return json_page({"choices": [{"message": {"content": draft}}], "usage": usage})
        return draft if isinstance(draft, Page) else draft(visit)

    return {"model": "openai:tiny", "model_url": web.direct("/v1", answer)}


def prompts(web):
    return [visit.params["messages"] for visit in web.visits_to("/chat/completions")]
