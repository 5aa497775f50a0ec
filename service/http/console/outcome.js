// How a change ended: in its dialog, or as a notice after a reload.

import { fill, h, note, problem } from "./elements.js";
import { pendingChanges, resume } from "./pending.js";
import { failureView, warningList } from "./report.js";
import { notify } from "./status.js";
import { trainingNote } from "./training.js";

export const isStale = (error) => error?.code === "precondition_failed";

const STALE = "Somebody else changed the model after the preview, so this was not applied.";

export const stoppedView = (error) =>
  isStale(error) ? problem(STALE) : [problem(error), error.unchanged && note("Nothing has changed.")];

/** With `warned`, its preview showed the warnings already. With `linked`, it links to the page of the result. */
export async function outcomeView(job, { done, next }, { warned, linked }) {
  if (isStale(job.error)) return problem(STALE);
  if (job.status !== "succeeded") return failureView(job);
  const link = linked && next && [" ", h("a", { href: next }, "Show it")];
  return [
    h("p", { class: "done" }, `Done. ${done ?? `Version ${job.model_version} is live.`}`, link),
    job.expert_job && trainingNote({ id: job.expert_job, status: "queued" }),
    warningList(job.remains ?? job.report?.remains ?? (warned ? [] : job.report?.warnings ?? [])),
  ];
}

/** Follows the changes that were being applied when the page was reloaded. */
export function resumeChanges() {
  for (const pending of pendingChanges()) showResumed(pending);
}

async function showResumed(pending) {
  const content = h("div", { class: "stack" });
  notify(pending.title, content);
  try {
    const job = await resume(pending, content);
    const leave = job.status === "succeeded" && pending.next && location.hash === pending.page;
    if (leave) location.hash = pending.next;
    fill(content, await outcomeView(job, pending, { linked: !leave }));
  } catch (error) {
    fill(content, stoppedView(error));
  }
}
