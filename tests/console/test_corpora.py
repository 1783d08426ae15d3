from tests.console.conftest import MARKUP
from tests.support import town
from tests.support.markdown import filler


def test_files_and_pages_are_added_with_an_admin_key_and_each_failure_is_named(console):
    files = {
        "leave.md": "# Leave\n\nStaff get 25 days.".encode("utf-8-sig"),
        "café.txt": "Thé at four.".encode("utf-16"),
        "old.txt": "Thé at four.".encode("cp1252"),
        "scan.pdf": b"%PDF-1.7",
    }
    console.open("#corpora")
    console.shown(".addition summary").click()
    console.fill(corpus="Handbook", urls=f"{town.CLOCK}, walled.example.org/page")
    console.shown("[name=files]").set_input_files(
        [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    )
    console.press("Add")
    console.press("Use an admin key")
    console.fill(key=town.ADMIN_KEY)
    console.press("Use this key")
    console.expect("#add-report .summary").to_have_text("3 of 6 documents stored in handbook")
    console.expect("#add-report .badge").to_have_text(["added", "added", "failed", "failed", "added", "failed"])
    console.expect("#add-report li:has-text('scan.pdf')").to_contain_text("scout corpus add")
    console.expect(".outcome .rows a").to_have_text(["Leave", "café", "The town hall clock"])
    console.press("café", "link")
    console.expect(".markdown").to_have_text("Thé at four.")


def test_a_corpus_is_browsed_and_a_hit_or_a_passage_opens_its_document(console):
    notes = [{"id": f"note {number}", "text": filler(1, number)} for number in range(60)]
    text = f"{filler(60)}\n\n## Gargoyles\n\nThe gargoyle faces north. {MARKUP}"
    console.put("notes", *notes, {"id": "a/b?c#d&é", "title": "Roof", "text": text})
    console.open("#corpora")
    console.press("notes", "link")
    console.press("Continue", "link")
    console.expect(".pager > *").to_have_text(["Start", "Documents 51–61 of 61"])
    console.press("Search it")
    console.enter("gargoyle")
    console.press("Roof", "link")
    console.expect(".markdown").to_have_text(text)
    assert console.page.locator("main img, main script").count() == 0

    console.page.goto(f"{console.url}/#research?corpus=notes&query=gargoyle")
    console.press("Research")
    console.shown(".passage:has-text('north') a:has-text('offset')").click()
    console.expect(".markdown").not_to_contain_text("Shelf 0 ")
    console.press("Show from the start")
    console.expect(".markdown").to_have_text(text)

    console.page.goto(f"{console.url}/#corpora?corpus=notes&document=missing")
    console.expect(".failure").to_contain_text("has no document “missing”")


def test_removal_is_confirmed_and_takes_only_what_was_named(console):
    console.put("spare", *({"id": name, "text": "Some text."} for name in ("a", "b", '["a","b"]')))
    console.open("#corpora?corpus=spare", key=town.ADMIN_KEY)
    console.press("Remove the corpus")  # Playwright declines a dialog that nobody listens for
    console.page.on("dialog", lambda dialog: dialog.accept())
    console.press('Remove ["a","b"]')
    console.press("Back to spare", "link")
    console.expect(".outcome .rows a").to_have_text(["a", "b"])
    console.press("Remove the corpus")
    console.expect(".blank").to_contain_text("2 documents removed")
    console.page.reload()
    console.expect(".failure h2").to_have_text("not_found")
    assert [request.method for request in console.requests].count("DELETE") == 2
