// Choosing the enabled domains of a query.

import { button, count, h, noDomainsYet, note, redraw, tick } from "./elements.js";
import { matcher } from "./search.js";

const CHOICES_SHOWN = 40;

/** It writes `enabled` and `restrict` into `query`, then calls `changed`. `offer` gives it the domains. */
export function enabledPicker(query, changed) {
  const search = h("input", { type: "search", "aria-label": "Find a domain", placeholder: "Find a domain", oninput: draw });
  const choices = h("div", { class: "choices" });
  const restrict = h("div");
  const element = h("div", { class: "stack" });
  const controls = [
    note("A user's enabled domains are preferred."),
    search,
    choices,
    h("div", { class: "row spread" }, restrict, button("Clear", () => { enable([]); draw(); changed(); }, { class: "small" })),
  ];
  let names = [];

  /** With no domain left to answer, a restriction would refuse everything. */
  function enable(enabled) {
    Object.assign(query, { enabled, restrict: query.restrict && enabled.length > 0 });
    redraw(restrict, tick("Answer only these", query.restrict, (on) => { query.restrict = on; changed(); }));
  }

  const choice = (name) =>
    tick(name, query.enabled.includes(name), (on) => {
      enable(on ? [...query.enabled, name] : query.enabled.filter((other) => other !== name));
      changed();
    });

  function draw() {
    const matches = matcher(search.value);
    const others = names.filter((name) => !query.enabled.includes(name) && matches(name));
    redraw(choices, [...query.enabled, ...others.slice(0, CHOICES_SHOWN)].map(choice),
      others.length > CHOICES_SHOWN && note(`Search to reach ${count(others.length - CHOICES_SHOWN, "other")}.`));
  }

  /** `domains` is null where the key may not list them. */
  function offer(domains) {
    const offered = (domains ?? []).filter(({ availability }) => availability !== "never").map(({ name }) => name).sort();
    if (offered.length > 0 && offered.join("\n") === names.join("\n")) return;
    names = offered;
    enable(query.enabled.filter((name) => names.includes(name)));
    draw();
    if (!domains) redraw(element, note("Listing the domains needs the admin key."));
    else if (names.length === 0) redraw(element, noDomainsYet());
    else if (!element.contains(search)) redraw(element, controls);
  }

  return { element, offer };
}
