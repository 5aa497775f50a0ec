import { listDomains } from "./api.js";
import { accuracyBar, count, domainLink, fill, h, heading, noDomainsYet, note, paged, redraw, table } from "./elements.js";
import { remembered } from "./memory.js";
import { matcher } from "./search.js";

const byName = new Intl.Collator(undefined, { numeric: true }).compare;
// An unknown accuracy comes last in both directions.
const ORDERS = {
  "Weakest first": (a, b) => (a.accuracy ?? 2) - (b.accuracy ?? 2),
  "Strongest first": (a, b) => (b.accuracy ?? -1) - (a.accuracy ?? -1),
  "Fewest examples": (a, b) => a.example_count - b.example_count,
  "By name": (a, b) => byName(a.name, b.name),
};

export async function domainsPage() {
  const view = remembered("domains", { search: "", order: "Weakest first" });
  const search = h("input", {
    type: "search", "aria-label": "Search domains", placeholder: "Search names and descriptions",
    value: view.search, oninput: change, "data-focus": true,
  });
  const order = h("select", { "aria-label": "Order", onchange: change },
    Object.keys(ORDERS).map((label) => h("option", { selected: label === view.order }, label)));
  const total = h("p", { class: "muted", role: "status" });
  const list = h("div");
  let domains;

  function change() {
    Object.assign(view, { search: search.value, order: order.value, shown: undefined });
    draw();
  }

  function draw() {
    const matches = matcher(view.search);
    const found = domains.filter(({ name, description }) => matches(`${name} ${description ?? ""}`));
    const rows = (some) => table(["Domain", "Held-out accuracy", "Held out", "Examples"], some.map(row), "domains");
    fill(total, view.search.trim() && `${found.length.toLocaleString("en")} of `, count(domains.length, "domain"));
    redraw(list, domains.length === 0 && noDomainsYet(), found.length > 0 && paged(found.sort(ORDERS[order.value]), rows, view));
  }

  async function refresh() {
    domains = (await listDomains()).sort(ORDERS["By name"]);
    draw();
  }

  await refresh();
  const page = h("div", { class: "stack" },
    heading("Domains",
      h("a", { class: "button", href: "#domains/upload" }, "Import a file"),
      h("a", { class: "button primary", href: "#domains/new" }, "Add a domain")),
    h("div", { class: "card stack" }, h("div", { class: "ask" }, search, order), total, list));
  return Object.assign(page, { refresh });
}

export const availabilityBadge = ({ availability }) =>
  (availability ?? "open") !== "open" && [" ", h("span", { class: "badge" }, availability)];

const row = (domain) => [
  [domainLink(domain.name), availabilityBadge(domain), h("div", { class: "clipped" }, note(domain.description))],
  accuracyBar(domain.accuracy),
  domain.accuracy_samples,
  domain.example_count,
];
