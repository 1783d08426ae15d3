"""The peer: Scrapy follows the links, and trafilatura writes each page's Markdown to a file."""

import sys

import trafilatura
from scrapy import Spider
from scrapy.crawler import CrawlerProcess
from scrapy.linkextractors import LinkExtractor


class Manual(Spider):
    name = "manual"

    def parse(self, response):
        text = trafilatura.extract(response.text, url=response.url, output_format="markdown", include_links=True)
        yield {"url": response.url, "text": text}
        yield from response.follow_all(link for link in LINKS.extract_links(response) if link.url.startswith(START))


START, OUT = sys.argv[1:]
LINKS = LinkExtractor()
process = CrawlerProcess(
    {
        "CONCURRENT_REQUESTS_PER_DOMAIN": 6,
        "DOWNLOAD_DELAY": 0,
        "ROBOTSTXT_OBEY": True,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "LOG_LEVEL": "ERROR",
        "FEEDS": {OUT: {"format": "jsonlines"}},
    }
)
process.crawl(Manual, start_urls=[START])
process.start()
