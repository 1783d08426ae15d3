// The page as it is shown: open shadow trees stand in their hosts, and slots hold what was given to them.
// The copy is made in an inert document, where no script runs and nothing loads.
(maxChars) => {
  const inert = document.implementation.createHTMLDocument("");
  const shownChildren = (node) => {
    const slotted = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    return slotted.length ? slotted : (node.shadowRoot ?? node).childNodes;
  };
  const root = document.documentElement;
  if (!root) return { url: location.href, html: "" };
  const copy = inert.importNode(root, false);
  const pending = [[root, copy]];
  while (pending.length) {
    const [node, twin] = pending.pop();
    for (const child of shownChildren(node)) {
      if (child.localName === "noscript") continue;
      pending.push([child, twin.appendChild(inert.importNode(child, false))]);
    }
  }
  const html = "<!DOCTYPE html>" + copy.outerHTML;
  return { url: location.href, html: html.length > maxChars ? null : html.toWellFormed() };
}
