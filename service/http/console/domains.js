import { listDomains } from "./api.js";
import { accuracyBar, count, domainLink, fill, h, heading, note, paged, table } from "./elements.js";

const byName = new Intl.Collator(undefined, { numeric: true }).compare;
// An unknown accuracy comes last in both directions.
const ORDERS = {
  "Weakest first": (a, b) => (a.accuracy ?? 2) - (b.accuracy ?? 2),
  "Strongest first": (a, b) => (b.accuracy ?? -1) - (a.accuracy ?? -1),
  "Fewest examples": (a, b) => a.example_count - b.example_count,
  "By name": (a, b) => byName(a.name, b.name),
};

export async function domainsPage() {
  const domains = (await listDomains()).sort(ORDERS["By name"]);
  const search = h("input", {
    type: "search", "aria-label": "Search domains", placeholder: "Search names and descriptions",
    oninput: draw, "data-focus": true,
  });
  const order = h("select", { "aria-label": "Order", onchange: draw },
    Object.keys(ORDERS).map((label) => h("option", {}, label)));
  const total = h("p", { class: "muted", role: "status" });
  const list = h("div");

  function draw() {
    const wanted = search.value.trim().toLowerCase();
    const found = domains.filter(({ name, description }) => `${name} ${description ?? ""}`.toLowerCase().includes(wanted));
    fill(total, wanted && `${found.length.toLocaleString("en")} of `, count(domains.length, "domain"));
    fill(list, found.length > 0 && paged(found.sort(ORDERS[order.value]), (some) =>
      table(["Domain", "Held-out accuracy", "Held out", "Examples"], some.map(row))));
  }

  draw();
  return h("div", { class: "stack" },
    heading("Domains",
      h("a", { class: "button", href: "#domains/upload" }, "Import a file"),
      h("a", { class: "button primary", href: "#domains/new" }, "Add a domain")),
    h("div", { class: "card stack" }, h("div", { class: "ask" }, search, order), total, list));
}

export const availabilityBadge = ({ availability }) =>
  (availability ?? "open") !== "open" && [" ", h("span", { class: "badge" }, availability)];

const row = (domain) => [
  [domainLink(domain.name), availabilityBadge(domain), h("div", { class: "clipped" }, note(domain.description))],
  accuracyBar(domain.accuracy),
  domain.accuracy_samples,
  domain.example_count,
];
