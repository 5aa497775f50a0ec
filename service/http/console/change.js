// Previewing a change, and applying exactly what the preview showed.

import { call, newestVersion, versionsAfter } from "./api.js";
import { changeDialog } from "./dialog.js";
import { changesView } from "./differences.js";
import { field, fill, h, note, problem } from "./elements.js";
import { follow } from "./jobs.js";
import { isStale } from "./outcome.js";
import { replayView } from "./replay.js";
import { failureView, reportView } from "./report.js";
import { versionInWords } from "./wording.js";

// The rejections that `force` overrides, each with why it is a risk.
const RISKS = {
  regression: "Other domains would lose examples to this change. Make the examples more distinct, "
    + "or choose Apply anyway if each user's enabled domains tell them apart.",
  examples_lost: "Most of a domain's examples would be removed, because the file does not have them. "
    + "Choose Add instead to keep them, or Apply anyway to remove them.",
};
const MOST_TRIALS = 3;
const VERSIONS_NAMED = 5;

/**
 * Shows a dry run's report, then applies the change if asked.
 *
 * `plan` is called for every preview, and resolves to the write:
 *   method, path, body   the request
 *   tag                  the ETag of the one domain that it was made from, if it changes no other
 *   summary              draws what the report's rows do not say, given the dry run's job
 *   changes              gives the rows of the dry run's job, where its report lacks something
 *   rows                 options of `changesView`
 *   erases               true for an erasure, which has no replay
 *   stillHolds           is asked at Apply. If it resolves to false, the preview is made again.
 *   instead              a write that adds, for an import that would remove too much
 *   mark, next, done     see pending.js
 *   applied              is called once it is live
 */
export function previewChange(title, plan, { label = "Apply", risky = false, dialog = changeDialog(title) } = {}) {
  const message = h("input", { dir: "auto", maxlength: 2000 });

  async function preview(why) {
    try {
      const trial = await tryOut(plan, dialog);
      const mayApply = trial.job.status === "succeeded" || trial.risk;
      fill(dialog.content, why, await trialView(trial), mayApply && field("Why", message, "Optional. It is kept with the version."));
      dialog.content.scrollTop = 0;
      dialog.offer(...choices(trial));
    } catch (error) {
      if (!dialog.closed.aborted) dialog.stopped(error, () => preview(why));
    }
  }

  function choices(trial) {
    const { job, risk, write } = trial;
    if (job.status !== "succeeded" && !risk) return [{ label: "Preview again", action: () => preview() }];
    if (!risk) return [{ label, risky, action: () => apply(trial) }];
    const addInstead = () => {
      plan = () => write.instead;
      preview();
    };
    return [
      { label: "Apply anyway", risky: true, action: () => apply(trial) },
      ...(risk === "examples_lost" && write.instead ? [{ label: "Add instead", action: addInstead }] : []),
    ];
  }

  async function apply({ write, job: { kind, domains }, risk, newest }) {
    const { method, body, mark, next, done } = write;
    const path = withQuery(write.path, message.value.trim() ? { message: message.value } : {});
    try {
      if (write.stillHolds && !(await write.stillHolds())) return preview(caution("Some of its messages were erased meanwhile. This is a new preview, without them."));
    } catch (error) {
      return dialog.stopped(error, preview);
    }
    // With `force` no gate checks the other domains again, so they must be as they were too.
    const send = () => (risk ? call(method, path, { ...body, force: true }, newest) : call(method, path, body, { tag: write.tag ?? newest.tag }));
    const job = await dialog.apply({ like: { kind, domains }, mark, next, done }, send, { warned: true });
    if (job.status === "succeeded") return write.applied?.();
    if (dialog.closed.aborted) return;
    if (isStale(job.error)) return preview(await meanwhile(newest.version));
    dialog.offerAgain(preview, job.error);
  }

  preview();
}

function withQuery(path, parameters) {
  const query = new URLSearchParams(parameters).toString();
  return query ? `${path}${path.includes("?") ? "&" : "?"}${query}` : path;
}

/** A dry run, of the model as it is at `newest`. `risk` is why it would need `force`, if it does. */
async function tryOut(plan, { content, closed }) {
  for (let trials = 1; ; trials++) {
    fill(content, note("Sending…"));
    const newest = await newestVersion();
    const write = await plan();
    const { method, path, body, tag = newest.tag } = write;
    const run = async (sent) => {
      const accepted = await call(method, withQuery(path, { dry_run: true, ...(write.erases ? {} : { replay: true }) }), sent, { tag });
      const job = await follow(accepted, content, "Trying it on a copy of the model", closed);
      if (isStale(job.error)) throw job.error;
      return { ...accepted, ...job };
    };
    try {
      const job = await run(body);
      const risk = job.status === "rejected" && Object.hasOwn(RISKS, job.error.code) && job.error.code;
      // This rejection comes before training, so it does not show all that `force` would allow.
      if (risk !== "examples_lost") return { write, job, risk, newest };
      const forced = await run({ ...body, force: true });
      return { write, job: forced, risk: forced.status === "succeeded" && risk, newest };
    } catch (error) {
      if (!isStale(error) || trials === MOST_TRIALS) throw error;
    }
  }
}

async function trialView({ write, job, risk }) {
  if (job.status !== "succeeded" && !risk) return failureView(job);
  const warnings = job.report.warnings.filter((each) => !(risk === "examples_lost" && each.startsWith("This import removes")));
  return [
    risk ? problem(RISKS[risk]) : note("This was a dry run. Nothing has changed yet."),
    risk === "examples_lost" && job.report.regressions.length > 0 && problem("Other domains would also lose examples to this change."),
    await reportView({ ...job.report, warnings }, [
      write.summary?.(job),
      changesView(write.changes?.(job) ?? job.report.changes, write.rows),
      replayView(job),
    ]),
  ];
}

const caution = (...text) => h("p", { class: "caution" }, text);

async function meanwhile(version) {
  const made = await versionsAfter(version).catch(() => []);
  const named = made.slice(-VERSIONS_NAMED).map((each) => `version ${each.version}, ${versionInWords(each.change)}`);
  return caution("Nothing was applied, because the model changed after the preview", named.length > 0 && ` (${named.join("; ")})`,
    ". This is a new preview, of your change on the model as it is now.");
}
