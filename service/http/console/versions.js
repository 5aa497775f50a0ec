// The versions, and going back to one: as a whole, or for one domain.

import { call, domainPath } from "./api.js";
import { previewChange } from "./change.js";
import { changeDialog } from "./dialog.js";
import { breakable, button, h, heading, livePage, moment, note, paged, table } from "./elements.js";
import { versionInWords } from "./wording.js";

const TITLES = { added: "It brings back", updated: "It undoes the changes to" };

export function versionsPage() {
  const paging = {};
  return livePage(async () => {
    const { versions } = await call("GET", "versions?limit=10000");
    const row = ({ version, created_at, change }) => [
      version,
      breakable(versionInWords(change)),
      moment(created_at),
      version === versions[0].version
        ? h("span", { class: "badge matched" }, "Live")
        : button("Restore", () => restoreVersion(version), { class: "small", "aria-label": `Restore version ${version}` }),
    ];
    return [
      heading("Versions"),
      h("div", { class: "card" }, versions.length
        ? paged(versions, (some) => table(["Version", "Change", "Made", "State"], some.map(row), "versions"), paging)
        : note("The first domain will make the first version.")),
    ];
  });
}

const domainAt = (name, version) => call("GET", `${domainPath(name)}?version=${version}`);

const comparing = (version) => (name) => Promise.all([call("GET", domainPath(name)), domainAt(name, version)]);

function restoreVersion(version) {
  const title = `Restore version ${version}?`;
  const dialog = changeDialog(title);
  const alone = (name) => () => {
    dialog.element.close();
    restoreDomain(name, version);
  };
  const action = ({ name, change }) =>
    change !== "deleted" && button("Restore only this", alone(name), { class: "small", "aria-label": `Restore only ${name}` });
  previewChange(title, () => ({
    method: "POST",
    path: `versions/${version}/restore`,
    summary: () => h("p", {}, "Every domain goes back to how it was then. That makes a new version, so it can be undone."),
    rows: { titles: TITLES, action, compare: comparing(version) },
  }), { label: "Restore", risky: true, dialog });
}

function restoreDomain(name, version) {
  previewChange(`Restore ${name} from version ${version}`, async () => {
    const { description, availability, metadata, examples, slot_types } = await domainAt(name, version);
    return {
      method: "PUT",
      path: domainPath(name),
      body: { description, availability, metadata, examples, slot_types },
      summary: () => h("p", {}, `Its examples and settings become those of version ${version}. The other domains stay as they are.`),
      rows: { titles: TITLES, compare: comparing(version) },
    };
  });
}
