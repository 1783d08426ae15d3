// A screen that makes one call: its form, and the outcome of the newest call.

import { fillForm, wire } from "./forms.js";
import { present } from "./outcome.js";
import { go } from "./places.js";

export class Screen {
  fields = {};
  #shown = null; // the fields of the outcome on show, as JSON
  #running = null;

  /** `view` has `call(fields)`, what `present` needs, and perhaps `arrange(form)` to fit the form to its choices. */
  constructor(name, view) {
    Object.assign(this, { name, view, panel: document.getElementById(`${name}-screen`) });
    this.form = this.panel.querySelector("form");
    this.outcome = this.panel.querySelector(".outcome");
    this.blank = [...this.outcome.children];
    wire(this.form, (fields) => {
      this.#shown = null; // submitting always calls again
      go(name, fields);
    });
    this.form.addEventListener("change", () => view.arrange?.(this.form));
    view.arrange?.(this.form);
  }

  /** Whether this screen shows a result, which is kept when the user returns to it. */
  get hasRun() {
    return this.#shown !== null;
  }

  show(fields, run) {
    const wanted = JSON.stringify(fields);
    if (wanted !== JSON.stringify(this.fields)) fillForm(this.form, fields);
    this.fields = fields;
    this.view.arrange?.(this.form);
    if (this.view.isLive || (run && wanted !== this.#shown)) {
      this.#shown = wanted;
      this.#run(fields);
    } else if (!run) {
      this.#shown = null;
      this.#running?.abort();
      this.outcome.replaceChildren(...this.blank);
    }
  }

  #run(fields) {
    this.#running?.abort();
    this.#running = new AbortController();
    present(this.outcome, {
      ...this.view,
      call: this.view.call(fields),
      render: (reply) => this.view.render(reply, fields),
      retry: () => this.#run(fields),
      signal: this.#running.signal,
    });
  }
}
