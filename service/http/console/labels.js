// The labels and skips that wait in this tab. They follow a rename or a merge, and go with an erased message.
//
// A step is {item, domain, version} for a label, and {item, skipped} for a skip. The newest is last.
// `version` is the one in which its domains had those names.

import { call } from "./api.js";
import { count, note } from "./elements.js";
import { holdingPath } from "./lookup.js";
import { fingerprint, remembered, save } from "./memory.js";
import { pendingChanges } from "./pending.js";
import { notify } from "./status.js";

const LONGEST_QUEUE = 1000;

const work = remembered("review", { steps: [] });

export const steps = () => work.steps;

export const keyOf = ({ item }) => fingerprint(item.utterance);

/** Of the item it keeps no other message's text, except the context. */
export function addStep({ utterance, enabled_domains, restrict, context, domain, reason }, step) {
  work.steps.push({ item: { utterance, enabled_domains, restrict, context, domain, reason }, ...step });
}

/** Returns the steps that went. */
export function removeSteps(goes) {
  const gone = work.steps.filter(goes);
  work.steps = work.steps.filter((step) => !gone.includes(step));
  if (gone.length > 0) save();
  return gone;
}

/** The steps whose messages are not being learnt right now. */
export function unsentSteps() {
  const sent = new Set(pendingChanges().flatMap(({ mark }) => mark?.learnt ?? []));
  return sent.size > 0 ? work.steps.filter((step) => !sent.has(keyOf(step))) : work.steps;
}

document.addEventListener("changeended", ({ detail: { learnt, succeeded } }) => {
  if (learnt && succeeded) removeSteps((step) => learnt.includes(keyOf(step)));
});

/** Gives each step the names that its domains have in this version. A label of a domain that is gone is dropped. */
export async function followMoves(version, names) {
  const lost = new Set();
  for (const since of new Set(work.steps.map((step) => step.version).filter((each) => each < version))) {
    const { moved, live_version } = await call("GET", `review?limit=1&since=${since}`);
    const now = (name) => (Object.hasOwn(moved, name) ? moved[name] : name);
    for (const step of work.steps.filter((each) => each.version === since && live_version > since)) {
      const domain = step.domain && now(step.domain);
      if (step.domain && (domain === null || (live_version === version && !names.has(domain)))) lost.add(step);
      Object.assign(step.item, { domain: step.item.domain && now(step.item.domain), enabled_domains: step.item.enabled_domains.map(now).filter(Boolean) });
      const { context } = step.item;
      if (context) step.item.context = now(context.domain) && { ...context, domain: now(context.domain) };
      Object.assign(step, { domain, version: live_version });
    }
  }
  removeSteps((step) => lost.has(step));
  if (lost.size > 0) notify("A domain is gone", note(`The domain of ${count(lost.size, "label")} no longer exists. Label those messages again.`));
}

const textsOf = ({ utterance, context }) => [utterance, context?.utterance, context?.bot].filter(Boolean);

/** Those of these texts that are no longer in the traffic log. */
export async function erasedAmong(texts, options) {
  if (texts.length === 0) return [];
  const { items, groups } = await call("GET", `review?limit=${LONGEST_QUEUE}`, undefined, options);
  const listed = new Set([...items.flatMap((item) => [...textsOf(item), ...item.similar]), ...groups.flatMap((group) => group.utterances)]);
  const gone = [];
  // A newer review may just have left a message out, so the log itself is asked.
  for (const text of texts.filter((each) => !listed.has(each))) {
    if ((await call("GET", `${holdingPath(text)}&limit=1`, undefined, options)).items.length === 0) gone.push(text);
  }
  return gone;
}

export async function dropErased() {
  const gone = new Set(await erasedAmong(unsentSteps().flatMap(({ item }) => textsOf(item)), { quiet: true }));
  const labels = removeSteps(({ item }) => textsOf(item).some((text) => gone.has(text))).filter((step) => !step.skipped);
  if (labels.length > 0) notify("Messages were erased", note(`This tab dropped ${count(labels.length, "label")} of messages that are no longer in the log.`));
}
