// Finding out whether a write took effect, when its reply was lost. Nothing is ever sent again unasked.
//
// A write is `like` one of {kind, domains} for a job, {router} for a new router, and {erasing} for
// the text of messages to erase.

import { call, newestVersion } from "./api.js";
import { fill, note, problem } from "./elements.js";
import { isTemporary, pause, root } from "./http.js";
import { unfinished } from "./jobs.js";

// A request that was on its way when the page was left may be stored a moment later.
const LOOKS = 3;
const PAUSE_MS = 400;
const DONE = { status: "succeeded" };

/** The logged messages that hold this text. */
export const holdingPath = (text) => `traffic?${new URLSearchParams({ containing: text })}`;

export const routerPath = (name) => `${root}routers/${encodeURIComponent(name)}`;

export const routerExists = (name, options) =>
  call("GET", routerPath(name), undefined, options).then(() => true, (error) => {
    if (error.status !== 404) throw error;
    return false;
  });

const createdAt = (job) => Date.parse(job.created_at);

/** What tells a write's job from earlier ones: the newest job's time, and the newest version. */
export async function startingPoint(like) {
  if (!like.kind) return null;
  const [{ jobs }, { version }] = await Promise.all([call("GET", "jobs?limit=20"), newestVersion()]);
  return { time: Math.max(0, ...jobs.map(createdAt)), version };
}

/**
 * Resolves to the write's job, or to null if it did not arrive. An outage is waited out. The write's
 * error, `cause`, then gets `isOver`.
 */
export async function lookUp({ like, since }, place, cause) {
  fill(place, cause && problem(cause), note("Finding out whether the change arrived…"));
  for (let looks = 0; looks < LOOKS; await pause(PAUSE_MS)) {
    try {
      const found = await find(like, since);
      if (found) return found;
      looks++;
    } catch (error) {
      if (!isTemporary(error)) throw error;
      if (cause) cause.isOver = true;
    }
  }
  return null;
}

async function find({ kind, domains, router, erasing }, since) {
  const quiet = { quiet: true };
  if (router) return (await routerExists(router, quiet)) && DONE;
  if (erasing) {
    const left = await call("DELETE", `${holdingPath(erasing)}&dry_run=true`, undefined, quiet);
    return left.erased === 0 && { ...left, ...DONE };
  }
  const { jobs } = await call("GET", "jobs?limit=200", undefined, quiet);
  const listed = (names) => JSON.stringify(names.toSorted());
  const isLike = (job) => job.kind === kind && listed(job.domains) === listed(domains) && createdAt(job) > since.time;
  // One that succeeded and made no version is somebody's dry run. An erasure may only drop old versions.
  const madeNothing = (job) => kind !== "erase" && job.status === "succeeded" && job.model_version <= since.version;
  const [job] = jobs.filter((each) => isLike(each) && !madeNothing(each)).sort((a, b) => createdAt(a) - createdAt(b));
  return job && (unfinished(job) ? job : call("GET", `jobs/${job.id}`, undefined, quiet));
}
