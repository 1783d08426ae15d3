// Adds files and web pages to a corpus, one at a time, and says what became of each.

import { corpusPath, MOST_TOKENS, send } from "./api.js";
import { announce, el, fill } from "./dom.js";
import { count } from "./format.js";
import { addresses } from "./forms.js";
import { keyEvents } from "./key.js";
import { failure } from "./outcome.js";
import { badge, documentLink, notices } from "./parts.js";

const TEXT_FILE = /\.(md|markdown|mdx|rst|txt|text)$|^[^.]+$/i;
const MAX_FILE_BYTES = 3_000_000;
const MAX_INPUTS = 200;
const MAX_TITLE_CHARS = 1000;
const USE_THE_COMMAND = "Add it with the command “scout corpus add”.";

const form = document.getElementById("add-form");
const report = document.getElementById("add-report");
const button = form.querySelector("button");

let running = null;

/** Calls `changed(corpus)` after each addition that wrote something. */
export function wireAddition(changed) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const { corpus, files, urls } = form.elements;
    const name = corpus.value.trim().toLowerCase();
    const inputs = [...files.files, ...new Set(addresses(urls.value))];
    if (!inputs.length || inputs.length > MAX_INPUTS) {
      const advice = inputs.length ? `Add at most ${MAX_INPUTS} at once.` : "Choose files, or give addresses.";
      return announce(fill(report, el("p.notice", advice)).textContent);
    }
    button.disabled = true;
    running = new AbortController();
    const written = await addAll(name, inputs, running.signal);
    button.disabled = false;
    if (written === inputs.length) files.value = urls.value = "";
    if (written && report.hasChildNodes()) changed(name);
  });
}

/** Offers `corpus` as the one to add to, and drops a report that is about another. */
export function addTo(corpus = "") {
  if (button.disabled || form.elements.corpus.value.trim().toLowerCase() === corpus) return;
  form.elements.corpus.value = corpus;
  fill(report);
}

async function addAll(corpus, inputs, signal) {
  const [head, rows] = [el("div"), el("ul.rows")];
  const stop = el("button.small", { onclick: () => running.abort() }, "Stop");
  const progress = el("span");
  fill(report, fill(head, el("p.summary.waiting", el("span.spinner"), progress, stop)), rows);
  let written = 0;
  let refusal = null;
  for (const [place, input] of inputs.entries()) {
    const label = input.name ?? input;
    fill(progress, `Adding ${place + 1} of ${inputs.length}…`);
    try {
      const { id, result, warnings } = await add(corpus, input, signal);
      rows.append(el("li", el("div.grow", documentLink(label, corpus, id), notices(warnings)), badge(result)));
      written++;
    } catch (error) {
      if (["unauthorized", "forbidden"].includes(error.body?.error.code)) refusal = error.body;
      if (refusal) break;
      const why = signal.aborted ? "Stopped. It may or may not have been added." : error.message;
      rows.append(el("li", el("div.grow", el("bdi", label), el("p.hint", why)), badge("failed")));
      if (signal.aborted) break;
    }
  }
  const tally = `${written} of ${count(inputs.length, "document")} stored in ${corpus}`;
  fill(head, refusal && failure(refusal, () => form.requestSubmit()), el("p.summary", el("strong", tally)));
  announce(head.textContent);
  return written;
}

async function add(corpus, input, signal) {
  const { warnings = [], ...found } = await (input instanceof File ? fromFile(input) : fromPage(input, signal));
  if (!found.text.trim()) throw new Error("It holds no text.");
  const documents = [{ ...found, title: [...found.title].slice(0, MAX_TITLE_CHARS).join(""), source: found.id }];
  const call = { method: "PUT", path: corpusPath(corpus), body: { documents, replaces: [found.id] } };
  const { reply } = await send(call, signal);
  const result = ["added", "replaced", "unchanged"].find((name) => reply[name]);
  return { id: found.id, result, warnings: [...warnings, ...(reply.warnings ?? [])] };
}

/** The API takes text, and only the command can convert a file. */
async function fromFile(file) {
  if (!TEXT_FILE.test(file.name)) throw new Error(`This page adds only text and Markdown files. ${USE_THE_COMMAND}`);
  if (file.size > MAX_FILE_BYTES) throw new Error(`It is over ${MAX_FILE_BYTES / 1e6} MB. ${USE_THE_COMMAND}`);
  const text = await new Promise((resolve, reject) => {
    const reader = new FileReader(); // unlike file.text(), it also reads UTF-16
    Object.assign(reader, { onload: () => resolve(reader.result), onerror: () => reject(reader.error) });
    reader.readAsText(file);
  });
  if (/[\0\ufffd]/.test(text)) throw new Error(`It is not Unicode text. ${USE_THE_COMMAND}`);
  return { id: file.name, text, title: /^\s*# +(.+)/.exec(text)?.[1] ?? file.name.replace(/\.\w+$/, "") };
}

/** The address is not shown to the public reader, since this form has no option for that. */
async function fromPage(url, signal) {
  const body = { url, token_budget: MOST_TOKENS, jina_fallback: false };
  const read = async (more) => (await send({ path: "/read", body: { ...body, ...more } }, signal)).reply;
  const first = await read({ fresh: true });
  const cut = first.warnings.find(({ code }) => code === "truncated");
  if (cut) throw new Error(`It cannot be added whole. ${cut.message}`);
  let text = first.text;
  for (let part = first; part.next_offset; text += part.text) {
    part = await read({ offset: part.next_offset });
    if (part.content_hash !== first.content_hash) throw new Error("The page changed while it was read. Try again.");
  }
  return { id: first.url, url: first.final_url, title: first.title, text, warnings: first.warnings };
}

keyEvents.addEventListener("forgotten", () => {
  running?.abort();
  form.reset();
  fill(report);
});
