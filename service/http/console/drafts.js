// What was typed in the editor, until it is applied or discarded. A draft is {base, now}: the
// editor's fields as they were loaded, and as they are.

import { linesOf } from "./edits.js";
import { allRemembered, fingerprint, remembered } from "./memory.js";
import { pendingChanges } from "./pending.js";
import { asDraft, rebasedSlots } from "./slottypes.js";

export const BLANK = { name: "", description: "", availability: "open", text: "", tests: "", intents: "{}", slots: asDraft({}) };
const NONE = { base: null, now: null };

export const asText = (lines) => lines.map((line) => `${line}\n`).join("");

export const sameFields = (a, b) => Object.keys(BLANK).every((key) => a[key] === b[key]);

/** A new domain's draft has the name "". */
export const draftOf = (name) => remembered(`draft ${name}`);

export const keepDraft = (name, base, now) => Object.assign(draftOf(name), sameFields(base, now) ? NONE : { base, now });

const printOf = (fields) => fingerprint(JSON.stringify(Object.keys(BLANK).map((key) => fields[key])));

/** The mark of the change that applies these fields. The draft goes when that succeeds. */
export const draftMark = (name, fields) => ({ draft: name, print: printOf(fields) });

export const isBeingApplied = (name) => pendingChanges().some(({ mark }) => mark?.draft === name);

document.addEventListener("changeended", ({ detail: { draft, print, renamed, succeeded } }) => {
  if (!succeeded) return;
  if (print && draftOf(draft).now && printOf(draftOf(draft).now) === print) Object.assign(draftOf(draft), NONE);
  if (renamed) {
    Object.assign(draftOf(renamed[1]), NONE, draftOf(renamed[0]));
    Object.assign(draftOf(renamed[0]), NONE);
  }
});

/** A draft's edits, made again on a domain that may have changed since. */
export function rebased({ base, now }, live) {
  const fields = Object.fromEntries(Object.keys(BLANK).map((key) => [key, now[key] === base[key] ? live[key] : now[key]]));
  fields.slots = rebasedSlots(base.slots, now.slots, live.slots);
  for (const key of ["text", "tests"].filter((each) => base[each] !== live[each])) {
    const [was, is] = [new Set(linesOf(base[key] ?? "")), new Set(linesOf(live[key]))];
    const kept = linesOf(now[key] ?? "").filter((line) => is.has(line) || !was.has(line));
    fields[key] = asText([...new Set([...kept, ...[...is].filter((line) => !was.has(line))])]);
  }
  return fields;
}

/** Takes these stored examples out of every draft. Those that are still stored return when it is next opened. */
export function forgetLines(goes) {
  for (const { base, now } of allRemembered("draft ").filter((draft) => draft.now)) {
    const gone = new Set(linesOf(base.text).filter(goes));
    if (gone.size === 0) continue;
    for (const fields of [base, now]) {
      fields.text = asText(linesOf(fields.text).filter((line) => !gone.has(line)));
      fields.intents = JSON.stringify(Object.fromEntries(Object.entries(JSON.parse(fields.intents)).filter(([line]) => !gone.has(line))));
    }
  }
}
