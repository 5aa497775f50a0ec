// Asking the language model for a new domain's examples. They go into the form, to be edited and previewed.

import { call } from "./api.js";
import { linesOf, oneLine } from "./edits.js";
import { button, count, fill, h, note, problem } from "./elements.js";
import { routerDefaults } from "./status.js";

const WRITTEN = 12;

/** `typed` gives the form's fields, and `setLines` replaces its examples. */
export function exampleWriter(typed, setLines) {
  const outcome = h("div", { role: "status" }, note(`It writes up to ${WRITTEN}, from the name, the description and your lines.`));
  const start = button("Ask the language model for examples", write, { class: "small" });

  async function write() {
    if (start.ariaDisabled) return;
    const { name, description, text } = typed();
    if (!name.trim()) return fill(outcome, problem("Type the domain's name first."));
    start.ariaDisabled = "true";
    fill(outcome, note("Writing…"));
    try {
      const job = await call("POST", "domains?dry_run=true", { name, description, examples: linesOf(text), write_examples: WRITTEN });
      // Only the texts are wanted. The preview trains on them as they are after editing.
      call("DELETE", `jobs/${job.id}`, undefined, { quiet: true }).catch(() => {});
      const written = Object.values(job.written_examples).flat().map(oneLine);
      setLines([...new Set([...linesOf(typed().text), ...written])]);
      fill(outcome, note(`It wrote ${count(written.length, "example")}. Read them, and then preview the effect.`));
    } catch (error) {
      fill(outcome, problem(error));
    }
    start.ariaDisabled = null;
  }

  const element = h("div", { class: "field", hidden: !routerDefaults().llm }, h("div", {}, start), outcome);
  // After a reload, the form is drawn before the service has said whether it has a language model.
  document.addEventListener("servicechecked", () => { element.hidden = !routerDefaults().llm; }, { once: true });
  return element;
}
