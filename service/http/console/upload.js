// Importing a file. The service merges it with the stored domains, as for `hotroute import`.

import { call, domainPath, listDomains } from "./api.js";
import { previewChange } from "./change.js";
import { availabilityBadge } from "./domains.js";
import { breakable, count, field, fill, h, heading, note, paged, problem, table, tick } from "./elements.js";
import { warningList } from "./report.js";

const TYPING_PAUSE_MS = 400;
const MERGES = {
  update: "Replace their examples with the file's",
  append: "Add to their examples",
};

export function uploadPage() {
  const chooser = h("input", { type: "file", required: true, "aria-label": "File", onchange: read, oncancel: read, "data-focus": true });
  const options = {
    prefix: h("input", { placeholder: "github/" }),
    as_domain: h("input"),
    text_column: h("input"),
    label_column: h("input"),
  };
  const result = h("div", { class: "stack", "aria-live": "polite" });
  let merge = "update";
  let reading = 0;
  let typing;
  let opening = false;

  /** Resolves to what the file holds now, or to null. */
  async function read() {
    clearTimeout(typing);
    const [file] = chooser.files;
    if (!file) return null;
    const given = Object.entries(options).map(([name, input]) => [name, input.value]).filter(([, value]) => value);
    const mine = ++reading;
    const show = (view) => reading === mine && fill(result, view);
    show(note(`Reading ${file.name}…`));
    // A browser refuses to read a file that was changed after it was chosen.
    const bytes = await file.arrayBuffer().catch(() => null);
    if (!bytes) {
      if (reading === mine) chooser.value = "";
      show(problem(`${file.name} was changed or moved after you chose it. Choose it again.`));
      return null;
    }
    try {
      const path = `files?${new URLSearchParams([["filename", file.name], ...given])}`;
      const [found, live] = await Promise.all([call("POST", path, new Blob([bytes])), listDomains()]);
      show(contents(file.name, found, new Set(live.map(({ name }) => name))));
      return found;
    } catch (error) {
      show(problem(error));
      return null;
    }
  }

  function readAfterTyping() {
    clearTimeout(typing);
    typing = setTimeout(read, TYPING_PAUSE_MS);
  }

  async function preview(event) {
    event.preventDefault();
    if (opening) return;
    opening = true;
    const [{ name }, found] = [chooser.files[0], await read()];
    opening = false;
    if (!found || !result.isConnected) return;
    previewChange(`Import ${name}`, () => ({ ...importOf(found.domains, merge), instead: importOf(found.domains, "append") }));
  }

  function drop(event) {
    event.preventDefault();
    const { files } = event.dataTransfer;
    if (files.length !== 1) return fill(result, problem("Drop one file at a time."));
    chooser.files = files;
    read();
  }

  const page = h("div", { class: "stack narrow", ondragover: (event) => event.preventDefault(), ondrop: drop },
    heading("Import a file"),
    h("form", { class: "card stack", onsubmit: preview },
      h("div", { class: "drop stack" },
        h("strong", {}, "Drop a file here, or choose one"),
        note("A spreadsheet, JSON, Parquet, a list of tools, an OpenAPI file, or an export from Rasa, Dialogflow, Lex, Alexa, Watson, LUIS, wit.ai and others."),
        chooser),
      h("fieldset", { class: "field" },
        h("legend", {}, "For domains that exist"),
        Object.entries(MERGES).map(([value, label]) =>
          tick(label, value === merge, () => { merge = value; }, { type: "radio", name: "merge" })),
        note("Both keep the examples learnt from feedback or from the language model, and the settings that the file does not give.")),
      h("details", { oninput: readAfterTyping },
        h("summary", {}, "Options"),
        h("div", { class: "pair" },
          field("Prefix", options.prefix, "It goes before each name."),
          field("As one domain named", options.as_domain, "The labels become its intents."),
          field("Text column", options.text_column, "Where its heading is not a usual one."),
          field("Label column", options.label_column))),
      h("div", { class: "row end" }, h("button", { class: "primary" }, "Preview the effect"))),
    result);
  // An outage's error is taken away when it ends, which leaves the file unread.
  return Object.assign(page, { refresh: () => result.firstChild || read() });
}

function contents(filename, { domains, skipped, warnings }, live) {
  const row = (domain) => [
    [breakable(domain.name), availabilityBadge(domain)],
    domain.examples?.length ?? 0,
    live.has(domain.name) ? h("span", { class: "badge ambiguous" }, "exists") : "new",
  ];
  return h("section", { class: "card stack" },
    h("h2", {}, `${count(domains.length, "domain")} in ${filename}`),
    skipped.length > 0 && [
      h("h3", {}, "Skipped"),
      h("ul", {}, skipped.map(({ reason, count, names }) =>
        h("li", {}, `${reason}: ${count} `, h("span", { class: "muted" }, names.join(", "))))),
    ],
    warningList(warnings),
    paged(domains, (some) => table(["Domain", "Examples", "State"], some.map(row))));
}

function importOf(domains, merge) {
  // An import keeps the slot types and the keys of metadata that the file does not give.
  async function compare(name) {
    const [live, given] = [await call("GET", domainPath(name)), domains.find((domain) => domain.name === name)];
    return [live, { slot_types: { ...live.slot_types, ...given?.slot_types }, metadata: { ...live.metadata, ...given?.metadata } }];
  }

  return { method: "POST", path: "domains/batch", body: { domains, merge }, rows: { compare }, next: "#domains" };
}
