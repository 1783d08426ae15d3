"""An arXiv paper's record and abstract. Its /pdf/ and /html/ URLs are read as ordinary pages."""

import re
from functools import partial
from urllib.parse import SplitResult

from scout_shared.errors import ScoutError
from scout_shared.extraction.formats.feed_xml import parse_feed
from scout_shared.net.messages import FetchRequest
from scout_shared.read.service import ApiClient, iso_day
from scout_shared.read.sites.fast_path import FastPath, Text
from scout_shared.text.markup import one_line

_API = "https://export.arxiv.org/api/query"
_PAPER = re.compile(r"/abs/((?:\d{4}\.\d{4,5}|[a-z-]+(?:\.[A-Z]{2})?/\d{7})(?:v\d+)?)/?", re.ASCII)
_NAMESPACES = {"": "http://www.w3.org/2005/Atom", "arxiv": "http://arxiv.org/schemas/atom"}


def route(url: SplitResult) -> FastPath | None:
    paper = _PAPER.fullmatch(url.path)
    return FastPath(_API, partial(_paper, paper[1])) if paper else None


async def _paper(paper: str, api: ApiClient) -> Text:
    response = await api.fetch(FetchRequest(_API, params={"id_list": paper}))
    entry = parse_feed(response.text).find("entry", _NAMESPACES)
    # The API reports an error as an entry too.
    if entry is None or "/abs/" not in entry.findtext("id", "", _NAMESPACES):
        raise ScoutError("not_found", "The arXiv API does not know this paper.")

    def field(path: str) -> str:
        return ", ".join(one_line(found.text or "") for found in entry.iterfind(path, _NAMESPACES))

    title, abstract, authors, published = field("title"), field("summary"), field("author/name"), field("published")
    facts = {
        "Authors": authors,
        "Submitted": iso_day(published),
        "Revised": field("updated") != published and iso_day(field("updated")),
        "Subjects": ", ".join(subject.get("term", "") for subject in entry.iterfind("category", _NAMESPACES)),
        "Comments": field("arxiv:comment"),
        "Journal": field("arxiv:journal_ref"),
        "DOI": field("arxiv:doi"),
        "Full text": f"https://arxiv.org/pdf/{paper}",
    }
    listed = "\n".join(f"- {name}: {value}" for name, value in facts.items() if value)
    markdown = f"# {title}\n\n{listed}\n\n## Abstract\n\n{abstract}"
    return Text(title, markdown, len(title) + len(abstract), author=authors, published=iso_day(published))
