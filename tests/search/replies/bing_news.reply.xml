<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0" xmlns:News="https://www.bing.com/news/search?q=kiln"><channel>
<item><title>Town holds its first kiln firing</title>
<link>http://www.bing.com/news/apiclick.aspx?ref=1&amp;url=https%3a%2f%2fcourier.example%2fkiln&amp;c=2</link>
<description>Crowds came.</description><pubDate>Tue, 05 Mar 2024 23:30:00 -0500</pubDate><News:Source>Courier</News:Source></item>
<item><title>Firing ends at old kiln</title><link>https://post.example/old-kiln</link></item>
</channel></rss>
