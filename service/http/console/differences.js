// The rows of a report's `changes`: all that a write adds, changes and removes.

import { breakable, count, fill, h, note, paged, table } from "./elements.js";
import { slotTypeChanges } from "./slottypes.js";

const REMOVED_SHOWN = 5;
const ROWS_SHOWN = 25;
const TITLES = { deleted: "It removes", added: "It adds", updated: "It changes" };
const OF_EXAMPLES = {
  utterance: "spelling", intent: "intent", slots: "marked slots", enabled_domains: "enabled domains",
  source: "mark as learnt", restrict: "restriction",
};
const COMPARED = { slot_types: "slot types", metadata: "metadata" };
// A field that is not named here is listed by its own name, so that none goes unseen.
const WORDED = ["name", "description", "availability", "examples", ...Object.keys({ ...OF_EXAMPLES, ...COMPARED })];

/**
 * `titles` replaces those of the sections, and `action` draws a control for a row. `compare` is
 * given a name, and resolves to that domain before and after, for what the row only names.
 */
export function changesView(changes, { titles, action, compare } = {}) {
  const section = ([change, title]) => {
    const rows = changes.filter((row) => row.change === change && !row.moved_to).sort((a, b) => b.examples_removed - a.examples_removed);
    const list = (some) => h("ul", { class: "examples changes" }, some.map((row) => rowView(row, action, compare)));
    return rows.length > 0 && [h("h3", {}, `${title} ${count(rows.length, "domain")}`), paged(rows, list, {}, ROWS_SHOWN)];
  };
  const moved = changes.filter((row) => row.moved_to);
  const unchanged = changes.filter((row) => row.change === "unchanged").length;
  return [
    moved.length > 0 && [
      h("h3", {}, `It moves ${count(moved.length, "domain")}`),
      h("ul", { class: "examples changes" }, moved.map((row) => rowView(row, action))),
    ],
    Object.entries({ ...TITLES, ...titles }).map(section),
    unchanged === changes.length
      ? h("p", {}, "No domain's examples or settings change.")
      : unchanged > 0 && note(`${count(unchanged, "other domain")} ${unchanged === 1 ? "stays as it is" : "stay as they are"}.`),
  ];
}

function rowView(row, action, compare) {
  const { name, change, fields, moved_to, was, now } = row;
  const ofExamples = fields.filter((field) => field in OF_EXAMPLES).map((field) => OF_EXAMPLES[field]);
  const settings = ["description", "availability"].filter((field) => field in now && was[field] !== now[field] && change !== "deleted");
  const named = fields.filter((field) => field in COMPARED);
  const onlyOrder = change === "updated" && fields.includes("examples") && row.examples_added + row.examples_removed === 0;
  const verb = { added: "Comes with", updated: "Changes its", deleted: moved_to ? "Takes along its" : "Removes its" }[change];
  const facts = [
    moved_to && ["Goes to ", h("bdi", {}, moved_to), ` with its ${count(row.examples_removed, "example")}. No domain has its name afterwards.`],
    row.examples_added > 0 && `Adds ${count(row.examples_added, "example")}.`,
    onlyOrder && "Changes the order of its examples.",
    row.examples_changed > 0 && `Changes the ${ofExamples.join(", ")} of ${count(row.examples_changed, "example")}.`,
    ...settings.map((field) => settingView(field, row)),
    named.length > 0 && `${verb} ${named.map((field) => COMPARED[field]).join(" and ")}.`,
    ...fields.filter((field) => !WORDED.includes(field)).map((field) => `${verb} ${field}.`),
  ];
  return h("li", {},
    h("div", { class: "row spread" }, h("strong", { dir: "auto" }, breakable(name)), action?.(row)),
    facts.filter(Boolean).map((fact) => h("p", {}, fact)),
    named.length > 0 && change === "updated" && compare && comparison(compare(name), named),
    row.examples_removed > 0 && !moved_to && removedView(row));
}

function settingView(field, { change, was, now }) {
  const value = (text) => (text ? ["“", h("bdi", {}, text), "”"] : "none");
  return [
    `Its ${field} `, change === "added" ? "is " : ["goes from ", value(was[field]), " to "], value(now[field]), ".",
    field === "availability" && now[field] === "never" && h("strong", {}, " All that is like its examples will be refused."),
  ];
}

function comparison(both, fields) {
  const element = h("div");
  const json = (metadata) => h("pre", {}, JSON.stringify(metadata ?? {}, null, 2));
  both.then(([before, after]) => fill(element,
    fields.includes("slot_types") && slotTypeChanges(before.slot_types, after.slot_types),
    fields.includes("metadata") && table(["Metadata before", "After"], [[json(before.metadata), json(after.metadata)]], "prose")),
  () => fill(element, note("They could not be read for a comparison.")));
  return element;
}

function removedView({ examples_removed, learnt_removed, removed }) {
  const list = (some) => h("ul", { class: "muted" }, some.map((text) => h("li", { dir: "auto" }, h("del", {}, text))));
  return [
    h("p", {}, `Removes ${count(examples_removed, "example")}${learnt_removed > 0 ? `, ${learnt_removed.toLocaleString("en")} of them learnt from users' messages` : ""}${removed.length > 0 ? ":" : "."}`),
    paged(removed, list, {}, REMOVED_SHOWN),
    examples_removed > removed.length && note(`The report does not list ${count(examples_removed - removed.length, "example")}. The domain's page does.`),
  ];
}
