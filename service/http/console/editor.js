// Adding and editing a domain.

import { call, domainNames, domainPath } from "./api.js";
import { previewChange } from "./change.js";
import { asText, BLANK, draftMark, draftOf, isBeingApplied, keepDraft, rebased, sameFields } from "./drafts.js";
import { lineEdits, linesOf, oneLine, utteranceOf } from "./edits.js";
import { button, count, domainHash, exampleView, field, fill, h, heading, note, paged, problem, table } from "./elements.js";
import { intentsEditor, withIntents } from "./intents.js";
import { cleanName, namesLike } from "./names.js";
import { warningList } from "./report.js";
import { asDraft, fromDraft, slotTypesEditor } from "./slottypes.js";
import { exampleWriter } from "./writer.js";

const AVAILABILITY = {
  open: "open: answered to anyone",
  always: "always: enabled for everyone",
  enabled_only: "enabled_only: answered only where enabled",
  never: "never: examples of what to refuse",
};

export const newPage = (signal) =>
  editor("Add a domain", signal, () => ({ live: BLANK, examples: [] }), (_, now, mark) => {
    const name = cleanName(now.name);
    const { added } = withIntents(lineEdits([], [], linesOf(now.text)), [], now.intents);
    const body = { name, description: now.description.trim(), availability: now.availability, examples: added };
    if (now.tests.trim()) body.tests = linesOf(now.tests);
    if (now.slots !== BLANK.slots) body.slot_types = fromDraft(now.slots);
    previewChange(`Add ${name}`, async () => {
      const [taken] = namesLike(name, await domainNames());
      if (taken) throw new Error(`There is a domain named “${taken}”. Choose another name, or edit that domain.`);
      return { method: "POST", path: "domains", body, mark, next: domainHash(name) };
    });
  });

/** Sends only what was edited, so what others changed meanwhile stays. */
export function editPage(name, signal) {
  async function load() {
    const { description, availability, examples, slot_types, tests = [] } = await call("GET", domainPath(name));
    const text = asText([...new Set(examples.map(utteranceOf).map(oneLine))]);
    return { examples, live: { ...BLANK, name, description: oneLine(description ?? ""), availability, text, tests: asText(tests.map(oneLine)), slots: asDraft(slot_types) } };
  }

  return editor(`Edit ${name}`, signal, load, (base, now, mark) => {
    fromDraft(now.slots); // A mistake in the form is shown in the form.
    previewChange(`Change ${name}`, async () => {
      const stored = await call("GET", domainPath(name));
      const edits = withIntents(lineEdits(stored.examples, linesOf(base.text), linesOf(now.text)), stored.examples, now.intents);
      const settings = ["description", "availability"].filter((key) => now[key].trim() !== base[key].trim());
      const body = {
        add_examples: [...edits.edited.map((edit) => edit.now), ...edits.added],
        remove_examples: [...edits.edited.map((edit) => edit.was), ...edits.removed].map(utteranceOf),
        ...Object.fromEntries(settings.map((key) => [key, now[key].trim()])),
      };
      if (now.tests !== base.tests) body.tests = editedTests(stored.tests ?? [], linesOf(base.tests), linesOf(now.tests));
      if (now.slots !== base.slots) body.slot_types = fromDraft(now.slots, base.slots, stored.slot_types);
      return {
        method: "PATCH", path: domainPath(name), body, tag: stored.etag, mark, next: domainHash(name),
        summary: () => editSummary(edits),
        rows: { compare: async () => [stored, { ...stored, ...body }] },
      };
    });
  });
}

/** The stored tests, less the lines that were removed and with those that were added. */
function editedTests(stored, before, after) {
  const kept = stored.filter((test) => after.includes(oneLine(test)) || !before.includes(oneLine(test)));
  return [...kept, ...after.filter((line) => !before.includes(line))];
}

