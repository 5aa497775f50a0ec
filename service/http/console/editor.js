import { call, domainPath } from "./api.js";
import { field, h, heading } from "./elements.js";
import { previewChange } from "./jobs.js";

const AVAILABILITY = {
  open: "open: answered to anyone",
  always: "always: enabled for everyone",
  enabled_only: "enabled_only: answered only where enabled",
  never: "never: examples of what to refuse",
};

const oneLine = (text) => text.replace(/[\r\n]+/g, " ").trim();

export function newPage() {
  const blank = { name: "", description: "", availability: "open" };
  return editor("Add a domain", blank, [], ({ lines, ...fields }) =>
    previewChange(`Add ${fields.name}`, "POST", "domains", { ...fields, examples: lines }));
}

/** Sends only what was edited, so the other examples keep their intents and slots. */
export async function editPage(name) {
  const domain = await call("GET", domainPath(name));
  const stored = domain.examples.map((example) => example.utterance ?? example);
  const before = new Set(stored.map(oneLine));
  return editor(`Edit ${name}`, domain, [...before], ({ lines, description, availability }) => {
    const after = new Set(lines);
    return previewChange(`Change ${name}`, "PATCH", domainPath(name), {
      add_examples: [...after].filter((line) => !before.has(line)),
      remove_examples: stored.filter((utterance) => !after.has(oneLine(utterance))),
      description: description === oneLine(domain.description ?? "") ? undefined : description,
      availability: availability === domain.availability ? undefined : availability,
    });
  });
}

function editor(title, domain, lines, save) {
  const isNew = !domain.name;
  const name = h("input", { required: true, dir: "auto", "data-focus": true });
  const description = h("input", { value: oneLine(domain.description ?? ""), dir: "auto" });
  const examples = h("textarea", { rows: 14, dir: "auto", "data-focus": true }, lines.map((line) => `${line}\n`).join(""));
  const availability = h("select", {}, Object.entries(AVAILABILITY).map(([value, label]) =>
    h("option", { value, selected: value === domain.availability }, label)));

  async function submit(event) {
    event.preventDefault();
    const fields = {
      name: domain.name || name.value.trim(),
      description: description.value.trim(),
      availability: availability.value,
      lines: examples.value.split("\n").map(oneLine).filter(Boolean),
    };
    if (await save(fields)) location.hash = `domains/show/${encodeURIComponent(fields.name)}`;
  }

  return h("div", { class: "stack narrow" },
    heading(title),
    h("form", { class: "card stack", onsubmit: submit },
      isNew && field("Name", name),
      field("Description", description, "It counts as an example."),
      field("Examples", examples, isNew
        ? "One a line. Varied wording helps more than many lines."
        : "One a line. A line that you leave as it is keeps its intent and slots."),
      field("Availability", availability),
      h("div", { class: "row end" }, h("button", { class: "primary" }, "Preview the effect"))));
}
