<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<entry><id>http://arxiv.org/abs/2403.00001v2</id><title>Heat flow in a
  kiln firing</title><summary>We model T &lt; 1300 C.</summary><published>2024-03-01T12:00:00Z</published></entry>
</feed>
