"""Whole sites: `mapper` lists a site's pages within one call, and `crawls` reads them as a durable job."""
