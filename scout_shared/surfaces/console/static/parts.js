// The pieces that several screens show: badges, passages, claims and sources.

import { el, isWebUrl, webLink } from "./dom.js";
import { words } from "./format.js";
import { hashOf } from "./places.js";

const TONES = {
  good: ["ok", "supported", "grounded", "verified", "healthy", "reachable"],
  warn: ["partial", "throttled", "timeout", "unknown", "quoted", "on trial", "had an error", "false premise"],
  bad: ["blocked", "error", "failed", "contradicted", "not grounded", "paused", "unreachable"],
};
const SHORTEST_MARKED_WORD = 4;

export function badge(label) {
  const tone = Object.keys(TONES).find((name) => TONES[name].includes(label)) ?? "plain";
  return el(`span.badge.${tone}`, label);
}

/** Short facts in a line, with dots between. */
export function facts(...items) {
  return el(
    "span.facts",
    items
      .flat()
      .filter(Boolean)
      .map((item) => el("span", item)),
  );
}

export function blank(title, advice) {
  return el("div.blank", el("h2", title), el("p", advice));
}

export function notices(warnings) {
  return warnings.map(({ code, message }) => el("p.notice", el("strong", words(code)), " ", message));
}

export function readLink(text, fields) {
  return el("a", { href: hashOf("read", fields), dir: "auto" }, text);
}

/** `text` with the longer words of `query` marked, or with the whole of it when it is a `phrase`. */
export function marked(text, query, { phrase = false } = {}) {
  const terms = phrase
    ? [query.trim()]
    : query.split(/[^\p{L}\p{N}]+/u).filter((word) => word.length >= SHORTEST_MARKED_WORD);
  if (!terms.length) return text;
  const choices = terms.map((term) => term.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")).join("|");
  const pattern = new RegExp(phrase ? `(${choices})` : `(?<![\\p{L}\\p{N}])((?:${choices})\\p{L}*)`, "iu");
  return text.split(pattern).map((piece, place) => (place % 2 ? el("mark", piece) : piece));
}

/** A passage's position in its page, with a link that reads from that offset. */
export function position({ url, section, page, offset }) {
  const place = `offset ${offset.toLocaleString("en")}`;
  return [
    section && el("bdi", section),
    page && `page ${page}`,
    isWebUrl(url) ? readLink(place, { url, offset }) : place,
  ];
}

export function passage(found) {
  const origin = webLink(found.url, found.title || found.url || "Your text");
  const host = isWebUrl(found.url) && found.url.split("/")[2];
  const section = found.section === found.title ? null : found.section;
  const url = found.document_id ? null : found.url; // a corpus document's offset is not its web page's
  const node = el(
    "figure.passage",
    { tabIndex: -1 },
    el("span.tag", found.id),
    el("blockquote", { dir: "auto" }, found.text),
    el("figcaption", facts(origin, host, found.document_id, position({ ...found, url, section }))),
  );
  node.dataset.id = found.id;
  return node;
}

export function passageList(passages) {
  return el("div.passages", passages.map(passage));
}

export function claimList(claims) {
  const row = ({ text, verdict, reasons, passage: found }) =>
    el(
      "li.claim",
      el(
        "div",
        badge(verdict),
        el("p.said", { dir: "auto" }, text),
        reasons.map((reason) => el("p.hint", reason)),
      ),
      found ? passage(found) : el("p.hint.none", "No passage speaks to this."),
    );
  return el("ol.claims", claims.map(row));
}

export function sourceList(sources) {
  if (!sources.length) return null;
  const row = ({ url, title, method, error, copy_of: original }) =>
    el(
      "li",
      el("div.grow", webLink(url, title || url), el("p.hint", error ?? (original ? `A copy of ${original}` : url))),
      badge(error ? "failed" : (method ?? "read")),
    );
  return [el("h3.caption.section", "Sources"), el("ul.rows", sources.map(row))];
}
