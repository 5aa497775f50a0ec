// Showing and editing a domain's slot types.

import { button, count, field, fill, h, note, paged, table } from "./elements.js";

const TYPES = ["number", "money", "date", "date_range", "time", "datetime", "duration", "email", "phone", "url", "yes_no"];
const PREFER = { "": "the next one", future: "always the future", past: "the past" };
const DATED = ["date", "date_range", "datetime"];
const SHOWN_VALUES = 5;
const BLANK_ROW = { name: "", type: "", prefer: "", pattern: "", values: "" };

export const slotTypesView = (types) =>
  table(["Slot", "Finds"], Object.entries(types).map(([name, kind]) => [h("span", { dir: "auto" }, name), described(kind)]), "prose");

function described({ type, prefer, pattern, values }) {
  const names = Object.keys(values ?? {});
  const some = names.slice(0, SHOWN_VALUES).map((name) => (values[name].length ? `${name} (${values[name].slice(0, SHOWN_VALUES).join(", ")})` : name));
  return [
    type && h("div", {}, h("span", { class: "badge" }, prefer ? `${type}, ${prefer}` : type)),
    pattern && h("div", {}, h("code", {}, pattern)),
    names.length > 0 && h("div", { dir: "auto" }, `${count(names.length, "value")}: ${some.join(", ")}${names.length > some.length ? ", …" : ""}`),
  ];
}

