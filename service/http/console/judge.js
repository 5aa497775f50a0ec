// Telling the service the right answer to a tried utterance. The same verdict counts once, also after a reload.

import { call } from "./api.js";
import { fill, h, note, problem } from "./elements.js";
import { fingerprint, remembered, save } from "./memory.js";
import { REFUSALS } from "./names.js";
import { stoppedView } from "./outcome.js";
import { carryOut } from "./pending.js";
import { failureView, warningList } from "./report.js";

const SAME_TEXT = 0.995;

// From a request's fingerprint to this tab's last verdict on it: {domain, taught, followUp}.
const verdicts = remembered("verdicts");

document.addEventListener("changeended", ({ detail: { verdict, succeeded } }) => {
  if (verdict && succeeded) verdicts[verdict.key] = { domain: verdict.domain, taught: true };
});

/**
 * `domain` is the right one, or null. Shows the outcome in `place`, and resolves to the version that
 * learnt it, if one did.
 */
export async function judge(asked, answer, { domain, learn }, place) {
  const key = fingerprint(JSON.stringify({ ...asked, utterance: asked.utterance.trim().toLowerCase() }));
  const said = (text) => h("p", { class: "done" }, `${text}: `, h("q", { dir: "auto" }, asked.utterance));
  const subject = note("Your feedback on ", h("q", { dir: "auto" }, asked.utterance));
  const before = verdicts[key];
  if (before?.domain === domain && (!learn || before.followUp || (before.taught && isExample(answer, domain)))) {
    return void fill(place, said(`${before.taught ? "Learnt" : before.followUp ? "Counted" : "Counted as right"} already, so this counts no more`));
  }
  const send = (more) => call("POST", "feedback", { ...asked, domain, predicted: answer.domain, learn, ...more });
  if (!learn) {
    // It is noted first, so that a reload before the reply cannot count it twice.
    verdicts[key] = { domain };
    save();
    try {
      await send();
      fill(place, said("Counted as right"));
    } catch (error) {
      if (!leaving) verdicts[key] = before;
      fill(place, subject, problem(error), note("It was not counted."));
    }
    return;
  }
  const progress = h("div", { class: "stack" });
  const done = `Learnt as an example of ${domain ?? "what is out of scope"}`;
  const change = {
    title: `Feedback on “${asked.utterance}”`, done: `${done}.`,
    like: { kind: "feedback", domains: [domain ?? REFUSALS] }, mark: { verdict: { key, domain } },
  };
  fill(place, subject, progress);
  try {
    // A follow-up makes no job, so that is asked first.
    if (asked.context?.domain === domain && (await send({ learn: false, dry_run: true })).follow_up) {
      await send({ learn: false });
      verdicts[key] = { domain, followUp: true };
      return void fill(place, said("Counted, but not learnt"), note("It follows up on the conversation. If it is a whole request, start again and teach it there."));
    }
    const job = await carryOut(change, async () => (await send()).job, progress);
    if (job.status !== "succeeded") return void fill(progress, await failureView(job));
    fill(place, said(done), warningList(job.report?.warnings ?? []));
    return job.model_version;
  } catch (error) {
    fill(progress, stoppedView(error));
  }
}

/** Whether the answer shows that the utterance is still an example there. A restore may have removed it. */
function isExample({ domain: answered, explanation }, domain) {
  const nearest = [explanation?.refused_by, ...(explanation?.examples ?? [])];
  return nearest.some((each) => each?.domain === (domain ?? REFUSALS) && each.similarity > SAME_TEXT && (answered === domain || answered === null));
}

// A browser fails the open requests of a page that is being left, though they may have arrived.
let leaving = false;
addEventListener("beforeunload", () => { leaving = true; });
addEventListener("pageshow", () => { leaving = false; });
