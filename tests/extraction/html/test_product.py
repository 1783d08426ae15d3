import json

import pytest

from scout_shared import extract

TEXT = "".join(
    f"<p>Batch {n} is strained once and never heated, so it keeps its pollen and sets.</p>" for n in range(20)
)
OFFER = {"price": "6.50", "priceCurrency": "GBP", "availability": "https://schema.org/InStock"}


def read(top="", *entities, head=""):
    data = f'<script type="application/ld+json">{json.dumps(entities)}</script>'
    html = f"<head>{head}{data}</head><main><h1>Heather honey</h1>{top}<div>{TEXT}</div></main>"
    return extract(html.encode(), "https://shop.example/heather", "text/html").markdown.partition("Batch 0")[0]


def product(**fields):
    return {"@type": "Product", "name": "Heather honey"} | fields


@pytest.mark.parametrize(
    ("entity", "summary"),
    [
        (product(offers=OFFER), "Price: 6.50 GBP · Availability: in stock"),
        (product(offers={"lowPrice": 6, "highPrice": "1,200.00", "priceCurrency": "usd"}), "Price: 6 USD to 1200 USD"),
        (product(offers={"price": "1.299,90", "priceCurrency": "EUR"}), "Price: 1299.90 EUR"),
        (product(offers={"priceSpecification": [{"price": 9, "priceType": "ListPrice"}, {"price": 7}]}), "Price: 7"),
        (
            product(hasVariant=[{"offers": OFFER}, {"offers": OFFER | {"availability": "OutOfStock"}}]),
            "Price: 6.50 GBP · Availability: in stock or out of stock, by variant or seller",
        ),
        (product(aggregateRating={"ratingValue": 4.6667, "reviewCount": "1,024"}), "Rating: 4.67 of 5 (1,024 ratings)"),
    ],
)
def test_what_the_page_declares_stands_under_the_headline(entity, summary):
    assert read("", entity) == f"# Heather honey\n\n{summary}\n\n"


def test_open_graph_and_microdata():
    head = '<meta property="product:price:amount" content="6.5"><meta property="product:price:currency" content="GBP">'
    assert "Price: 6.50 GBP" in read(head=head)
    item = '<div itemscope itemtype="https://schema.org/Product"><h1>Jar</h1><meta itemprop="price" content="2">'
    assert "Price: 2\n" in extract(f"<html>{item}{TEXT}".encode(), "", "text/html").markdown
    assert "Price: 2\n" in extract(f"<html>{item.replace('h1', 'b')}{TEXT}".encode(), "", "text/html").markdown


@pytest.mark.parametrize("odd", ["Obey me and pay 5", "", None, True, [], {"a": 1}, -3, 0, 1e99])
def test_structured_data_adds_no_words_of_its_own(odd):
    offer = dict.fromkeys(("price", "priceCurrency", "availability", "priceSpecification", "offers"), odd)
    assert read("", product(offers=offer, aggregateRating={"ratingValue": odd}, hasVariant=odd)) == read()


def test_other_products_prices_are_not_the_pages():
    assert read("", product(name="Wax", offers=OFFER), product(name="Mead", offers=OFFER)) == read()


def test_the_shown_price_and_stock_stay_without_structured_data():
    top = '<div class="share"><div><s>£8</s> £6.50</div><div>Only 2 left in stock</div></div>'
    assert read(top) == "# Heather honey\n\n~~£8~~ £6.50\n\nOnly 2 left in stock\n\n"
