// A screen that makes one call at a time: its form, and the outcome of the newest call.

import { fillForm, wire } from "./forms.js";
import { currentKey } from "./key.js";
import { lacksKey, present } from "./outcome.js";
import { go } from "./places.js";

export class Screen {
  fields = {};
  #shown = null; // the fields of the outcome on show, as JSON
  #running = null;

  /**
   * A view has `call(fields)` and what `present` needs. It `isLive` if its call only looks at what Scout holds, and so
   * may run at every arrival. `setup` is a view, or has `viewOf(fields)` to pick one. It may also have `arrange(form)`
   * to fit the form to its choices, `arrive(fields)`, and `submit(fields)` in place of going to those fields.
   */
  constructor(name, setup) {
    Object.assign(this, { name, setup, panel: document.getElementById(`${name}-screen`) });
    this.form = this.panel.querySelector("form");
    this.outcome = this.panel.querySelector(".outcome");
    this.blank = [...this.outcome.children];
    wire(this.form, (fields) => {
      this.#shown = null; // submitting always calls again
      if (setup.submit) setup.submit(fields);
      else go(name, fields);
    });
    this.form.addEventListener("change", () => setup.arrange?.(this.form));
    setup.arrange?.(this.form);
  }

  /** Whether this screen shows a result, which is kept when the user returns to it. */
  get hasRun() {
    return this.#shown !== null;
  }

  show(fields, run) {
    const wanted = JSON.stringify(fields);
    if (wanted !== JSON.stringify(this.fields)) fillForm(this.form, fields);
    this.fields = fields;
    this.setup.arrange?.(this.form);
    this.setup.arrive?.(fields);
    const view = this.setup.viewOf?.(fields) ?? this.setup;
    const isOutdated = wanted !== this.#shown || (currentKey() && lacksKey(this.outcome));
    if (view.isLive || (run && isOutdated)) {
      this.#shown = wanted;
      this.run(view, fields);
    } else if (!run) {
      this.#empty();
    }
  }

  /** A call that changes something is run directly. It is not a place, so Back and reload never repeat it. */
  run(view, fields) {
    this.#running?.abort();
    this.#running = new AbortController();
    const { signal } = this.#running;
    const call = view.call(fields);
    present(this.outcome, {
      ...view,
      call,
      signal,
      work: view.work && ((progress) => view.work({ call, fields, signal, progress })),
      render: (reply, result) => view.render(reply, fields, { ...result, signal }),
      retry: () => this.run(view, fields),
    });
  }

  clear() {
    this.fields = {};
    fillForm(this.form, {});
    this.#empty();
  }

  #empty() {
    this.#shown = null;
    this.#running?.abort();
    this.outcome.replaceChildren(...this.blank);
  }
}
