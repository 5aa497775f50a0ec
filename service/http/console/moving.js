// Renaming a domain, and merging it into another.

import { call, domainPath, listDomains } from "./api.js";
import { previewChange } from "./change.js";
import { domainHash, domainLink, field, fill, h, heading, note, offerNames, problem } from "./elements.js";
import { remembered } from "./memory.js";
import { cleanName, fittingNames, namesLike } from "./names.js";

export const moveHash = (action, name) => `#domains/${action}/${encodeURIComponent(name)}`;

export const renamePage = (name) =>
  namePage(`Rename ${name}`, name, "New name", {
    about: "It keeps its examples, its settings and all that it has learnt. Programs that use the old name must change.",
    preview(typed, others) {
      const [taken] = namesLike(typed, others);
      if (taken) return ["There is a domain named ", domainLink(taken), ". Choose another name, or ", h("a", { href: moveHash("merge", name) }, "merge the two"), "."];
      const now = cleanName(typed);
      if (now === name) return "That is its name already.";
      previewChange(`Rename ${name} to ${now}`, async () => {
        const { etag } = await call("GET", domainPath(name));
        return { method: "PATCH", path: domainPath(name), body: { name: now }, tag: etag, next: domainHash(now), mark: { renamed: [name, now] } };
      });
    },
  });

export const mergePage = (name) =>
  namePage(`Merge ${name}`, name, "Into the domain", {
    list: "domain-names",
    about: `Its examples move there with their intents and marks, and so do its slot types and what it has learnt. Then ${name} is gone.`,
    preview(typed, others) {
      const fitting = namesLike(typed, [name]).length && !namesLike(typed, others).length ? [] : fittingNames(typed, others);
      if (fitting.length !== 1) return fitting.length ? `Several domains fit “${typed}”. Type more.` : `No other domain is named like “${typed}”.`;
      const [into] = fitting;
      previewChange(`Merge ${name} into ${into}`, () => ({ method: "POST", path: `${domainPath(name)}/merge`, body: { into }, next: domainHash(into) }));
    },
  });

/** `preview` is given what was typed and the other domains' names. It returns what is wrong, if anything is. */
async function namePage(title, name, label, { list, about, preview }) {
  const draft = remembered(title, { typed: "" });
  const input = h("input", {
    list, value: draft.typed, required: true, autocomplete: "off", dir: "auto", "data-focus": true,
    oninput: () => { draft.typed = input.value; fill(mistake); },
  });
  const mistake = h("div");
  let others;

  async function refresh() {
    others = (await listDomains()).filter((domain) => domain.name !== name);
    offerNames(others);
  }

  function submit(event) {
    event.preventDefault();
    const wrong = preview(input.value.trim(), others.map((domain) => domain.name));
    fill(mistake, wrong && (typeof wrong === "string" ? problem(wrong) : h("p", { class: "problem", role: "alert" }, wrong)));
  }

  await Promise.all([refresh(), call("GET", domainPath(name))]);
  const page = h("div", { class: "stack narrow" },
    heading(title),
    h("form", { class: "card stack", onsubmit: submit },
      note(about),
      field(label, input),
      h("div", { class: "row end" }, h("button", { class: "primary" }, "Preview the effect")),
      mistake));
  return Object.assign(page, { refresh });
}
