import { call, listDomains } from "./api.js";
import { availabilityBadge } from "./domains.js";
import { button, count, field, fill, h, heading, note, paged, problem, table } from "./elements.js";
import { previewChange, warningList } from "./jobs.js";

export function uploadPage() {
  const chooser = h("input", { type: "file", "aria-label": "File", onchange: read, "data-focus": true });
  const prefix = h("input", { placeholder: "github/", onchange: read });
  const asDomain = h("input", { onchange: read });
  const textColumn = h("input", { onchange: read });
  const labelColumn = h("input", { onchange: read });
  const result = h("div", { class: "stack", "aria-live": "polite" });
  let latest = 0;

  async function read() {
    const [file] = chooser.files;
    if (!file) return;
    const mine = ++latest;
    const options = Object.entries({
      filename: file.name, prefix: prefix.value, as_domain: asDomain.value,
      text_column: textColumn.value, label_column: labelColumn.value,
    });
    fill(result, note(`Reading ${file.name}…`));
    const view = await Promise.all([
      call("POST", `files?${new URLSearchParams(options.filter(([, value]) => value))}`, file),
      listDomains(),
    ]).then(([found, live]) => contents(file.name, found, new Set(live.map(({ name }) => name))), problem);
    if (mine === latest) fill(result, view);
  }

  function drop(event) {
    event.preventDefault();
    const { files } = event.dataTransfer;
    if (files.length !== 1) return fill(result, problem(new Error("Drop one file at a time.")));
    chooser.files = files;
    read();
  }

  return h("div", { class: "stack narrow", ondragover: (event) => event.preventDefault(), ondrop: drop },
    heading("Import a file"),
    h("div", { class: "card stack" },
      h("div", { class: "drop stack" },
        h("strong", {}, "Drop a file here, or choose one"),
        note("A spreadsheet, JSON, a list of tools, or an export from Rasa, Dialogflow, Alexa, LUIS or Snips."),
        chooser),
      h("details", {},
        h("summary", {}, "Options"),
        h("div", { class: "pair" },
          field("Prefix", prefix, "It goes before each name."),
          field("As one domain named", asDomain, "The labels become its intents."),
          field("Text column", textColumn, "Where its heading is not a usual one."),
          field("Label column", labelColumn)))),
    result);
}

function contents(filename, { domains, skipped, warnings }, live) {
  async function preview() {
    const body = { domains, replace: true };
    if (await previewChange(`Import ${filename}`, "POST", "domains/batch", body)) location.hash = "domains";
  }

  const row = (domain) => [
    [domain.name, availabilityBadge(domain)],
    domain.examples?.length ?? 0,
    live.has(domain.name) ? h("span", { class: "badge ambiguous" }, "replaces the live one") : "new",
  ];
  return h("section", { class: "card stack" },
    h("div", { class: "row spread" },
      h("h2", {}, `${count(domains.length, "domain")} in ${filename}`),
      button("Preview the effect", preview, { class: "primary" })),
    skipped.length > 0 && [
      h("h3", {}, "Skipped"),
      h("ul", {}, skipped.map(({ reason, count, names }) =>
        h("li", {}, `${reason}: ${count} `, h("span", { class: "muted" }, names.join(", "))))),
    ],
    warningList(warnings),
    paged(domains, (some) => table(["Domain", "Examples", "Change"], some.map(row))));
}
