<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0"><channel>
<item><title>Kiln firing - a dying craft - The Bugle</title><link>https://news.google.com/rss/articles/AAAA?oc=5</link>
<pubDate>Thu, 07 Mar 2024 06:00:00 GMT</pubDate><description>&lt;a&gt;Kiln firing&lt;/a&gt;</description>
<source url="https://www.bugle.example">The Bugle</source></item>
</channel></rss>
