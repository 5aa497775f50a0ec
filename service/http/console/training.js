// Intents and slots are trained after a change is live. Until then, answers may lack them.

import { call } from "./api.js";
import { fill, h, problem } from "./elements.js";
import { pause } from "./http.js";
import { unfinished } from "./jobs.js";

const ASK_EVERY_MS = 1000;
const QUIET = { quiet: true, background: true };

/** Says that this job is training, for as long as it is. `ended` is called at its end. */
export function trainingNote(job, ended) {
  const element = h("div", {}, h("p", { class: "caution" }, "Intents and slots are still training. Until that ends, answers may lack them."));

  async function watch() {
    while (unfinished(job)) {
      await pause(ASK_EVERY_MS);
      if (!element.isConnected) return;
      job = await call("GET", `jobs/${job.id}`, undefined, QUIET).catch(() => job);
    }
    fill(element, job.status === "succeeded"
      ? h("p", { class: "done" }, "Intents and slots are trained.")
      : problem(`Intents and slots were not trained. ${job.error?.message ?? ""}`));
    ended?.();
  }

  watch();
  return element;
}

/** The same note, if this domain's intents and slots are being trained. Otherwise it stays empty. */
export function trainingOf(domain, ended) {
  const element = h("div");
  // Unfinished jobs are listed first.
  call("GET", "jobs?limit=20", undefined, QUIET).then(({ jobs }) => {
    const job = jobs.find((each) => each.kind === "expert" && unfinished(each) && each.domains.includes(domain));
    if (job) fill(element, trainingNote(job, ended));
  }, () => {});
  return element;
}
