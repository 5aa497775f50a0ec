// Labelling the review's messages one at a time. Labels stay in the tab until they are applied.

import { call } from "./api.js";
import { applyChange } from "./change.js";
import { bar, button, count, fill, h, note, paged, problem, redraw } from "./elements.js";
import { remembered } from "./memory.js";
import { matcher } from "./search.js";

const REASONS = { unsure: "Unsure", unknown: "Fits no domain", sample: "Drawn at random" };
const LABELS_SHOWN = 3;

// The steps whose labels are being learnt. They are kept until that has succeeded.
const inFlight = new Set();

/** `applied` is called when a batch has been learnt. Its keys work until `signal` aborts. */
export function labellingQueue(signal, applied) {
  // A step is {item, domain} for a label, and {item, skipped} for a skip. The newest is last.
  const work = remembered("review", { steps: [] });
  const message = h("div", { class: "stack", "aria-live": "polite" });
  const choices = h("div", { class: "keys" });
  const other = h("input", {
    list: "domain-names", required: true, autocomplete: "off", dir: "auto",
    "aria-label": "Another domain", placeholder: "Another domain", "aria-keyshortcuts": "D",
    onkeydown: ({ key }) => key === "Escape" && element.focus({ preventScroll: true }),
  });
  const otherForm = h("form", { class: "ask other", onsubmit: chooseOther }, h("kbd", { "aria-hidden": "true" }, "D"), other, h("button", {}, "Choose"));
  const mistake = h("div");
  const batch = h("div", { class: "stack batch" });
  const element = h("section", { class: "card stack", "aria-label": "Queue", tabindex: -1, "data-focus": true },
    message, choices, otherForm, mistake, batch);
  const paging = {};
  let [items, domains, current, keys] = [[], new Set(), null, new Map()];

  const unsent = () => work.steps.filter((step) => !inFlight.has(step));
  const labels = () => unsent().filter((step) => !step.skipped);

  function waiting() {
    const done = new Set(work.steps.map(({ item }) => item.utterance));
    return items.filter(({ utterance }) => !done.has(utterance));
  }

  function show(item = waiting()[0]) {
    current = item;
    other.value = "";
    fill(mistake);
    draw();
  }

  function take(step) {
    work.steps.push({ item: current, ...step });
    show();
  }

  function undo(step = unsent().at(-1)) {
    if (!step) return;
    work.steps = work.steps.filter((each) => each !== step);
    show(step.item);
  }

  function chooseOther(event) {
    event.preventDefault();
    const typed = other.value.trim().normalize();
    const fitting = domains.has(typed) ? [typed] : [...domains].filter(matcher(typed));
    if (fitting.length !== 1) {
      const cause = fitting.length ? `${count(fitting.length, "domain")} fit “${typed}”. Type more.` : `No domain is named like “${typed}”.`;
      return fill(mistake, problem(cause));
    }
    element.focus({ preventScroll: true });
    take({ domain: fitting[0] });
  }

  /** These have been learnt, so they need no label, and one that is waiting is out of date. */
  function forget(utterances) {
    const learnt = new Set(utterances);
    work.steps = work.steps.filter(({ item }) => !learnt.has(item.utterance));
    items = items.filter(({ utterance }) => !learnt.has(utterance));
  }

  function apply() {
    const steps = labels();
    const body = {
      items: steps.map(({ item: { utterance, enabled_domains, restrict }, domain }) => ({ utterance, domain, enabled_domains, restrict })),
      learn: true,
    };
    for (const step of steps) inFlight.add(step);
    element.focus({ preventScroll: true });
    draw();
    applyChange(`Learn ${count(steps.length, "label")}`, async () => (await call("POST", "feedback/batch", body)).job, {
      applied() {
        forget(steps.map(({ item }) => item.utterance));
        applied();
      },
      ended() {
        for (const step of steps) inFlight.delete(step);
        draw();
      },
    });
  }

  /** A button that this key presses too. A double click would label two messages, and counts once. */
  function keyed(key, label, action, attributes) {
    keys.set(key, action);
    const click = ({ detail }) => (detail < 2 || key === "U") && action();
    return button([h("kbd", { "aria-hidden": "true" }, key), label], click, { "aria-keyshortcuts": key, ...attributes });
  }

  function choicesFor({ domain, confidence, candidates }) {
    const named = (text, name, share) => [h("span", {}, text, h("strong", { dir: "auto" }, name)), bar(share, name === domain ? "won" : "")];
    const others = candidates.filter((each) => each.domain !== domain && domains.has(each.domain)).slice(0, 9);
    const refuse = () => take({ domain: null });
    keys.set("D", () => other.focus()).set("R", refuse);
    return [
      domain === null && keyed("A", h("span", {}, "Accept the refusal"), refuse, { class: "suggested" }),
      domains.has(domain) && keyed("A", named("Accept ", domain, confidence), () => take({ domain }), { class: "suggested" }),
      others.map((each, place) => keyed(`${place + 1}`, named("Correct to ", each.domain, each.confidence), () => take({ domain: each.domain }))),
      domain !== null && keyed("R", h("span", {}, "Refuse: no domain should answer"), refuse),
    ];
  }

  function finished() {
    const skipped = work.steps.filter((step) => step.skipped).length;
    const unskip = () => {
      work.steps = work.steps.filter((step) => !step.skipped);
      show();
    };
    return [
      h("h2", {}, "Nothing is left to label"),
      note(labels().length ? "Apply your labels. The traffic is then read again with the new model." : "Review again when there is more traffic."),
      skipped > 0 && h("div", {}, button(`Show the ${count(skipped, "skipped message")}`, unskip)),
    ];
  }

  function batchView() {
    const steps = labels().toReversed();
    const row = (step) =>
      h("li", {},
        h("span", { dir: "auto" }, step.item.utterance),
        h("span", { class: `badge ${step.domain === step.item.domain ? "" : "ambiguous"}`, dir: "auto" },
          step.domain !== step.item.domain && "corrected: ", step.domain ?? "refuse"),
        button("Undo", () => undo(step), { class: "small", "aria-label": `Undo: ${step.item.utterance}` }));
    return [
      h("div", { class: "row spread" },
        h("span", { class: "muted" }, steps.length ? "Not applied yet" : "No labels yet"),
        h("div", { class: "row" },
          current && current.reason !== "sample" && keyed("S", "Skip", () => take({ skipped: true })),
          keyed("U", "Undo", () => undo(), { disabled: unsent().length === 0 }),
          button(steps.length ? `Apply ${count(steps.length, "label")}` : "Apply", apply, { class: "primary", disabled: steps.length === 0 }))),
      steps.length > 0 && paged(steps, (some) => h("ul", { class: "examples labels" }, some.map(row)), paging, LABELS_SHOWN),
    ];
  }

  function draw() {
    keys = new Map();
    otherForm.hidden = !current;
    redraw(message, current ? messageView(current, waiting().length) : finished());
    redraw(choices, current && choicesFor(current));
    redraw(batch, batchView());
  }

  function press(event) {
    const typing = event.target.closest("input, textarea, select, dialog, details[open]");
    if (typing || element.hidden || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    // On a keyboard with other letters, the key in that place counts.
    const action = keys.get(/^[a-z\d]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace(/^(Key|Digit)/, ""));
    if (!action) return;
    event.preventDefault();
    action();
  }

  /** Unless `afresh`, the message on screen stays, so that a key press cannot land on another one. */
  function update(newItems, names, afresh) {
    [items, domains] = [newItems, names];
    work.steps = work.steps.filter(({ domain }) => domain == null || domains.has(domain));
    if (current && !afresh) draw();
    else show(waiting().find(({ utterance }) => utterance === current?.utterance));
  }

  document.addEventListener("keydown", press, { signal });
  return { element, update, forget };
}

const messageView = ({ utterance, count: times, reason, similar, enabled_domains, restrict }, left) => [
  h("div", { class: "row spread" },
    h("div", { class: "row" },
      h("h2", {}, "Which domain should answer?"),
      h("span", { class: `badge ${reason === "sample" ? "" : "ambiguous"}` }, REASONS[reason] ?? reason),
      times > 1 && h("span", { class: "badge" }, `asked ${count(times, "time")}`)),
    h("span", { class: "muted" }, `${Math.max(left, 1).toLocaleString("en")} left`)),
  h("div", { class: "message" },
    h("p", { class: "utterance", dir: "auto" }, utterance),
    reason === "sample" && note("It measures the accuracy, so label it whatever it looks like."),
    similar.length > 0 && note("Also asked as: ", similar.map((text, place) => [place > 0 && " · ", h("bdi", {}, text)])),
    enabled_domains.length > 0 && note(restrict ? "Restricted to: " : "Enabled: ", enabled_domains.join(", "))),
];
