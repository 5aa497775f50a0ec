// The versions, and going back to one: as a whole, or for one domain.

import { call, domainPath } from "./api.js";
import { previewChange } from "./change.js";
import { changeDialog } from "./dialog.js";
import { breakable, button, fill, h, heading, livePage, moment, note, paged, problem, table } from "./elements.js";
import { versionInWords } from "./wording.js";

const TITLES = { added: "It brings back", updated: "It undoes the changes to" };

export function versionsPage() {
  const paging = {};
  const jobs = recentJobs();
  return livePage(async () => {
    const { versions } = await call("GET", "versions?limit=10000");
    const row = ({ version, created_at, change, author, message }) => [
      version,
      [breakable(versionInWords(change)), whyView(message)],
      [moment(created_at), author && ` by ${author}`],
      version === versions[0].version
        ? h("span", { class: "badge matched" }, "Live")
        : button("Restore", () => restoreVersion(version), { class: "small", "aria-label": `Restore version ${version}` }),
    ];
    return [
      heading("Versions"),
      h("div", { class: "card" }, versions.length
        ? paged(versions, (some) => table(["Version", "Change", "Made", "State"], some.map(row), "versions"), paging)
        : note("The first domain will make the first version.")),
      jobs,
    ];
  });
}

const whyView = (message) => message && h("p", { class: "muted why", dir: "auto" }, message);

/** Also those that made no version. They are read each time that it is opened. */
function recentJobs() {
  const list = h("div");
  const row = ({ kind, domains, status, error, created_at, author, message }) => [
    [breakable(versionInWords({ kind, domains, domain_count: domains.length })), whyView(message)],
    [status, whyView(error?.message)],
    [moment(created_at), author && ` by ${author}`],
  ];
  const read = () => call("GET", "jobs?limit=50").then(
    ({ jobs }) => fill(list, table(["Job", "State", "Asked"], jobs.map(row), "prose")),
    (error) => fill(list, problem(error)));
  return h("details", { class: "card", ontoggle: ({ target }) => target.open && read() }, h("summary", {}, "Recent jobs and previews"), list);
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
    const { description, availability, metadata, examples, slot_types, tests } = await domainAt(name, version);
    return {
      method: "PUT",
      path: domainPath(name),
      body: { description, availability, metadata, examples, slot_types, tests },
      summary: () => h("p", {}, `Its examples and settings become those of version ${version}. The other domains stay as they are.`),
      rows: { titles: TITLES, compare: comparing(version) },
    };
  });
}