// A line of the editor is a value and its synonyms, between bars. A backslash keeps a bar as text.
const escaped = (text) => text.replace(/[\\|]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r");
const unescaped = (text) => text.replace(/\\([\\|nr])/g, (_, letter) => ({ n: "\n", r: "\r" })[letter] ?? letter);
const cellsOf = (line) => (line.match(/(?:\\.?|[^|\\])+/g) ?? []).map((cell) => unescaped(cell.trim())).filter(Boolean);

/** The editor's value: a text, so that a draft can keep it and compare it. */
export const asDraft = (types) => JSON.stringify(Object.entries(types ?? {}).map(([name, kind]) => ({
  name,
  type: kind.type ?? "",
  prefer: kind.prefer ?? "",
  pattern: (kind.pattern ?? "").replaceAll("\n", "\\n").replaceAll("\r", "\\r"),
  values: Object.entries(kind.values ?? {}).map(([value, synonyms]) => [value, ...synonyms].map(escaped).join(" | ")).join("\n"),
})));

/** The `slot_types` of a draft. Slots that were not edited are taken from `live`, as they are now. */
export function fromDraft(draft, base = "[]", live = {}) {
  const before = new Map(JSON.parse(base).map((row) => [row.name, JSON.stringify(row)]));
  const types = new Map(Object.entries(live ?? {}).filter(([name]) => !before.has(name)));
  const named = new Set();
  for (const row of JSON.parse(draft).filter((each) => Object.values(each).some(Boolean))) {
    const name = row.name.trim();
    if (!name) throw new Error("A slot has no name. Name it, or remove it.");
    if (named.has(name)) throw new Error(`Two slots are named “${name}”. Rename one, or remove it.`);
    named.add(name);
    if (before.get(name) !== JSON.stringify(row)) types.set(name, kindOf(row));
    else if (Object.hasOwn(live ?? {}, name)) types.set(name, live[name]);
  }
  return Object.fromEntries(types);
}

/** A draft's edits of slots, made again on the `live` ones. All three are the editor's values. */
export function rebasedSlots(base, draft, live) {
  const rowsOf = (value) => new Map(JSON.parse(value).map((row) => [row.name, row]));
  const [before, now, stored] = [base, draft, live].map(rowsOf);
  const isUntouched = (row) => JSON.stringify(before.get(row.name)) === JSON.stringify(row);
  const kept = JSON.parse(draft).map((row) => (isUntouched(row) ? stored.get(row.name) : row)).filter(Boolean);
  return JSON.stringify([...kept, ...[...stored.values()].filter(({ name }) => !before.has(name) && !now.has(name))]);
}

function kindOf({ type, prefer, pattern, values }) {
  const listed = new Map();
  for (const [value, ...synonyms] of values.split("\n").map(cellsOf)) {
    if (value) listed.set(value, [...(listed.get(value) ?? []), ...synonyms]);
  }
  const fields = { type, prefer: DATED.includes(type) && prefer, pattern, values: listed.size && Object.fromEntries(listed) };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
}

/** Like an input, it has a `value` and fires `input`. */
export function slotTypesEditor() {
  const list = h("div", { class: "stack" });
  const add = button("Add a slot", () => {
    list.append(rowEditor(BLANK_ROW, changed));
    list.lastChild.querySelector("input").focus();
  }, { class: "small" });
  const element = h("fieldset", { class: "stack" },
    h("legend", {}, "Slot types"),
    note("A slot with a type, a pattern or a list needs no marked example."),
    list,
    h("div", {}, add));

  function changed() {
    add.focus();
    element.dispatchEvent(new Event("input", { bubbles: true }));
  }

  return Object.defineProperty(element, "value", {
    get: () => JSON.stringify([...list.children].map((row) => row.typed())),
    set: (draft) => fill(list, JSON.parse(draft ?? "[]").map((row) => rowEditor(row, changed))),
  });
}

function rowEditor(row, removed) {
  const options = (labels) => Object.entries(labels).map(([value, label]) => h("option", { value }, label));
  const controls = {
    name: h("input", { dir: "auto" }),
    type: h("select", { onchange: showPrefer }, options({ "": "none", ...Object.fromEntries(TYPES.map((type) => [type, type])) })),
    prefer: h("select", {}, options(PREFER)),
    pattern: h("input", { spellcheck: "false", placeholder: "[A-Z]{2}-[0-9]{5}" }),
    values: h("textarea", { rows: 2, dir: "auto", placeholder: "New York | NYC | the big apple" }),
  };
  for (const [key, control] of Object.entries(controls)) control.value = row[key];
  const prefer = field("“Friday” means", controls.prefer);
  const element = h("div", { class: "slot-type stack", role: "group", "aria-label": "A slot" },
    h("div", { class: "row" }, field("Slot", controls.name), field("Type", controls.type), prefer),
    field("Pattern", controls.pattern),
    field("Values", controls.values, "One a line, with its synonyms after it, between bars."),
    h("div", { class: "row end" }, button("Remove this slot", () => { element.remove(); removed(); }, { class: "small" })));

  function showPrefer() {
    prefer.hidden = !DATED.includes(controls.type.value);
  }

  showPrefer();
  const typed = () => Object.fromEntries(Object.entries(controls).map(([key, control]) => [key, control.value]));
  return Object.assign(element, { typed });
}

/** A slot type, with each of its values that the `other` one lacks or has with other synonyms. */
function side(kind, other) {
  if (!kind) return "none";
  const line = (values, name) => Object.hasOwn(values ?? {}, name) && [name, ...values[name]].join(" | ");
  const names = Object.keys(kind.values ?? {});
  const own = names.map((name) => line(kind.values, name)).filter((each, place) => each !== line(other?.values, names[place]));
  return [
    described({ ...kind, values: null }),
    names.length > 0 && h("div", {}, count(names.length, "value"), own.length > 0 && own.length < names.length && ", among them", own.length > 0 && ":"),
    own.length > 0 && paged(own, (some) => some.map((each) => h("div", { dir: "auto" }, each)), {}, SHOWN_VALUES),
  ];
}

/** What differs, as rows of a change's summary. */
export function slotTypeChanges(before, after) {
  const [was, now] = [new Map(Object.entries(before ?? {})), new Map(Object.entries(after ?? {}))];
  const rows = [...new Set([...was.keys(), ...now.keys()])]
    .filter((name) => JSON.stringify(was.get(name)) !== JSON.stringify(now.get(name)))
    .map((name) => [h("span", { dir: "auto" }, name), side(was.get(name), now.get(name)), side(now.get(name), was.get(name))]);
  return rows.length > 0 && table(["Slot", "Before", "After"], rows, "prose");
}
