import pytest

from scout_shared.errors import ScoutError
from scout_shared.settings import Settings


def test_the_prefixed_name_wins_and_blank_means_unset():
    variables = {
        "BRAVE_API_KEY": "plain",
        "SCOUT_BRAVE_API_KEY": "own",
        "GITHUB_TOKEN": " t\n",
        "SCOUT_GITHUB_TOKEN": "",
    }
    assert Settings.load(variables | {"HOME": "/elsewhere", "MODEL": "x"}).secrets() == ["own", "t"]


def test_values_as_people_type_them():
    settings = Settings.load(
        {
            "SCOUT_PROVIDERS": "Bing, google-news wikipedia,",
            "SEARXNG_URL": "localhost:8888/",
            "SCOUT_URL": "api.example.org",
            "SCOUT_JINA": "Off",
            "SCOUT_API_KEYS": "one, two,",
        }
    )
    assert settings.providers == ("bing", "google_news", "wikipedia")
    assert (settings.searxng_url, settings.url) == ("http://localhost:8888", "https://api.example.org")
    assert (settings.jina, settings.secrets()) == (False, ["one", "two"])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SCOUT_PROVIDERS", "hush-engine"),
        ("SCOUT_PROXY", "socks5://user:hush@proxy"),
        ("SCOUT_ALLOW_ORIGINS", "http://*.hush"),
        ("SCOUT_MODEL", "hush"),
        ("SCOUT_HOME", "~hush/scout"),
        ("SSL_CERT_FILE", "/hush/absent.pem"),
        ("SCOUT_API_KEYS", "hush\x07"),
        ("SCOUT_RATE_LIMIT", "hush"),
    ],
)
def test_a_fault_names_the_variable_and_not_its_value(name, value):
    with pytest.raises(ScoutError, match=f"{name} is not valid") as caught:
        Settings.load({name: value})
    assert "hush" not in caught.value.message


def test_keys_do_not_show():
    settings = Settings(brave_api_key="hush-hush", proxy="http://me:hush-hush@proxy.example.org")
    assert "hush" not in repr(settings) + settings.scrubbed("bad key hush-hush")
