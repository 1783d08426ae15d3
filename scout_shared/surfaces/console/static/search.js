// Search: each hit with its provenance, and a link to each view of its page.

import { el, isWebUrl, webLink } from "./dom.js";
import { count } from "./format.js";
import { typed } from "./forms.js";
import { badge, blank, facts, marked, readLink } from "./parts.js";
import { Screen } from "./screen.js";

const VIEWS = ["Text", "Highlights", "Find", "Outline", "Links", "Data"];

export const search = new Screen("search", {
  waiting: "Searching…",
  call: (fields) => ({ path: "/search", body: typed(fields) }),
  summary: ({ hits, status }) => `${count(hits.length, "hit")}, ${status}`,
  render: (reply, { query }) => [
    overview(reply),
    reply.variants.length > 1 && el("p.hint", "Searched as ", reply.variants.map((text) => `“${text}”`).join(", ")),
    reply.hits.length
      ? el(
          "ol.hits",
          reply.hits.map((found) => hit(found, query)),
        )
      : blank("No hits", "Try other words, or fewer options. The attempts show who was asked."),
  ],
});

function overview({ status, hits, intent, recency, cached, tokens_estimate: tokens }) {
  const age = recency !== "all" && `past ${recency}`;
  const size = `about ${count(tokens, "token")}`;
  return el(
    "p.summary",
    badge(status),
    facts(el("strong", count(hits.length, "hit")), `${intent} intent`, age, cached && "cached", size),
  );
}

function hit(found, query) {
  const { url, published, source_type: type, independent_host_count: hosts } = found;
  const views = VIEWS.map((label) => readLink(label, { url, view: label.toLowerCase(), query }));
  return el(
    "li.hit",
    el("span.tag", found.id),
    el("h2", webLink(url, found.title || url)),
    facts(
      el("span.domain", found.domain),
      type !== "unknown" && type,
      published?.slice(0, 10),
      hosts > 1 && `on ${hosts} sites`,
      found.document_id,
    ),
    el("p", { dir: "auto" }, marked(found.snippet, query)),
    el(
      "div.row",
      el(
        "span.providers.grow",
        "Found by",
        found.providers.map((name) => el("span.badge", name)),
      ),
      isWebUrl(url) && el("span.views", { role: "group", ariaLabel: `Read ${found.id}` }, views),
    ),
  );
}
