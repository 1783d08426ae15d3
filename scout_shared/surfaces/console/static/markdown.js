// Turns the Markdown that Scout writes into elements. HTML in it stays text, and no image is loaded.

import { el, isWebUrl } from "./dom.js";
import { readLink } from "./parts.js";

const MAX_DEPTH = 20; // of lists, quotes and emphasis; anything deeper is shown as written
const FENCE = /^[ \t>]*(?:(?:[-*+]|\d{1,9}[.)]) +)?(`{3,}(?=[^`]*$)|~{3,})(.*)/;
const HEADING = /^(#{1,6}) +(.*)/;
const RULE = /^(?:-{3,}|\*{3,}|_{3,}|\* \* \*)\s*$/;
const ITEM = /^ {0,3}(?:[-*+]|(\d{1,9})[.)])(?: |$)/;
const QUOTE = /^ {0,3}> ?/;
const TABLE_RULE = /^\|(?: *:?-+:? *\|)+\s*$/;
// Every repeat is bounded, so that a line of unclosed marks takes linear time.
const INLINE = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /(?<!`)(?<ticks>`{1,5})(?!`)(?<code>.{1,1000}?)(?<!`)\k<ticks>(?!`)/,
    /(?<formula>\$\$[^$]{1,4000}\$\$|\$(?!\s)[^$\n`\]]{1,400}(?<!\s)\$(?!\w))/,
    /(?<image>!?)\[(?<label>(?:[^[\]\\]|\\.|\[[^[\]]{0,300}\]){0,1000})\]/.source +
      /\((?<target>(?:[^()\\\n]|\\.|\([^()\n]{0,300}\)){0,2000})\)/.source,
    /(?<mark>\*{1,3}|~~|(?<![\p{L}\p{N}])_{1,3})(?=[^\s*_])(?<stressed>.{1,500}?)(?<![\s\\])\k<mark>/u.source +
      /(?!(?<=_)[\p{L}\p{N}])/u.source,
  ]
    .map((pattern) => pattern.source ?? pattern)
    .join("|"),
  "gu",
);

/** `before` is the text that precedes `text`, which may start inside a code block or a table. */
export function rendered(text, { before = "", base }) {
  const earlier = wholeLines(before);
  const fence = earlier.reduce(fenceAfter, "");
  const lead = fence ? [fence] : tableHead(earlier, text);
  return el("div.markdown.rendered", blocks([...lead, ...text.split(/\r?\n/)], { base, depth: 0 }));
}

/** The Markdown exactly as an agent gets it. Headings, code and tables are only set in another type. */
export function raw(text, { before = "" }) {
  let fence = wholeLines(before).reduce(fenceAfter, "");
  const line = (content) => {
    const wasInCode = fence;
    fence = fenceAfter(fence, content);
    if (wasInCode || fence || content.startsWith("|")) return el("code", content);
    return HEADING.test(content) ? el("strong", content) : content;
  };
  return el("div.markdown", text.split(/(?<=\n)/).map(line));
}

function wholeLines(text) {
  return text.split(/\r?\n/).slice(0, -1);
}

/** The fence that is open after `line`, or "". */
function fenceAfter(open, line) {
  const [, fence = "", rest] = FENCE.exec(line) ?? [];
  if (!open) return fence;
  return fence.startsWith(open) && !rest.trim() ? "" : open;
}

function tableHead(earlier, text) {
  const rows = earlier.slice(earlier.findLastIndex((line) => !line.startsWith("|")) + 1);
  return text.startsWith("|") ? rows.slice(0, 2) : [];
}

