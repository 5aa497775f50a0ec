import { call, domainPath } from "./api.js";
import { availabilityBadge } from "./domains.js";
import { accuracyBar, button, count, domainLink, h, heading, marked, note, paged, table } from "./elements.js";
import { confirmChange } from "./jobs.js";

export async function domainPage(name) {
  const domain = await call("GET", domainPath(name));

  async function remove() {
    const consequence = "It will no longer be answered. Restoring an earlier version brings it back, while that version is kept.";
    if (await confirmChange(`Delete ${name}?`, consequence, "Delete", "DELETE", domainPath(name))) {
      location.hash = "domains";
    }
  }

  return h("div", { class: "stack" },
    heading(name,
      button("Delete", remove),
      h("a", { class: "button primary", href: `#domains/edit/${encodeURIComponent(name)}` }, "Edit")),
    note(domain.description, availabilityBadge(domain)),
    h("div", { class: "columns" },
      h("section", { class: "card stack" },
        h("h2", {}, count(domain.examples.length, "example")),
        paged(domain.examples, (some) => h("ul", { class: "examples" }, some.map(example)))),
      h("section", { class: "card stack" }, quality(domain))));
}

const example = (sent) =>
  h("li", { class: "row spread" },
    marked(sent.utterance ?? sent, sent.slots), sent.intent && h("span", { class: "badge" }, sent.intent));

const quality = ({ accuracy, accuracy_samples, confused_with, metadata }) => [
  h("h2", {}, "Held-out accuracy"),
  accuracy == null
    ? note("Unknown: there are too few examples to hold some out.")
    : [accuracyBar(accuracy), note(`On ${count(accuracy_samples, "example")} that training did not see.`)],
  h("h2", {}, "Confused with"),
  confused_with.length
    ? table(["Domain", "Examples"], confused_with.map((rival) => [domainLink(rival.domain), rival.count]))
    : note("No held-out example goes to another domain."),
  Object.keys(metadata ?? {}).length > 0 && [h("h2", {}, "Metadata"), h("pre", {}, JSON.stringify(metadata, null, 2))],
];