/** `preview` is given the fields as they were and as they are, and the mark of their change. */
async function editor(title, signal, load, preview) {
  const page = h("div", { class: "stack narrow" });
  let name;

  async function draw() {
    const { live, examples } = await load();
    name = live.name;
    fill(page, heading(title), form(live, examples, preview));
  }

  document.addEventListener("changeended", ({ detail }) => {
    if (detail.draft === name && (detail.succeeded || !page.querySelector("form"))) draw().catch(() => {});
  }, { signal });
  await draw();
  return page;
}

function form(base, examples, preview) {
  const isNew = base === BLANK;
  const draft = draftOf(base.name);
  const controls = {
    name: h("input", { required: isNew, dir: "auto", "data-focus": true }),
    description: h("input", { dir: "auto" }),
    text: h("textarea", { rows: 14, dir: "auto", "data-focus": true, oninput: () => controls.intents.draw() }),
    intents: intentsEditor(examples, () => [base.text, controls.text.value]),
    tests: h("textarea", { rows: 3, dir: "auto" }),
    availability: h("select", {}, Object.entries(AVAILABILITY).map(([value, label]) => h("option", { value }, label))),
    slots: slotTypesEditor(),
  };
  const typed = () => Object.fromEntries(Object.entries(controls).map(([key, control]) => [key, control.value]));
  const mistake = h("div");
  const discard = button("Discard the draft", () => { show(base); controls.text.focus(); });

  function show(fields) {
    for (const [key, control] of Object.entries(controls)) control.value = fields[key];
    controls.intents.draw();
    keep();
  }

  function keep() {
    discard.hidden = sameFields(base, typed());
    keepDraft(base.name, base, typed());
  }

  function submit(event) {
    event.preventDefault();
    try {
      preview(base, typed(), draftMark(base.name, typed()));
      fill(mistake);
    } catch (error) {
      fill(mistake, problem(error));
    }
  }

  if (draft.now && isBeingApplied(base.name)) return note("Your change is being applied…");
  show(draft.now ? rebased(draft, base) : base);
  return [
    !discard.hidden && note("This is your draft from earlier. It has not been applied."),
    h("form", { class: "card stack", onsubmit: submit, oninput: keep },
      isNew && field("Name", controls.name),
      field("Description", controls.description, "It counts as an example."),
      field("Examples", controls.text, isNew
        ? "One a line. Varied wording helps more than many lines."
        : "One a line. A reworded line keeps each slot whose words remain."),
      isNew && exampleWriter(typed, (lines) => show({ ...typed(), text: asText(lines) })),
      controls.intents,
      field("Tests", controls.tests, "One a line. They are never learnt, and a change that sends one elsewhere is rejected."),
      field("Availability", controls.availability),
      controls.slots,
      h("div", { class: "row end" }, discard, h("button", { class: "primary" }, "Preview the effect")),
      mistake),
  ];
}

function editSummary({ added, removed, edited }) {
  const lost = edited.flatMap(({ was, now, lostSlots }) => [
    ...lostSlots.map(({ name, value }) => `“${utteranceOf(now)}” loses its slot “${name}”, because “${value}” is no longer in it.`),
    ...(was.intent && !now.intent ? [`“${utteranceOf(now)}” has no intent. The line that it replaces had “${was.intent}”. Set one under Intents.`] : []),
  ]);
  const bare = added.filter((example) => !example.intent).length;
  if (bare && removed.some((example) => example.intent || example.slots?.length)) {
    lost.push(`This removes lines with an intent or slots, and adds ${count(bare, "line")} with neither.`);
  }
  const rows = [
    ...edited.map(({ was, now }) => ["Edited", was, now]),
    ...removed.map((was) => ["Removed", was, ""]),
    ...added.map((now) => ["Added", "", now]),
  ];
  const row = ([change, was, now]) => [change, exampleView(was), exampleView(now)];
  return [
    warningList(lost),
    rows.length > 0 && [h("h3", {}, "Your lines"), paged(rows, (some) => table(["Change", "Before", "After"], some.map(row), "prose edits"))],
  ];
}
