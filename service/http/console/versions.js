import { call } from "./api.js";
import { button, h, heading, note, paged, table } from "./elements.js";
import { confirmChange } from "./jobs.js";

function inWords({ kind, domains, domain_count, restored }) {
  if (restored) return `restore version ${restored}`;
  return `${kind} ${domains.slice(0, 3).join(", ")}${domain_count > 3 ? ` and ${domain_count - 3} more` : ""}`;
}

export async function versionsPage(reload) {
  const { versions } = await call("GET", "versions?limit=10000");

  async function restore(version) {
    const consequence = "Every domain goes back to how it was then. That makes a new version, so it can be undone.";
    if (await confirmChange(`Restore version ${version}?`, consequence, "Restore", "POST", `versions/${version}/restore`)) {
      reload();
    }
  }

  const row = ({ version, created_at, change }) => [
    version,
    inWords(change),
    h("time", { datetime: created_at }, new Date(created_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })),
    version === versions[0].version
      ? h("span", { class: "badge matched" }, "Live")
      : button("Restore", () => restore(version), { class: "small", "aria-label": `Restore version ${version}` }),
  ];
  return h("div", { class: "stack" },
    heading("Versions"),
    h("div", { class: "card" }, versions.length
      ? paged(versions, (some) => table(["Version", "Change", "Made", "State"], some.map(row)))
      : note("The first domain will make the first version.")));
}
