// Following a job, and the dialogs in which a change is previewed, confirmed and applied.

import { call } from "./api.js";
import { accuracyBar, button, count, fill, h, note, openDialog, paged, percent, problem, table } from "./elements.js";

/** Shows a job's progress in `place` until it ends, and returns the ended job. */
export async function follow(job, place, label) {
  const progress = h("progress", { "aria-label": label });
  const status = note();
  fill(place, status, progress);
  for (let pause = 50; ["queued", "running"].includes(job.status); pause = Math.min(pause * 1.5, 1000)) {
    status.textContent = `${label}: ${job.status}`;
    if (job.progress) progress.value = job.progress;
    await new Promise((resolve) => setTimeout(resolve, pause));
    job = await call("GET", `jobs/${job.id}`);
  }
  return job;
}

export function requireSuccess(job) {
  if (job.status !== "succeeded") throw new Error(job.error.message);
  document.dispatchEvent(new Event("modelchange"));
  return job;
}

/** Shows a dry run's report, then applies the change if asked. Resolves to whether it was applied. */
export function previewChange(title, method, path, body) {
  const dialog = changeDialog(title);
  dialog.attempt(async () => {
    const label = "Trying it on a copy of the model";
    const trial = await follow(await call(method, path, { ...body, dry_run: true }), dialog.content, label);
    const held = trial.status === "rejected";
    if (!held && trial.status !== "succeeded") throw new Error(trial.error.message);
    fill(dialog.content,
      held ? problem(trial.error) : note("This was a dry run. Nothing has changed yet."),
      report(trial.report));
    dialog.offer(held ? "Apply anyway" : "Apply", held, () => call(method, path, { ...body, force: held }));
  });
  return dialog.applied;
}

/** Resolves to whether the change was confirmed and applied. */
export function confirmChange(title, consequence, label, method, path) {
  const dialog = changeDialog(title);
  fill(dialog.content, h("p", {}, consequence));
  dialog.offer(label, true, () => call(method, path));
  return dialog.applied;
}

function changeDialog(title) {
  const content = h("div", { class: "stack", "aria-live": "polite" }, note("Sending…"));
  const close = button("Cancel", () => dialog.close());
  const actions = h("div", { class: "row end" }, close);
  const dialog = openDialog(title, content, actions);
  let succeeded = false;

  const attempt = (step) => step().catch((error) => fill(content, problem(error)));

  async function apply(submit) {
    fill(actions, fill(close, "Close"));
    close.focus();
    const job = requireSuccess(await follow(await submit(), content, "Applying"));
    succeeded = true;
    fill(content, h("p", { class: "done" }, `Done. Version ${job.model_version} is live.`));
  }

  function offer(label, risky, submit) {
    const go = button(label, () => attempt(() => apply(submit)), { class: risky ? "danger" : "primary" });
    actions.append(go);
    if (!risky) go.focus();
  }

  const applied = new Promise((resolve) => dialog.addEventListener("close", () => resolve(succeeded)));
  return { content, attempt, offer, applied };
}

function report({ domains, regressions, warnings }) {
  return [
    h("h3", {}, "Effect on other domains"),
    regressions.length ? paged(regressions, (some) => some.map(regression)) : h("p", {}, "None is reported to get worse."),
    warningList(warnings),
    domains.length > 0 && paged(domains, (some) => table(
      ["Domain", "Held-out accuracy", "Measured on"],
      some.map((domain) => [domain.name, accuracyBar(domain.accuracy), count(domain.accuracy_samples, "example")]))),
  ];
}

export const warningList = (warnings) =>
  warnings.length > 0 && [
    h("h3", {}, "Warnings"),
    paged(warnings, (some) => h("ul", {}, some.map((warning) => h("li", {}, warning)))),
  ];

const regression = ({ domain, before, after, examples }) =>
  h("div", { class: "regression" },
    h("p", {}, h("strong", {}, domain), ` goes from ${percent(before)} to ${percent(after)}, and would lose:`),
    h("ul", {}, examples.map((utterance) => h("li", { dir: "auto" }, utterance))));
