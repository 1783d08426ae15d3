// A page's or a document's text, with the choice between its Markdown and a rendering of it.

import { el, fill } from "./dom.js";
import { raw, rendered } from "./markdown.js";

const STYLES = { Markdown: raw, Rendered: rendered };

let chosen = "Markdown";
let groups = 0;

/** `context` is what `rendered` takes. `position` stands beside the choice. */
export function pageText(text, context, position) {
  const body = el("div", STYLES[chosen](text, context));
  const name = `style-${groups++}`;
  const choice = (style) => {
    const onchange = () => fill(body, STYLES[(chosen = style)](text, context));
    return el("label", el("input", { type: "radio", name, checked: style === chosen, onchange }), style);
  };
  const choices = el("div.segments", { role: "radiogroup", ariaLabel: "Show as" }, Object.keys(STYLES).map(choice));
  return [el("div.row.above-text", position, choices), body];
}
