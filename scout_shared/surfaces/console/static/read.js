// Read: one page in any of its views.

import { el, webLink } from "./dom.js";
import { count, moment } from "./format.js";
import { typed } from "./forms.js";
import { badge, blank, facts, marked, notices, position, readLink } from "./parts.js";
import { Screen } from "./screen.js";

const QUERY_PROMPTS = { highlights: "What should the passages answer?", find: "An exact phrase" };

export const read = new Screen("read", {
  waiting: "Reading…",
  call({ view = "text", query, ...rest }) {
    const chosen = { text: {}, find: { find: query }, highlights: { view, query } }[view] ?? { view };
    return { path: "/read", body: { ...typed(rest), ...chosen } };
  },
  arrange({ elements: { view, query } }) {
    query.hidden = query.disabled = !(view.value in QUERY_PROMPTS);
    query.placeholder = QUERY_PROMPTS[view.value] ?? "";
  },
  summary: ({ title }) => `Read ${title}`,
  render: (reply, fields) => [heading(reply), notices(reply.warnings), content(reply, fields), pager(reply, fields)],
});

read.form.addEventListener("change", ({ target }) => {
  if (target.name === "view" && read.form.checkValidity()) read.form.requestSubmit();
});

function heading(page) {
  const size = `${count(page.total_chars, "character")} in all`;
  const retrieved = `${page.cached ? "cached" : "fetched"} ${moment(page.retrieved_at)}`;
  return el(
    "header.page",
    el("h2", { dir: "auto" }, page.title || "Untitled"),
    el("p.address", webLink(page.final_url)),
    el(
      "p.summary",
      badge(page.method),
      facts(page.author, page.published?.slice(0, 10), `confidence ${page.confidence.toFixed(2)}`, size, retrieved),
    ),
  );
}

function content(reply, { query }) {
  const url = reply.url;
  if (reply.highlights) return excerpts(reply.highlights, url, (text) => marked(text, query));
  if (reply.matches) {
    const total = reply.total_matches > 0 && el("h3.caption.section", count(reply.total_matches, "match", "matches"));
    return [total, excerpts(reply.matches, url, (text) => marked(text, query, { phrase: true }))];
  }
  if (reply.outline) return outline(reply.outline, url);
  if (reply.links) return links(reply.links);
  if (reply.data) return data(reply.data);
  return reply.text ? markdown(reply.text) : blank("No text", "There is nothing at this offset.");
}

/** The Markdown exactly as an agent gets it. Headings, code and tables are only set in another type. */
function markdown(text) {
  let inCode = false;
  const line = (content) => {
    const isFence = content.trimStart().startsWith("```");
    const isCode = inCode || isFence || content.startsWith("|");
    if (isFence) inCode = !inCode;
    if (isCode) return el("code", content);
    return /^#{1,6} /.test(content) ? el("strong", content) : content;
  };
  return el("div.markdown", text.split(/(?<=\n)/).map(line));
}

function excerpts(found, url, mark) {
  if (!found.length) return blank("Nothing matches", "Try other words, or read the outline.");
  const excerpt = (each) =>
    el(
      "figure.passage",
      el("blockquote", { dir: "auto" }, mark(each.text)),
      el("figcaption", facts(position({ ...each, url }))),
    );
  return el("div.passages", found.map(excerpt));
}

function outline(headings, url) {
  if (!headings.length) return blank("No headings", "This page has no outline. Try its text.");
  const row = ({ level, text, offset }) => {
    const item = el(
      "li",
      el("span.grow", readLink(text, { url, offset })),
      el("span.time", offset.toLocaleString("en")),
    );
    item.style.setProperty("--depth", level - 1);
    return item;
  };
  return el("ol.rows.outline", headings.map(row));
}

function links(found) {
  if (!found.length) return blank("No links", "This page links to nothing.");
  const row = ({ text, url, internal }) =>
    el(
      "li",
      el("div.grow", readLink(text || url, { url }), el("p.hint", webLink(url))),
      badge(internal ? "internal" : "external"),
    );
  return el("ul.rows", found.map(row));
}

function data({ json_ld: records, api_endpoints: endpoints }) {
  if (!records.length && !endpoints.length) return blank("No data", "This page has no JSON-LD, and names no API.");
  return [
    records.length > 0 && el("h3.caption.section", "JSON-LD"),
    records.map((record) => el("pre", { tabIndex: 0 }, JSON.stringify(record, null, 2))),
    endpoints.length > 0 && [
      el("h3.caption.section", "API endpoints"),
      el(
        "ul.rows",
        endpoints.map((url) => el("li", webLink(url))),
      ),
    ],
  ];
}

function pager({ next_offset: offset, next_find_cursor: cursor }, { fresh, ...fields }) {
  const next = cursor ? { find_cursor: cursor } : offset && { offset };
  return next && el("p.examples.pager", readLink("Continue", { ...fields, ...next }));
}
