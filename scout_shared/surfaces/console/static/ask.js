// Ask: a conversation, newest turn first, worded by the server's model or by one in this browser.

import { renderAnswer } from "./answer.js";
import { send } from "./api.js";
import { BrowserModel } from "./browser-model.js";
import { announce, el, fill } from "./dom.js";
import { fillForm, typed, wire } from "./forms.js";
import { keyEvents } from "./key.js";
import { lacksKey, present } from "./outcome.js";

const NO_MODEL = "No model is set. The operator turns ask on with SCOUT_MODEL or SCOUT_BROWSER_MODEL.";
const ENDED = "The earlier conversation had expired, or was another key’s. This question began a new one.";
const MOVED_ON = "The conversation has moved on since this question. Name its subject, then ask it again.";

const panel = document.getElementById("ask-screen");
const form = panel.querySelector("form");
const turns = document.getElementById("turns");
const restart = document.getElementById("new-conversation");
const advice = document.getElementById("ask-advice");
const modelName = document.getElementById("model-name");

let models = null; // the server's and the browser's model, once /status has answered
let browserModel = null;
let conversation = null;
let stopTurn = null;
const asked = []; // the turns on show, oldest first

export const ask = { name: "ask", panel, fields: {}, show: () => models ?? learnModels(), clear };

async function learnModels() {
  try {
    const { answering } = (await send({ path: "/status" })).reply;
    if (answering.browser_model) browserModel ??= new BrowserModel(answering.browser_model);
    models = { server: answering.server_model, browser: answering.browser_model };
  } catch (error) {
    fill(modelName, `Could not learn which models are set. ${error.message}`);
    return;
  }
  if (models.browser && !models.server) form.elements.way.value = "browser";
  for (const choice of form.elements.way) choice.disabled = !models[choice.value];
  arrange();
}

function arrange() {
  const way = form.elements.way.value;
  if (models) fill(modelName, models[way] ?? NO_MODEL);
  document.getElementById("browser-model").hidden = way !== "browser";
}

function submit({ way, ...fields }) {
  if (way === "browser" && !browserModel.isAllowed) return browserModel.askPermission();
  form.elements.question.value = "";
  fill(advice);
  const outcome = el("div.outcome");
  turns.prepend(el("article.turn", el("h2", { dir: "auto" }, fields.question), outcome));
  restart.hidden = false;
  asked.push({ outcome, fields, inBrowser: way === "browser", follows: conversation });
  runTurn(asked.at(-1));
}

/** The server keeps only a conversation's present subject, so an older follow-up cannot be repeated as it stands. */
function askAgain(turn) {
  if (turn === asked.at(-1) || !turn.follows) return runTurn(turn);
  form.elements.question.value = turn.fields.question;
  form.elements.question.focus();
  announce(fill(advice, el("p.notice", MOVED_ON)).textContent);
}

function setAside(turn, why) {
  const hadFocus = turn.outcome.contains(document.activeElement);
  const again = el("button.small", { onclick: () => askAgain(turn) }, "Ask again");
  fill(turn.outcome, el("p.summary", why, again));
  if (hadFocus) again.focus();
}

function callOf({ fields, inBrowser, follows }) {
  const body = { ...typed(fields), ...(follows && { conversation_id: follows }) };
  return { path: inBrowser ? "/ask/prepare" : "/ask", body };
}

async function answer(turn, signal, progress) {
  const call = callOf(turn);
  try {
    return { call, ...(await (turn.inBrowser ? browserModel.answer(call, signal, progress) : send(call, signal))) };
  } catch (error) {
    const hasEnded = error.body?.error.code === "not_found" && error.message.includes("conversation_id");
    if (!hasEnded || !turn.follows) throw error;
    turn.follows = conversation = null;
    turn.outcome.before(el("p.notice", ENDED));
    return answer(turn, signal, progress);
  }
}

function runTurn(turn) {
  stopTurn?.();
  const running = new AbortController();
  const { signal } = running;
  const stop = () => {
    running.abort();
    stopTurn = null;
    setAside(turn, "Stopped.");
  };
  const continueWith = (id) => {
    if (id && !signal.aborted && turn === asked.at(-1)) conversation = id;
  };
  const work = async (progress) => {
    try {
      const result = await answer(turn, signal, progress);
      continueWith(result.reply.conversation_id);
      if (!models) learnModels();
      return result;
    } catch (error) {
      continueWith(error.body?.conversation_id);
      throw error;
    } finally {
      if (stopTurn === stop) stopTurn = null;
    }
  };
  stopTurn = stop;
  present(turn.outcome, {
    call: callOf(turn),
    signal,
    work,
    stop,
    retry: () => askAgain(turn),
    render: (reply) => renderAnswer(reply, turn.fields.corpus),
    waiting: "Finding evidence…",
    summary: (reply) => reply.answer,
  });
}

function endConversation() {
  stopTurn?.();
  conversation = null;
  asked.length = 0;
  fill(turns);
  fill(advice);
  restart.hidden = true;
}

function clear() {
  endConversation();
  fillForm(form, { way: form.elements.way.value });
}

wire(form, submit);
form.addEventListener("change", arrange);
restart.addEventListener("click", () => {
  endConversation();
  form.elements.question.focus();
});
keyEvents.addEventListener("given", () => {
  if (!models) fill(modelName);
  for (const turn of asked) if (lacksKey(turn.outcome)) setAside(turn, "Not asked, since there was no key.");
});
