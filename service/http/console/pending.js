// Sending a write and learning how it ended, also across a reload or a lost reply.
//
// A change is {title, like, mark, next, done}, and is kept in the tab until it has ended. `like` is
// what lookup.js finds it by. At its end, a `changeended` event tells its `mark` and whether it succeeded.

import { fill, note } from "./elements.js";
import { isTemporary } from "./http.js";
import { follow } from "./jobs.js";
import { lookUp, startingPoint } from "./lookup.js";
import { remembered, save } from "./memory.js";
import { checkService, sawVersion } from "./status.js";

const MISSED = "This was not stored, because of an outage that is now over. Try again.";

const tab = remembered("pending", { changes: [] });

export const pendingChanges = () => tab.changes;

/**
 * Resolves to the ended job, with its progress shown in `place`. An error that it throws has
 * `unchanged` if the write surely had no effect.
 */
export async function carryOut(change, send, place) {
  fill(place, note("Sending…"));
  const since = await startingPoint(change.like).catch((error) => { throw Object.assign(error, { unchanged: true }); });
  const pending = { ...change, since, page: location.hash };
  tab.changes.push(pending);
  save();
  return settle(pending, place, async () => {
    try {
      return await send();
    } catch (error) {
      // After such an error the write may be stored all the same.
      const found = isTemporary(error) && error.status !== 429 && (await lookUp(pending, place, error));
      if (!found) throw Object.assign(error, { unchanged: true }, error.isOver && { message: MISSED });
      return found;
    }
  });
}

/** Like `carryOut`, for a change that was sent before the page was reloaded. */
export const resume = (pending, place) =>
  settle(pending, place, async () => {
    const found = pending.job ? { id: pending.job, status: "queued" } : await lookUp(pending, place);
    if (!found) throw Object.assign(new Error("The page was reloaded before the service got this."), { unchanged: true });
    return found;
  });

async function settle(pending, place, start) {
  let job;
  try {
    const accepted = await start();
    pending.job = accepted.id;
    job = await follow(accepted, place, "Applying");
    if (job.model_version) sawVersion(job.model_version);
    return job;
  } finally {
    tab.changes = tab.changes.filter((each) => each !== pending);
    document.dispatchEvent(new CustomEvent("changeended", { detail: { ...pending.mark, succeeded: job?.status === "succeeded" } }));
    save();
    await checkService();
  }
}
