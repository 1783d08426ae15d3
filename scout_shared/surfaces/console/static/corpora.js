// Corpora: the list of them, the documents of one, and one document.

import { corpusPath, Failure, send } from "./api.js";
import { addTo, wireAddition } from "./corpus-add.js";
import { el, fill, isWebUrl, webLink } from "./dom.js";
import { count, moment, range } from "./format.js";
import { pageText } from "./page-text.js";
import { badge, blank, documentLink, facts, notices, placeLink } from "./parts.js";
import { go } from "./places.js";
import { Screen } from "./screen.js";

const LISTED_DOCUMENTS = 50;
const MOST_DOCUMENTS = 100000;
const SHOWN_CHARS = 20000;

const all = {
  isLive: true,
  waiting: "Listing the corpora…",
  call: () => ({ path: "/corpus" }),
  summary: (reply) => count(reply.corpora.length, "corpus", "corpora"),
  render: ({ corpora: found, warnings = [] }) => [
    notices(warnings),
    found.length
      ? [el("h2.caption", "Corpora"), el("ul.rows", found.map(corpusRow))]
      : blank("No corpora yet", "A corpus holds your own documents, for Search, Research and Ask. Add some above."),
  ],
};

const one = {
  isLive: true,
  waiting: "Listing its documents…",
  call: ({ corpus, cursor }) => ({ path: corpusPath(corpus, { limit: LISTED_DOCUMENTS, cursor }) }),
  summary: ({ name, document_count: total }) => `${name}: ${count(total, "document")}`,
  render: (reply, { start }) => [corpusHeading(reply), documentList(reply), corpusPager(reply, Number(start) || 0)],
};

const opened = {
  isLive: true,
  waiting: "Opening the document…",
  call: ({ corpus }) => ({ path: corpusPath(corpus, { limit: LISTED_DOCUMENTS, follow: true }) }),
  work: findDocument,
  summary: () => "The document is open",
  render: ({ name }, { offset }, { found }) => [documentHeading(name, found), documentText(found, Number(offset) || 0)],
};

// The ids go in the query, since a proxy that dropped the body of a DELETE would have the whole corpus removed.
const removal = {
  waiting: "Removing…",
  call: ({ corpus, id }) => ({ method: "DELETE", path: corpusPath(corpus, { ids: id && JSON.stringify([id]) }) }),
  summary: ({ removed }) => `Removed ${count(removed, "document")}`,
  render: ({ name, removed, document_count: left }, { id }) => [
    blank(id ? `Removed ${id}` : `Removed ${name}`, `${count(removed, "document")} removed, ${left} left.`),
    el("p.examples", left > 0 && placeLink(`Back to ${name}`, "corpora", { corpus: name }), everyCorpus()),
  ],
};

export const corpora = new Screen("corpora", {
  viewOf: ({ corpus, document: id }) => (corpus ? (id ? opened : one) : all),
  arrive: ({ corpus }) => addTo(corpus),
});

wireAddition((corpus) => corpora.panel.hidden || go("corpora", { corpus }));

function everyCorpus() {
  return placeLink("All corpora", "corpora", {});
}

function size({ document_count: documents, total_chars: characters, updated_at: updated }) {
  return facts(count(documents, "document"), count(characters, "character"), `changed ${moment(updated)}`);
}

function corpusRow(summary) {
  return el("li", el("div", placeLink(summary.name, "corpora", { corpus: summary.name }), el("p", size(summary))));
}

function removeButton(text, corpus, id) {
  const question = id ? `Remove “${id}” from ${corpus}?` : `Remove ${corpus} and all its documents?`;
  const onclick = () => confirm(`${question} This cannot be undone.`) && corpora.run(removal, { corpus, id });
  return el("button.small.danger", { onclick, ariaLabel: id ? `Remove ${id}` : null }, text);
}

function corpusHeading(reply) {
  const corpus = reply.name;
  const search = el("button.small", { onclick: () => go("search", { corpus }, { run: false }) }, "Search it");
  return el(
    "header.page",
    el("p.address", everyCorpus()),
    el("div.row", el("h2.grow", corpus), search, removeButton("Remove the corpus", corpus)),
    el("p.summary", size(reply)),
  );
}

function documentList({ name, documents, damaged }) {
  const row = (id, title, ...about) =>
    el("li", el("div.grow", title, el("p.hint", about)), removeButton("Remove", name, id));
  const whole = ({ id, title, type, pinned, text }) => {
    const about = facts(title && el("bdi", id), type, pinned && "pinned", count([...text].length, "character"));
    return row(id, documentLink(title || id, name, id), about);
  };
  const lost = (id) => row(id, el("bdi", id), badge("damaged"), " Its text is lost. Add it again, or remove it.");
  return el("ul.rows", damaged.map(lost), documents.map(whole));
}

function corpusPager({ name: corpus, documents, damaged, document_count: total, next_cursor: cursor }, start) {
  if (!start && !cursor) return null;
  const listed = documents.length + damaged.length;
  return el(
    "nav.examples.pager",
    { ariaLabel: "Parts of this corpus" },
    start > 0 && placeLink("Start", "corpora", { corpus }),
    el("span.end", range("Documents", start, listed, total)),
    cursor && placeLink("Continue", "corpora", { corpus, cursor, start: start + listed }),
  );
}

/** The API gives a corpus only page by page, so this reads on until the document comes. */
async function findDocument({ call, fields: { corpus, document: id }, signal, progress }) {
  for (let seen = 0; ; ) {
    const result = await send(call, signal);
    const { documents, damaged, next_cursor: cursor, document_count: total } = result.reply;
    const found = documents.find((each) => each.id === id);
    if (found) return { ...result, call, found };
    if (damaged.includes(id)) throw Failure.of("damaged", `The text of “${id}” is lost. Add it again.`, false);
    if (!cursor) throw Failure.of("not_found", `The corpus ${corpus} has no document “${id}”.`, false);
    seen += documents.length;
    progress(`Looked through ${seen.toLocaleString("en")} of ${count(total, "document")}…`);
    call = { path: corpusPath(corpus, { limit: MOST_DOCUMENTS, follow: true, cursor }) };
  }
}

function documentHeading(corpus, { id, title, url, type, pinned }) {
  return el(
    "header.page",
    el("p.address", everyCorpus(), " / ", placeLink(corpus, "corpora", { corpus })),
    el("div.row", el("h2.grow", { dir: "auto" }, title || id), removeButton("Remove", corpus, id)),
    el("p.summary", facts(id !== url && el("bdi", id), url && webLink(url), type, pinned && "pinned")),
  );
}

function documentText({ text, url }, offset) {
  const characters = [...text];
  const holder = el("div");
  const show = (start, length) => {
    const shown = characters.slice(start, start + length);
    const context = { before: characters.slice(0, start).join(""), base: isWebUrl(url) ? url : undefined };
    const position = el("p.position", range("Characters", start, shown.length, characters.length));
    const button = (label, ...part) => el("button", { onclick: () => show(...part) }, label);
    return fill(
      holder,
      start > 0 && el("p.examples", button("Show from the start", 0, SHOWN_CHARS)),
      pageText(shown.join(""), context, position),
      start + length < characters.length && el("p.examples", button("Show more", start, 2 * length)),
    );
  };
  return show(offset > 0 && offset < characters.length ? offset : 0, SHOWN_CHARS);
}
