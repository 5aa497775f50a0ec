// Every element is built here, and strings become text nodes, so users' text is never markup.

import { isTemporary } from "./http.js";
import { inPageWords } from "./wording.js";

export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces an element's children, leaving out those that a condition turned to null or false. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** Like `fill`, for content that may be in use. The focus stays on the control of the same name. */
export function redraw(element, ...children) {
  const nameOf = (control) => `${control.tagName} ${control.ariaLabel ?? (control.closest("label") ?? control).textContent}`;
  const focused = element.contains(document.activeElement) && nameOf(document.activeElement);
  fill(element, children);
  if (!focused || element.contains(document.activeElement)) return element;
  const again = [...element.querySelectorAll("a, summary, :enabled")].find((control) => nameOf(control) === focused);
  (again ?? element.closest("[tabindex]"))?.focus({ preventScroll: true });
  return element;
}

/** Runs `change`, then scrolls so that `element` is where it was in the window. */
export function keepingPlace(element, change) {
  const { top } = element.getBoundingClientRect();
  change();
  scrollBy(0, element.getBoundingClientRect().top - top);
}

/** A page that `draw` makes anew whenever the model changes. */
export async function livePage(draw) {
  const page = h("div", { class: "stack" }, await draw());
  return Object.assign(page, { refresh: async () => redraw(page, await draw()) });
}

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label);

export const note = (...text) => h("p", { class: "muted" }, text);

/** For an error, or for a plain message. One that an outage caused is taken away when that ends. */
export const problem = (error) =>
  h("p", { class: "problem", role: "alert", "data-temporary": isTemporary(error) }, inPageWords(error.message ?? error));

/** A name that wraps after its separators, as in "github/" and "add_", before it breaks anywhere else. */
export const breakable = (name) => name.split(/(?<=[_/.])|(?<=\p{Ll})(?=\p{Lu})/u).flatMap((part, place) => (place ? [h("wbr"), part] : [part]));

export const tick = (label, checked, set, attributes = {}) =>
  h("label", { class: "tick" },
    h("input", { type: "checkbox", checked, onchange: ({ target }) => set(target.checked), ...attributes }),
    h("span", { dir: "auto" }, breakable(label)));

export const field = (label, control, hint) =>
  h("div", { class: "field" }, h("label", {}, h("span", {}, label), control), hint && note(hint));

export const heading = (title, ...actions) =>
  h("div", { class: "heading" }, h("h1", { dir: "auto" }, breakable(title)), h("div", { class: "row" }, actions));

export const table = (columns, rows, kind) =>
  h("table", { class: kind },
    h("thead", {}, h("tr", {}, columns.map((column) => h("th", { scope: "col" }, column)))),
    h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map(tableCell)))));

/** Its words stay whole, unless one is so long that it would make the table wider than a phone. */
function tableCell(content) {
  const cell = h("td", {}, content);
  const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) if (/\S{14}/.test(texts.currentNode.data)) cell.className = "long";
  return cell;
}

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const percent = (share) => (share == null ? "unknown" : `${Math.round(share * 100)}%`);

export function bar(share, tone = "") {
  const filled = h("span", { class: tone });
  filled.style.width = `${(share ?? 0) * 100}%`;
  return h("span", { class: "measure" },
    h("span", { class: "bar", "aria-hidden": "true" }, filled), h("span", {}, percent(share)));
}

export const accuracyBar = (share) => bar(share, share < 0.7 ? "weak" : "");

export const domainHash = (name) => `#domains/show/${encodeURIComponent(name)}`;

export const domainLink = (name) => h("a", { href: domainHash(name), dir: "auto" }, breakable(name));

/** The suggestions of every input whose `list` is "domain-names". */
export const offerNames = (domains) =>
  fill(document.getElementById("domain-names"), domains.map(({ name }) => h("option", { value: name })));

export const noDomainsYet = () =>
  note("There are no domains yet. ", h("a", { href: "#domains/new" }, "Add one"), " or ",
    h("a", { href: "#domains/upload" }, "import a file"), ".");

export const moment = (iso) =>
  h("time", { datetime: iso }, new Date(iso).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }));

/** An utterance with its slots marked. Offsets count code points, and JavaScript's strings do not. */
export function marked(utterance, slots) {
  const points = [...utterance];
  const parts = [];
  let done = 0;
  for (const { name, start, end, canonical } of (slots ?? []).toSorted((a, b) => a.start - b.start)) {
    const label = h("small", {}, canonical ? `${name} = ${canonical}` : name);
    parts.push(points.slice(done, start).join(""), h("mark", {}, points.slice(start, end).join(""), label));
    done = end;
  }
  return h("span", { dir: "auto" }, parts, points.slice(done).join(""));
}

/** A stored example, which is a text or an object. */
export const exampleView = (example) => [
  marked(example.utterance ?? example, example.slots),
  example.intent && [" ", h("span", { class: "badge" }, example.intent)],
  example.source === "feedback" && [" ", h("span", { class: "badge" }, "from feedback")],
  example.source === "llm" && [" ", h("span", { class: "badge" }, "from the language model")],
  example.enabled_domains?.length > 0 && [" ", h("span", { class: "badge" }, `${example.restrict ? "restricted to" : "with"} ${example.enabled_domains.join(", ")}`)],
];

/** Draws a long list a hundred items at a time. `memory.shown` holds how many, between redraws. */
export function paged(items, draw, memory = {}, first = 100) {
  const page = h("div", { tabindex: -1 });
  const show = (shown) => {
    memory.shown = shown;
    const more = () => show(shown + 100).focus({ preventScroll: true });
    const left = items.length - shown;
    return fill(page, draw(items.slice(0, shown)),
      left > 0 && button(`Show more (${left.toLocaleString("en")} left)`, more, { class: "more" }));
  };
  return show(memory.shown ?? first);
}

export function openDialog(title, ...content) {
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() },
    h("h2", { dir: "auto" }, breakable(title)), content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
