<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0"><channel><title>kiln firing</title>
<item><title>Kiln firing schedules</title><link>https://potters.example/schedules</link>
<description>Ramp, hold &amp; cool.</description><pubDate>Mon, 04 Mar 2024 10:00:00 GMT</pubDate></item>
</channel></rss>
