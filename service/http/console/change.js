// The dialogs in which a change is previewed, confirmed and applied.

import { call } from "./api.js";
import { button, fill, h, note, openDialog, problem } from "./elements.js";
import { follow } from "./jobs.js";
import { failureView, reportView, warningList } from "./report.js";
import { checkService, notify } from "./status.js";

const HELD = "Other domains would lose examples to this change. Make the examples more distinct, "
  + "or choose Apply anyway if each user's enabled domains tell them apart.";

/**
 * Shows a dry run's report, then applies the change if asked. `summary` draws what changes, given
 * that report. `applied` is called once the change is live, and `next` is the page to go to then.
 */
export function previewChange(title, method, path, body, { summary, ...after } = {}) {
  const dialog = changeDialog(title, { ...after, previewed: true });
  dialog.attempt(async () => {
    const job = await call(method, path, { ...body, dry_run: true });
    const trial = await follow(job, dialog.content, "Trying it on a copy of the model", dialog.closed);
    const held = trial.status === "rejected";
    if (!held && trial.status !== "succeeded") return fill(dialog.content, await failureView(trial));
    fill(dialog.content,
      held ? problem(HELD) : note("This was a dry run. Nothing has changed yet."),
      await reportView(trial.report, summary?.(trial.report)));
    dialog.offer(held ? "Apply anyway" : "Apply", held, () => call(method, path, { ...body, force: held }));
  });
}

/** For a change that has no dry run. `submit` sends it, and resolves to its job. */
export function confirmChange(title, consequence, label, submit, after = {}) {
  const dialog = changeDialog(title, after);
  fill(dialog.content, consequence);
  dialog.offer(label, true, submit);
  return dialog.element;
}

/** For a change that needs no confirmation. `ended` is called whether or not it succeeds. */
export function applyChange(title, submit, after) {
  changeDialog(title, after).start(submit);
}

/** If the dialog is closed while its change is being applied, its content goes on as a notice. */
function changeDialog(title, { applied, ended, next, previewed }) {
  const content = h("div", { class: "stack", "aria-live": "polite" }, note("Sending…"));
  const close = button("Cancel", () => element.close(), { autofocus: true });
  const actions = h("div", { class: "row end" }, close);
  const element = openDialog(title, content, actions);
  const closing = new AbortController();
  const openedOn = location.hash;
  let stage = "asking";

  const attempt = (step) => step().catch((error) => fill(content, problem(error)));

  async function apply(submit) {
    fill(content, note("Sending…"));
    const job = await follow(await submit(), content, "Applying");
    if (job.status !== "succeeded") return fill(content, await failureView(job));
    applied?.(job);
    await checkService();
    stage = "done";
    const link = !element.open && next && [" ", h("a", { href: next }, "Show it")];
    fill(content, h("p", { class: "done" }, `Done. Version ${job.model_version} is live.`, link), !previewed && warningList(job.report?.warnings ?? []));
  }

  async function start(submit) {
    stage = "applying";
    fill(actions, fill(close, "Close"));
    close.focus();
    await attempt(() => apply(submit));
    if (stage !== "done") stage = "failed";
    ended?.();
  }

  function offer(label, risky, submit) {
    const go = button(label, () => start(submit), { class: risky ? "danger" : "primary" });
    actions.append(go);
    if (!risky) go.focus({ preventScroll: true });
  }

  element.addEventListener("close", () => {
    closing.abort();
    if (stage === "applying") notify(title, content);
    if (stage === "done" && next && location.hash === openedOn) location.hash = next;
  });
  return { element, content, attempt, offer, start, closed: closing.signal };
}
