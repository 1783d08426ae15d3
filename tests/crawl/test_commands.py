import gzip
import json
from pathlib import Path

import pytest

from scout_shared import BlockingScout
from scout_shared.surfaces.cli.main import main
from tests.support.processes import served
from tests.support.site import ROOT, Site, page, sitemap_index, urlset
from tests.support.town import ADMIN_KEY, KEY
from tests.support.web import Page


@pytest.fixture
def variables(web, tmp_path):
    return web.env | {"SCOUT_HOME": str(tmp_path / "home"), "SCOUT_BROWSER": "off", "SCOUT_ENCODERS": "off"}


@pytest.fixture
def command(variables, monkeypatch, capsys, tmp_path):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    return lambda *words: (main(words), *capsys.readouterr())


def test_crawl_prints_pages_names_failures_and_can_be_looked_up(web, command):
    Site(web, {"/": ["/a", "/gone"], "/a": []})
    status, out, err = command("crawl", "site.example.org")
    assert (status, "about /a" in out, f"Not read: {ROOT}/gone (not_found" in err) == (0, True, True)
    assert out.endswith(": partial (2 read, 1 failed)\n")
    job = json.loads(command("crawls", "list", "--json")[1])["crawls"][0]["id"]
    assert "More: cursor=" in command("crawls", "show", job, "--limit", "1")[1]
    assert len(json.loads(command("crawl", f"{ROOT}/a", f"{ROOT}/", "--json")[1])["pages"]) == 2
    assert command("crawl", f"{ROOT}/none/")[0] == 1


def test_each_page_gets_a_file_of_its_own_inside_the_folder(web, command):
    paths = ["/a", "/a.html", "/A", "/a/", "/a.md/b", "/a?p=2", "/..%2F..%2Fx", "/con", f"/{'%E5%AD%97' * 100}"]
    Site(web, {"/": paths} | {path: page(f"page {number}") for number, path in enumerate(paths)})
    assert command("crawl", ROOT, "--out", "saved here")[0] == 0
    files = {file.as_posix().casefold(): file for file in Path("saved here/site.example.org").rglob("*.md")}
    assert len(files) == 1 + len(paths)
    assert (
        files["saved here/site.example.org/a.md"].read_text().startswith(f'---\nurl: "{ROOT}/a"\ntitle: "About page 0"')
    )


def test_a_server_crawls_for_the_command_and_for_python(web, command, variables, monkeypatch):
    Site(web, {"/": ["/a"], "/a": []})
    with served(variables | {"SCOUT_API_KEYS": KEY, "SCOUT_ADMIN_KEYS": ADMIN_KEY}) as server:
        with BlockingScout(url=server.url, key=KEY, proxy=None) as scout:
            assert [each.url for each in scout.crawl(ROOT).pages] == [f"{ROOT}/", f"{ROOT}/a"]
        monkeypatch.setenv("SCOUT_URL", server.url)
        for key, words in [(KEY, "Only an admin key"), (ADMIN_KEY, "Corpus site: 2 added")]:
            monkeypatch.setenv("SCOUT_KEY", key)
            assert words in str(command("crawl", ROOT, "--corpus", "site"))


@pytest.mark.parametrize(
    "given", [f"{ROOT}/sitemap.xml", f"{ROOT}/pages.xml.gz", f"{ROOT}/all", "saved.xml", "index.xml"]
)
def test_corpus_add_takes_a_sitemap_as_its_pages(web, command, given):
    pages, index = urlset(f"{ROOT}/a", f"{ROOT}/b"), sitemap_index(f"{ROOT}/pages.xml.gz")
    packed = Page(gzip.compress(pages.body.encode()), "application/gzip")
    Site(web, {"/sitemap.xml": index, "/pages.xml.gz": packed, "/all": pages, "/a": [], "/b": []})
    Path("saved.xml").write_text(pages.body, "utf-16")
    Path("index.xml").write_text(index.body)
    assert command("corpus", "add", "site", given, f"{ROOT}/a")[0] == 0
    assert [each["id"] for each in json.loads(command("corpus", "export", "site")[1])["documents"]] == [
        f"{ROOT}/a",
        f"{ROOT}/b",
    ]


@pytest.mark.parametrize(
    ("sitemap", "words"),
    [(sitemap_index(f"{ROOT}/lost.xml"), "lost.xml"), (urlset(), "lists no page"), (page("home"), "but is none")],
)
def test_corpus_add_refuses_a_sitemap_that_it_cannot_use(web, command, sitemap, words):
    Site(web, {"/sitemap.xml": sitemap})
    status, _, err = command("corpus", "add", "site", f"{ROOT}/sitemap.xml")
    assert (status, words in err) == (1, True)
