// Erasing messages: from the traffic log, and then from the examples that were learnt from them.

import { call } from "./api.js";
import { previewChange } from "./change.js";
import { changeDialog } from "./dialog.js";
import { breakable, count, field, fill, h, heading, note, paged, table } from "./elements.js";
import { holdingPath } from "./lookup.js";
import { warningList } from "./report.js";

const TITLE = "Erase messages";
const MESSAGES_LISTED = 1000;

export function erasePage() {
  const input = h("input", { required: true, maxlength: 1000, pattern: ".*\\S.*", autocomplete: "off", dir: "auto", "data-focus": true });

  function submit(event) {
    event.preventDefault();
    previewErasure(input.value.trim(), () => { input.value = ""; });
  }

  return h("div", { class: "stack narrow" },
    heading(TITLE),
    h("form", { class: "card stack", onsubmit: submit },
      note("For when somebody asks to be forgotten. The preview lists the logged messages and the examples that hold a text."),
      field("Text that they hold", input, "Such as a name. Its case does not matter."),
      h("div", { class: "row end" }, h("button", { class: "primary" }, "Preview the effect"))));
}

function previewErasure(text, erased) {
  const dialog = changeDialog(TITLE);
  const path = holdingPath(text);
  // Older versions and unfinished jobs may hold it too. Only the sentences say so.
  const learntStep = ({ remains }) => (remains.some((each) => each.includes("learnt=true")) ? [{ label: "Also the learnt examples…", action: previewLearnt }] : []);

  async function preview() {
    try {
      const found = await call("DELETE", `${path}&dry_run=true`);
      const { items } = await call("GET", `${path}&limit=${MESSAGES_LISTED}`);
      const list = (some) => h("ul", { class: "muted" }, some.map(({ utterance }) => h("li", { dir: "auto" }, utterance)));
      fill(dialog.content,
        note("This was a dry run. Nothing has changed yet."),
        h("p", {}, found.erased > 0 ? `It erases ${count(found.erased, "logged message")}. That cannot be undone.` : "No logged message holds this text."),
        items.length > 0 && paged(items, list, {}, 5),
        found.erased > items.length && note(`These are the newest ${items.length.toLocaleString("en")}.`),
        remainsView(found));
      dialog.offer(...(found.erased > 0 ? [{ label: "Erase", risky: true, action: erase }] : learntStep(found)));
    } catch (error) {
      dialog.stopped(error, preview);
    }
  }

  async function erase() {
    const change = { like: { erasing: text }, mark: { erased: text }, done: "No logged message holds that text now." };
    const job = await dialog.apply(change, async () => ({ ...(await call("DELETE", path)), status: "succeeded" }));
    if (job.status !== "succeeded") return dialog.offerAgain(preview, job.error);
    erased();
    fill(dialog.content, h("p", { class: "done" }, `Done. ${change.done}`), remainsView(job));
    dialog.offer(...learntStep(job));
  }

  function previewLearnt() {
    const summary = ({ remains }) => [
      h("p", { class: "caution" }, "It removes the learnt examples, trains the model again, and drops the versions that held them. That cannot be undone."),
      remainsView({ remains, examples: [] }),
    ];
    // An erasure's report is stored, so it quotes nothing. The reply beside it does.
    const changes = ({ report, examples }) => report.changes.map((row) =>
      ({ ...row, removed: examples.filter(({ domain, learnt }) => learnt && domain === row.name).map(({ utterance }) => utterance) }));
    const write = { method: "DELETE", path: `${path}&learnt=true`, erases: true, summary, changes, mark: { erased: text }, applied: erased };
    previewChange(TITLE, () => write, { label: "Erase for good", risky: true, dialog });
  }

  preview();
}

function remainsView({ examples, remains }) {
  const row = ({ utterance, domain, learnt }) => [h("span", { dir: "auto" }, utterance), h("bdi", {}, breakable(domain)), learnt ? "Learnt" : "Your own"];
  return remains.length + examples.length > 0 && [
    h("h3", {}, "What remains"),
    warningList(remains),
    examples.length > 0 && paged(examples, (some) => table(["Example", "Domain", "Source"], some.map(row), "prose"), {}, 10),
  ];
}