function blocks(lines, { base, depth }) {
  if (depth > MAX_DEPTH) return el("p", lines.join("\n"));
  const inner = { base, depth: depth + 1 };
  let at = 0;
  const take = (belongs) => {
    const start = at++;
    while (at < lines.length && belongs(lines[at])) at++;
    return lines.slice(start, at);
  };

  const list = () => {
    const [, start] = ITEM.exec(lines[at]);
    const isSibling = (found) => found && !found[1] === !start && !RULE.test(found.input);
    const items = [];
    for (let found; isSibling((found = ITEM.exec(lines[at] ?? ""))); ) {
      const width = found[0].length;
      const [first, ...rest] = take((line) => !line.trim() || line.startsWith("  "));
      items.push(el("li", blocks([first.slice(width), ...rest.map((line) => unindented(line, width))], inner)));
    }
    return start ? el("ol", { start }, items) : el("ul", items);
  };

  const code = () => {
    const [fence, indent] = [fenceAfter("", lines[at]), lines[at].search(/\S/)];
    const body = take((line) => fenceAfter(fence, line)).slice(1);
    at++;
    return el("pre", { tabIndex: 0 }, body.map((line) => unindented(line, indent)).join("\n"));
  };

  const block = (line) => {
    if (RULE.test(line)) {
      at++;
      return el("hr");
    }
    if (QUOTE.test(line)) {
      const quoted = take((each) => QUOTE.test(each)).map((each) => each.replace(QUOTE, ""));
      return el("blockquote", blocks(quoted, inner));
    }
    if (ITEM.test(line)) return list();
    if (FENCE.test(line)) return code();
    if (HEADING.test(line)) {
      const [, marks, title] = HEADING.exec(lines[at++]);
      return el(`h${Math.min(6, marks.length + 2)}`, { dir: "auto" }, inline(title, inner));
    }
    if (line.startsWith("|") && TABLE_RULE.test(lines[at + 1] ?? "")) {
      const rows = take((each) => each.startsWith("|"));
      return table(rows, inner);
    }
    const isProse = (each) => each.trim() && ![FENCE, HEADING, ITEM, QUOTE, /^\|/].some((start) => start.test(each));
    return el("p", { dir: "auto" }, inline(take(isProse).join("\n"), inner));
  };

  const found = [];
  while (at < lines.length) {
    if (lines[at].trim()) found.push(block(lines[at]));
    else at++;
  }
  return found;
}

function unindented(line, width) {
  return line.slice(0, width).trimStart() + line.slice(width);
}

function table([head, , ...body], context) {
  const row = (line, tag) => {
    const cells = line.replace(/^\||(?<!\\)\|\s*$/g, "").split(/(?<!\\)\|/);
    const cell = (text) => el(tag, inline(text.trim().replaceAll("\\|", "|").replace(/(?<!\\)<br>/g, "\n"), context));
    return el("tr", cells.map(cell));
  };
  const rows = body.map((line) => row(line, "td"));
  return el("div.scrolls", { tabIndex: 0 }, el("table", el("thead", row(head, "th")), el("tbody", rows)));
}

function inline(text, context) {
  if (context.depth > MAX_DEPTH) return text;
  const pieces = [];
  let end = 0;
  for (const found of text.matchAll(INLINE)) {
    pieces.push(text.slice(end, found.index), span(found.groups, { ...context, depth: context.depth + 1 }));
    end = found.index + found[0].length;
  }
  return [pieces, text.slice(end)];
}

function span({ escaped, formula, code, image, label, target, mark, stressed }, context) {
  if (escaped || formula) return escaped ?? formula;
  if (code) return el("code", code);
  if (mark) {
    const content = inline(stressed, context);
    if (mark === "~~") return el("s", content);
    return mark.length === 1 ? el("em", content) : el("strong", mark.length === 3 ? el("em", content) : content);
  }
  const content = inline(label, { ...context, inLink: true });
  if (image) return el("span.hint", "[Image", label && [": ", content], "]");
  const url = !context.inLink && webAddress(target, context.base);
  return url ? Object.assign(readLink(content, { url }), { title: url }) : content;
}

function webAddress(target, base) {
  const address = target.replace(/ ["'].*/, "").replace(/^<|>$|\\(?=[()])/g, "");
  const url = URL.canParse(address, base) && new URL(address, base).href;
  return isWebUrl(url || "") && url;
}
