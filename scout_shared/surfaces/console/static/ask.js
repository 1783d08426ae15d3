// Ask: a conversation, newest turn first, worded by the server's model or by one in this browser.

import { renderAnswer } from "./answer.js";
import { send } from "./api.js";
import { BrowserModel } from "./browser-model.js";
import { el, fill } from "./dom.js";
import { typed, wire } from "./forms.js";
import { present } from "./outcome.js";

const NO_MODEL = "No model is set. The operator turns ask on with SCOUT_MODEL or SCOUT_BROWSER_MODEL.";

const panel = document.getElementById("ask-screen");
const form = panel.querySelector("form");
const turns = document.getElementById("turns");
const restart = document.getElementById("new-conversation");
const modelName = document.getElementById("model-name");

let models = null; // the server's and the browser's model, once /status has answered
let browserModel = null;
let conversation = null;
let stopTurn = null;

export const ask = { name: "ask", panel, fields: {}, show: () => models ?? learnModels() };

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
  const outcome = el("div.outcome");
  turns.prepend(el("article.turn", el("h2", { dir: "auto" }, fields.question), outcome));
  restart.hidden = false;
  runTurn(outcome, fields, way === "browser");
}

function runTurn(outcome, fields, inBrowser) {
  stopTurn?.();
  const running = new AbortController();
  const { signal } = running;
  const retry = () => runTurn(outcome, fields, inBrowser);
  const stop = () => {
    running.abort();
    stopTurn = null;
    const hadFocus = outcome.contains(document.activeElement);
    const again = el("button.small", { onclick: retry }, "Ask again");
    fill(outcome, el("p.summary", "Stopped.", again));
    if (hadFocus) again.focus();
  };
  const body = { ...typed(fields), ...(conversation && { conversation_id: conversation }) };
  const call = { path: inBrowser ? "/ask/prepare" : "/ask", body };
  const work = async (progress) => {
    try {
      const result = await (inBrowser ? browserModel.answer(call, signal, progress) : send(call, signal));
      signal.throwIfAborted();
      conversation = result.reply.conversation_id;
      return result;
    } catch (error) {
      if (!signal.aborted) conversation = error.body?.conversation_id ?? conversation;
      throw error;
    } finally {
      if (stopTurn === stop) stopTurn = null;
    }
  };
  stopTurn = stop;
  present(outcome, {
    call,
    signal,
    work,
    retry,
    stop,
    render: renderAnswer,
    waiting: "Finding evidence…",
    summary: ({ answer }) => answer,
  });
}

wire(form, submit);
form.addEventListener("change", arrange);
restart.addEventListener("click", () => {
  stopTurn?.();
  conversation = null;
  fill(turns);
  restart.hidden = true;
  form.elements.question.focus();
});
