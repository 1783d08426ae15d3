// Moves fields between a form and a request.

import { el } from "./dom.js";

const NUMBERS = ["max_results", "max_pages", "token_budget", "offset"];
const SWITCHES = ["fresh", "jina_fallback"];

/** Adds the search filters where the form has a slot for them, and calls `submit(fields)` in place of posting. */
export function wire(form, submit) {
  form.querySelector("[data-filters]")?.replaceWith(document.getElementById("filters").content.cloneNode(true));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(fieldsOf(form));
  });
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.requestSubmit();
  });
  // A browser cannot show a validation error inside a closed <details>.
  form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
  form.addEventListener("input", () => countOptions(form));
}

export function fieldsOf(form) {
  return Object.fromEntries([...new FormData(form)].filter(([, value]) => value.trim()));
}

export function fillForm(form, fields) {
  form.reset();
  for (const control of form.querySelectorAll("[name]")) {
    if (!(control.name in fields)) continue;
    if (["radio", "checkbox"].includes(control.type)) control.checked = control.value === fields[control.name];
    else control.value = fields[control.name];
  }
  countOptions(form);
}

/** Scout would accept strings, but the copied curl should show the real types. */
export function typed(fields) {
  const convert = (name, value) => {
    if (NUMBERS.includes(name)) return Number(value);
    return SWITCHES.includes(name) ? value === "true" : value;
  };
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, convert(name, value)]));
}

function countOptions(form) {
  const fields = fieldsOf(form);
  const set = [...form.querySelectorAll(".options [name]")].filter(({ name }) => name in fields).length;
  form.querySelector(".options summary")?.replaceChildren("Options", set ? el("span.badge", `${set} set`) : "");
}
