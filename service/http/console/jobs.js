// Following a job to its end.

import { call } from "./api.js";
import { fill, h, note } from "./elements.js";
import { isTemporary, pause } from "./http.js";

export const unfinished = (job) => ["queued", "running"].includes(job?.status);

/** Shows a job's progress in `place`, and returns the ended job. An outage is waited out. */
export async function follow(job, place, label, signal) {
  const progress = h("progress", { "aria-label": label });
  const status = note(`${label}: ${job.status}`);
  fill(place, status, progress);
  for (let wait = 40; unfinished(job); wait = Math.min(wait * 1.3, 1000)) {
    if (job.progress) progress.value = job.progress;
    await pause(wait);
    signal?.throwIfAborted();
    let state;
    try {
      job = await call("GET", `jobs/${job.id}`, undefined, { quiet: true });
      state = job.status;
    } catch (error) {
      if (!isTemporary(error)) throw error;
      state = "waiting for the service. The job is stored, and will end.";
    }
    if (status.textContent !== `${label}: ${state}`) status.textContent = `${label}: ${state}`;
  }
  return job;
}
