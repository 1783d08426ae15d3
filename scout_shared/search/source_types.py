"""Classifies a hit's source by its URL. The type says nothing about how reliable the source is."""

from urllib.parse import urlsplit

from scout_shared.schemas.search import SourceType

_SITES: dict[SourceType, str] = {
    "official-docs": """cppreference.com developer.mozilla.org docs.rs go.dev kernel.org kubernetes.io
        learn.microsoft.com man7.org nodejs.org php.net postgresql.org python.org react.dev readthedocs.io
        rfc-editor.org ietf.org rust-lang.org sqlite.org typescriptlang.org w3.org whatwg.org git-scm.com nginx.org""",
    "reference": """wikipedia.org wiktionary.org wikidata.org britannica.com merriam-webster.com arxiv.org doi.org
        nature.com science.org sciencedirect.com springer.com ieee.org acm.org jstor.org aclanthology.org
        semanticscholar.org openreview.net who.int nhs.uk europa.eu gov edu gov.uk ac.uk gov.au edu.au gc.ca""",
    "news": """reuters.com apnews.com bbc.com bbc.co.uk nytimes.com washingtonpost.com theguardian.com wsj.com ft.com
        bloomberg.com cnn.com cnbc.com npr.org nbcnews.com cbsnews.com foxnews.com aljazeera.com economist.com
        politico.com axios.com theverge.com arstechnica.com techcrunch.com wired.com theregister.com dw.com
        spiegel.de lemonde.fr elpais.com""",
    "community": """reddit.com news.ycombinator.com stackoverflow.com stackexchange.com superuser.com serverfault.com
        askubuntu.com mathoverflow.net github.com gitlab.com quora.com medium.com dev.to substack.com lobste.rs
        zhihu.com qiita.com x.com twitter.com facebook.com users.rust-lang.org""",
    "aggregator": """news.google.com msn.com news.yahoo.com flipboard.com newsbreak.com ground.news pinterest.com
        alternativeto.net g2.com capterra.com slant.co libhunt.com stackshare.io tripadvisor.com yelp.com
        slashdot.org techmeme.com""",
}
_SUBDOMAINS: dict[SourceType, str] = {
    "official-docs": "doc docs developer developers devdocs documentation manual",
    "community": "community discourse discuss discussions forum forums",
    "news": "news",
}
_BY_SITE = {site: kind for kind, sites in _SITES.items() for site in sites.split()}
_BY_SUBDOMAIN = {label: kind for kind, labels in _SUBDOMAINS.items() for label in labels.split()}
_BY_FOLDER: dict[str, SourceType] = {
    "docs": "official-docs",
    "documentation": "official-docs",
    "forum": "community",
    "forums": "community",
    "news": "news",
}


def source_type(host: str, url: str, *, from_news_feed: bool) -> SourceType:
    labels = host.split(".")
    by_site = [_BY_SITE.get(".".join(labels[start:])) for start in range(len(labels))]
    known = next(filter(None, by_site), None)
    # A subdomain overrides its site's type (docs.github.com), except on a news site, where it is only a section.
    is_settled = by_site[0] or known in ("news", "aggregator") or len(labels) <= 2
    return (
        (None if is_settled else _BY_SUBDOMAIN.get(labels[0]))
        or known
        or ("news" if from_news_feed else None)
        or _BY_FOLDER.get(urlsplit(url).path.lstrip("/").partition("/")[0], "unknown")
    )
