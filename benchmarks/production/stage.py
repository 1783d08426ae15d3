"""What the production benchmarks run against: the made-up web of the tests, filled out, and moto."""

import contextlib
import json
import random
import tempfile
from pathlib import Path

from tests.support import town
from tests.support.aws import client, create_table, moto_server
from tests.support.web import Page, Web, json_page

KEY = town.KEY
WITH_KEY = {"x-api-key": KEY}
FIVE_PROVIDERS = "searxng,duckduckgo,bing,google_news,wikipedia"

_WORDS = " ".join(town.PARAGRAPHS).lower().replace(".", "").replace(",", "").split()


def prose(seed, words):
    """Sentences that compress about as well as English does."""
    dice = random.Random(seed)
    picked = [dice.choice(_WORDS) if dice.random() < 0.85 else dice.randbytes(3).hex() for _ in range(words)]
    return " ".join(" ".join(picked[at : at + 16]).capitalize() + "." for at in range(0, words, 16))


def page(seed, paragraphs=50):
    """With 50 paragraphs, about 20 KB of text among 300 links."""
    menu = "".join(f'<li class="item"><a href="/topic/{n}">Topic {n}</a></li>' for n in range(300))
    body = "".join(f"<p>{prose(f'{seed}{n}', 70)}</p>" for n in range(paragraphs))
    return Page(f"<title>Clocks</title><nav><ul>{menu}</ul></nav><article><h1>Clocks</h1>{body}</article>")


def _results(visit, provider):
    query = visit.params.get("q") or visit.params.get("srsearch")
    return [
        (f"https://site{n}.example.org/{provider[: n % 3]}", f"{query} {n}", f"{query}. {prose(n, 28)}")
        for n in range(10)
    ]


def _searxng(visit):
    return json_page({"results": [{"url": u, "title": t, "content": s} for u, t, s in _results(visit, "searxng")]})


def _duckduckgo(visit):
    row = '<div class="result web-result"><a class="result__a" href="{}">{}</a><a class="result__snippet">{}</a></div>'
    return Page(f'<div id="links">{"".join(row.format(*each) for each in _results(visit, "duckduckgo"))}</div>')


def _feed(visit):
    row = "<item><link>{}</link><title>{}</title><description>{}</description></item>"
    return Page(
        f"<rss><channel>{''.join(row.format(*each) for each in _results(visit, 'feed'))}</channel></rss>", "text/xml"
    )


def _wikipedia(visit):
    return json_page({"query": {"search": [{"title": t, "snippet": s} for _, t, s in _results(visit, "wikipedia")]}})


@contextlib.contextmanager
def laptop():
    """Yields the web, and the variables that point Scout at it."""
    with Web() as web, tempfile.TemporaryDirectory() as home:
        variables = town.settle(web, Path(home)) | {"SCOUT_PROVIDERS": FIVE_PROVIDERS}
        web.direct("/searxng", _searxng)
        pages = [page(seed) for seed in range(10)]
        web["site"] = lambda visit: pages[sum(visit.url.encode()) % 10]
        web["html.duckduckgo.com"], web["en.wikipedia.org/w/"] = _duckduckgo, _wikipedia
        web["www.bing.com"] = web["news.google.com"] = _feed
        yield web, variables


@contextlib.contextmanager
def cloud():
    """As `laptop`, with the table and the three secrets that the template makes."""
    with laptop() as (web, variables), moto_server() as aws:
        secrets = {"API_KEYS": KEY, "ADMIN_KEYS": town.ADMIN_KEY, "SETTINGS": json.dumps({})}
        for name, value in secrets.items():
            made = client("secretsmanager", aws).create_secret(Name=f"{name}-{random.random()}", SecretString=value)
            variables[f"SCOUT_{name}_SECRET"] = made["ARN"]
        credentials = {
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        region = {"AWS_DEFAULT_REGION": "us-east-1", "AWS_ENDPOINT_URL": aws}
        yield web, variables | credentials | region | {"SCOUT_TABLE": create_table(aws)}


def descendants(pid):
    children = [
        int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
    ]
    return [each for child in children for each in (child, *descendants(child))]


def cpu_ms(pids):
    return (
        sum(int(path.read_text().split()[0]) for pid in pids for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))
        / 1e6
    )


def megabytes(pids, measure="VmRSS"):
    lines = [line for pid in pids for line in Path(f"/proc/{pid}/status").read_text().splitlines()]
    return sum(int(line.split()[1]) for line in lines if line.startswith(measure)) / 1024
