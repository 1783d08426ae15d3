// A place is a screen and its fields. Each is a history entry, so Back, Forward and reload work.

import { withQuery } from "./format.js";

const PRIVATE_SCREENS = ["verify"]; // pasted text stays out of the address bar

let arrive;

/** Calls `listener({name, fields, run})` now and at each navigation. */
export function watchPlace(listener) {
  arrive = listener;
  // Only an entry made here has state. A link from elsewhere fills in the form, and cannot make Scout fetch anything.
  const restore = () => arrive(history.state ?? { ...parse(location.hash), run: false });
  const isOwnNewTab = !history.state && document.referrer === `${location.origin}/` && location.hash.includes("?");
  if (isOwnNewTab) history.replaceState({ ...parse(location.hash), run: true }, "");
  addEventListener("popstate", restore);
  document.addEventListener("click", follow);
  restore();
}

export function go(name, fields = {}, { run = true } = {}) {
  const place = { name, fields, run };
  const isHere = JSON.stringify(place) === JSON.stringify(history.state);
  history[isHere ? "replaceState" : "pushState"](place, "", hashOf(name, PRIVATE_SCREENS.includes(name) ? {} : fields));
  arrive(place);
}

export function hashOf(name, fields) {
  return withQuery(`#${name}`, fields);
}

export function parse(hash) {
  const [name, ...query] = hash.slice(1).split("?");
  return { name, fields: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

function follow(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const { name, fields } = parse(link.hash);
  go(name, fields);
  scrollTo(0, 0);
}
