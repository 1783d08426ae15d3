"""A password in a URL goes to that site, and appears in nothing that Scout returns, prints or stores."""

import pytest

from scout_shared import operations
from scout_shared.deadline import Call
from tests.support import town

READABLE = "https://ann:hunter2@town.example.org/clock"
URLS = [
    READABLE,
    "https://ann:hunter2@walled.example.org/",
    "https://hunter2@town.example.org/clock",
    "https://ann:p@hunter2@town.example.org/clock",
    "https://ann:p/hunter2@town.example.org/clock",
    " <HTTPS://ann:hunter2@town.example.org/clock>",
    "ann:hunter2@town.example.org/clock",
    "ftp://ann:hunter2@town.example.org/clock",
]
FIELDS = {"query": town.QUESTION, "claims": [town.PARAGRAPHS[0], "Otters eat crabs."]}


@pytest.mark.parametrize("url", URLS)
async def test_no_reply_or_error_repeats_it(client, url, caplog):
    bodies = {
        "/read": {"url": url},
        "/research": {"query": town.QUESTION, "urls": [url]},
        "/verify": {"claims": FIELDS["claims"], "urls": [url]},
        "/ask": {"question": town.QUESTION, "urls": [url]},
    }
    for path, body in bodies.items():
        for form in ("json", "text"):
            response = await client.send("POST", f"{path}?format={form}", body)
            assert url != READABLE or response.status == (503 if path == "/ask" else 200)  # no model: evidence only
            assert "hunter2" not in str(response.body), (path, form)
    status, reply = await client.json("POST", "/tavily/extract", {"urls": [url]})
    assert (status, len(reply["results"] + reply["failed_results"])) == (200, 1)
    assert "hunter2" not in str(reply) + caplog.text


@pytest.mark.parametrize("name", ["RESEARCH", "VERIFY"])
async def test_no_progress_line_or_stored_value_holds_it(web, make_engine, tmp_path, name):
    town.settle(web, tmp_path)
    operation, lines, engine = getattr(operations, name), [], make_engine(jina=False)
    fields = {field: value for field, value in FIELDS.items() if field in operation.request.model_fields}
    reply = await operation.run(
        engine, operation.request.parse(fields | {"urls": URLS[:2]}), Call(progress=lines.append)
    )
    assert [source.url for source in reply.sources] == [town.CLOCK, "https://walled.example.org/"]
    assert f"Reading 1 of 2: {town.CLOCK}" in lines
    assert "hunter2" not in str(lines) + reply.model_dump_json()
    assert not any(b"hunter2" in file.read_bytes() for file in tmp_path.rglob("*.sqlite3*"))
