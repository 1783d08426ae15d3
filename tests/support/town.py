"""A few made-up pages about a town's clock, and a SearXNG that finds them."""

from tests.support.web import Page, json_page

KEY = "agent-key-for-tests"
ADMIN_KEY = "admin-key-for-tests"
CLOCK = "https://town.example.org/clock"
QUESTION = "town hall clock"

PARAGRAPHS = [
    "The town hall clock was built in 1887 by a firm of bell founders, and has kept time above the square ever since.",
    "A keeper climbs ninety steps every Friday to wind the mechanism, oil its bearings and correct any drift.",
    "The great bell weighs 1,350 kilograms and strikes the hours from seven in the morning until ten at night.",
    "Visitors may climb the tower on market days, in groups of six, when a volunteer is there to show the way.",
]


def article(title, paragraphs):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return Page(f'<title>{title}</title><nav><a href="/market">Market</a></nav><main><h1>{title}</h1>{body}</main>')


def settle(web, home):
    """Puts the town on `web`, and returns the variables with which Scout sees it."""
    web["town.example.org/clock"] = article("The town hall clock", PARAGRAPHS)
    web["walled.example.org"] = Page("Forbidden", status=403)
    results = [
        {
            "url": CLOCK,
            "title": "The town hall clock",
            "content": PARAGRAPHS[0],
            "publishedDate": "2020-05-04T10:00:00",
        },
        {"url": "https://guide.example.net/sights", "title": "Sights", "content": "See the town hall and its clock"},
        {"url": "https://bells.example.com/towers", "title": "Towers", "content": "A clock in every town"},
    ]
    return web.env | {
        "SCOUT_HOME": str(home),
        "SCOUT_PROVIDERS": "searxng",
        "SEARXNG_URL": web.direct("/searxng", json_page({"results": results})),
        "SCOUT_BROWSER": "off",
        "SCOUT_JINA": "false",
    }
