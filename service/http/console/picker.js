// Choosing the enabled domains of a query.

import { button, count, h, noDomainsYet, note, redraw, tick } from "./elements.js";
import { namesLike } from "./names.js";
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
    h("div", { class: "row spread" }, restrict, button("Clear", () => { enable([], false); draw(); changed(); }, { class: "small" })),
  ];
  let names = [];

  function enable(enabled, restricted = query.restrict) {
    Object.assign(query, { enabled, restrict: restricted });
    redraw(restrict, tick("Answer only these", query.restrict, (on) => { query.restrict = on; changed(); }));
  }

  const choice = (name) =>
    tick(name, query.enabled.includes(name), (on) => {
      enable(on ? [...query.enabled, name] : query.enabled.filter((other) => other !== name));
      changed();
    });

  /** A search shows only its matches, with the very name first. Otherwise the ticked ones are first. */
  function draw() {
    const found = names.filter(matcher(search.value));
    const first = search.value.trim() ? namesLike(search.value, found) : query.enabled;
    const others = found.filter((name) => !first.includes(name));
    const hidden = query.enabled.filter((name) => !found.includes(name)).length;
    redraw(choices, [...first, ...others.slice(0, CHOICES_SHOWN)].map(choice),
      found.length === 0 && note("No domain is named like that."),
      others.length > CHOICES_SHOWN && note(`Search to reach ${count(others.length - CHOICES_SHOWN, "other")}.`),
      hidden > 0 && note(`The search hides ${count(hidden, "ticked domain")}.`));
    choices.scrollTop = 0;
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
