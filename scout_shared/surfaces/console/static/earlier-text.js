// The text before an offset, which alone tells whether a window starts inside a code block or a table.

import { Failure, MOST_TOKENS, send } from "./api.js";

let known = { hash: null }; // the last page, from its start. Offsets count code points, so it is a list of them

/** Paging from the start costs no call. After a jump, the text that was skipped is read from Scout's cache. */
export async function textBefore(reply, { path, body }, signal) {
  if (known.hash !== reply.content_hash) known = { hash: reply.content_hash, characters: [] };
  const { hash, characters } = known;
  const offset = body.offset ?? 0;
  while (characters.length < offset) {
    const skipped = { ...body, offset: characters.length, token_budget: MOST_TOKENS, fresh: false };
    const { text, content_hash: found } = (await send({ path, body: skipped }, signal)).reply;
    if (found !== hash || !text) throw Failure.of("changed", "The page changed between two reads.");
    learn(characters, text, skipped.offset);
  }
  learn(characters, reply.text, offset);
  return characters.slice(0, offset).join("");
}

function learn(characters, text, offset) {
  for (const character of text) characters[offset++] = character;
}
