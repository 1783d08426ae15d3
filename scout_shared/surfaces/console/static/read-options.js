// Keeps Read's options in force from one page to the next, and its headers with the site that they were typed for.

import { countOptions, fieldsOf } from "./forms.js";
import { keyEvents } from "./key.js";
import { hashOf, parse } from "./places.js";

const FOR_EVERY_PAGE = ["render", "jina_fallback", "token_budget", "fresh"];
const FOR_THE_TEXT = ["content", "selector", "exclude_selector", "link_urls"]; // these change what an offset means

const form = document.querySelector("#read-screen form");
const headersBox = document.getElementById("headers"); // it has no name, so it is never in an address or the history

let held = {}; // the headers last submitted, and their origin
let hasNewHeaders = false;

/** The fields that read the same text at another offset. */
export function sameText(fields) {
  return picked(fields, ["url", ...FOR_THE_TEXT]);
}

/** Headers that were left in the box while the address changed to another site are not sent there. */
export function holdHeaders(url) {
  if (hasNewHeaders) held = { text: headersBox.value.trim(), origin: originOf(url) };
  hasNewHeaders = false;
}

export function headersFor(url) {
  return originOf(url) === held.origin ? held.text : "";
}

export function showHeaders({ url }) {
  if (!hasNewHeaders) headersBox.value = headersFor(url);
  countOptions(form);
}

function originOf(url = "") {
  const whole = /^\s*https?:/i.test(url) ? url : `https://${url.trim()}`;
  return URL.canParse(whole) ? new URL(whole).origin : url;
}

function picked(fields, names) {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => names.includes(name)));
}

/** Done as a link is used, since the options may have changed after it was drawn. */
function addOptions({ target }) {
  const link = target.closest("a[href^='#read?']");
  if (!link) return;
  const fields = parse((link.dataset.place ??= link.hash)).fields;
  const isInPage = ["offset", "find_cursor"].some((name) => name in fields) || link.closest(".pager");
  const names = isInPage ? FOR_EVERY_PAGE : [...FOR_EVERY_PAGE, ...FOR_THE_TEXT];
  const options = picked(fieldsOf(form), names);
  link.href = hashOf("read", { ...fields, ...options, ...(isInPage && { fresh: "" }) });
}

// A middle click or a menu's "open in a new tab" fires only the first of these.
for (const type of ["pointerdown", "click"]) document.addEventListener(type, addOptions, true);

form.addEventListener("input", ({ target }) => {
  if (!["url", "view", "query", ...FOR_THE_TEXT].includes(target.name)) return;
  form.elements.offset.value = form.elements.find_cursor.value = "";
});

headersBox.addEventListener("input", () => (hasNewHeaders = true));
form.addEventListener("reset", () => (hasNewHeaders = false));
keyEvents.addEventListener("forgotten", () => (held = {}));
