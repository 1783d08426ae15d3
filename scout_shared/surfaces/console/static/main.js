// Starts the console: the tabs, and the keys that work everywhere.

import { ask } from "./ask.js";
import { corpora } from "./corpora.js";
import { announce } from "./dom.js";
import { health } from "./health.js";
import { keyEvents } from "./key.js";
import { go, watchPlace } from "./places.js";
import { read } from "./read.js";
import { research } from "./research.js";
import { search } from "./search.js";
import { sites } from "./sites.js";
import { verify } from "./verify.js";

const screens = [search, read, research, verify, ask, sites, corpora, health];
const tabOf = ({ name }) => document.getElementById(`tab-${name}`);

let current;

function arrive({ name, fields, run }) {
  current = screens.find((screen) => screen.name === name) ?? search;
  const hadFocus = document.activeElement.closest("[role=tabpanel]");
  for (const screen of screens) {
    screen.panel.hidden = screen !== current;
    Object.assign(tabOf(screen), { ariaSelected: String(screen === current), tabIndex: screen === current ? 0 : -1 });
  }
  const subject = fields.url ?? fields.query ?? fields.corpus;
  document.title = [subject, tabOf(current).textContent, "Scout"].filter(Boolean).join(" · ");
  current.show(fields, run);
  if (hadFocus && hadFocus !== current.panel)
    (current.panel.querySelector(".result") ?? mainField()).focus({ preventScroll: run });
}

function mainField() {
  return current.panel.querySelector("[data-main]");
}

function open(screen) {
  go(screen.name, screen.fields, { run: Boolean(screen.hasRun) });
}

for (const screen of screens) tabOf(screen).addEventListener("click", () => open(screen));

document.querySelector("[role=tablist]").addEventListener("keydown", (event) => {
  const place = screens.indexOf(current);
  const next = { ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: -1 }[event.key];
  if (next === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  open(screens.at(next % screens.length));
  tabOf(current).focus();
});

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  mainField().focus();
  mainField().select?.();
});

keyEvents.addEventListener("forgotten", () => {
  for (const screen of screens) screen.clear();
  go("search", {}, { run: false }); // some screens would ask for a key at once
  mainField().focus();
  announce("The key is forgotten");
});

watchPlace(arrive);
if (matchMedia("(pointer: fine)").matches) mainField().focus();
