import { call, domainPath } from "./api.js";
import { previewChange } from "./change.js";
import { availabilityBadge } from "./domains.js";
import { accuracyBar, button, count, domainLink, exampleView, h, heading, livePage, note, paged, table } from "./elements.js";
import { moveHash } from "./moving.js";
import { slotTypesView } from "./slottypes.js";
import { trainingOf } from "./training.js";

export function domainPage(name) {
  const paging = {};

  function remove() {
    const summary = () => h("p", {}, "It will no longer be answered. The Versions page can restore it, while a version that has it is kept.");
    previewChange(`Delete ${name}?`, async () => {
      const { etag } = await call("GET", domainPath(name));
      return { method: "DELETE", path: domainPath(name), tag: etag, summary, next: "#domains" };
    }, { label: "Delete", risky: true });
  }

  return livePage(async () => {
    const domain = await call("GET", domainPath(name));
    const list = (some) => h("ul", { class: "examples" }, some.map((example) => h("li", {}, exampleView(example))));
    return [
      heading(name,
        button("Delete", remove),
        h("a", { class: "button", href: moveHash("merge", name) }, "Merge"),
        h("a", { class: "button", href: moveHash("rename", name) }, "Rename"),
        h("a", { class: "button primary", href: `#domains/edit/${encodeURIComponent(name)}` }, "Edit")),
      note(domain.description, availabilityBadge(domain)),
      h("div", { class: "columns" },
        h("section", { class: "card stack" },
          h("h2", {}, count(domain.examples.length, "example")),
          paged(domain.examples, list, paging)),
        h("section", { class: "card stack" }, quality(domain), trainingOf(name))),
    ];
  });
}

const quality = ({ accuracy, accuracy_samples, confused_with, metadata, slot_types, tests }) => [
  tests && [h("h2", {}, count(tests.length, "test")), paged(tests, (some) => h("ul", { class: "examples" }, some.map((test) => h("li", { dir: "auto" }, test))), {}, 10)],
  slot_types && [h("h2", {}, "Slot types"), slotTypesView(slot_types)],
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
