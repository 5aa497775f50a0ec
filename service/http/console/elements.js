// Every element is built here, and strings become text nodes, so users' text is never markup.

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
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

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label);

export const note = (...text) => h("p", { class: "muted" }, text);

export const problem = (error) => h("p", { class: "problem", role: "alert" }, error.message);

export const field = (label, control, hint) =>
  h("div", { class: "field" }, h("label", {}, h("span", {}, label), control), hint && note(hint));

export const heading = (title, ...actions) =>
  h("div", { class: "heading" }, h("h1", { dir: "auto" }, title), h("div", { class: "row" }, actions));

export const table = (columns, rows) =>
  h("table", {},
    h("thead", {}, h("tr", {}, columns.map((column) => h("th", { scope: "col" }, column)))),
    h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell))))));

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const percent = (share) => (share == null ? "unknown" : `${Math.round(share * 100)}%`);

export function bar(share, tone = "") {
  const filled = h("span", { class: tone });
  filled.style.width = `${(share ?? 0) * 100}%`;
  return h("span", { class: "measure" },
    h("span", { class: "bar", "aria-hidden": "true" }, filled), h("span", {}, percent(share)));
}

export const accuracyBar = (share) => bar(share, share < 0.7 ? "weak" : "");

export const domainLink = (name) =>
  h("a", { href: `#domains/show/${encodeURIComponent(name)}`, dir: "auto" }, name);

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

/** Draws a long list a hundred items at a time. */
export function paged(items, draw) {
  const page = h("div", { tabindex: -1 });
  const show = (shown) => {
    const more = () => show(shown + 100).focus({ preventScroll: true });
    const left = items.length - shown;
    return fill(page, draw(items.slice(0, shown)),
      left > 0 && button(`Show more (${left.toLocaleString("en")} left)`, more, { class: "more" }));
  };
  return show(100);
}

export function openDialog(title, ...content) {
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() },
    h("h2", {}, title), content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
