// Labelling the review's messages one at a time. Labels stay in the tab until they are applied.

import { call } from "./api.js";
import { previewChange } from "./change.js";
import { changeDialog } from "./dialog.js";
import { bar, breakable, button, count, fill, h, note, paged, problem, redraw } from "./elements.js";
import { addStep, dropErased, keyOf, removeSteps, steps, unsentSteps } from "./labels.js";
import { remembered } from "./memory.js";
import { cleanName, fittingNames, meantName, namesLike, REFUSALS } from "./names.js";
import { notify } from "./status.js";

const REASONS = { unsure: "Unsure", unknown: "Fits no domain", sample: "Drawn at random", disputed: "The language model disagrees" };
const LABELS_SHOWN = 3;
const LINE_HEIGHT = 32;

/** `refresh` reads the review and the domains again. Its keys work until `signal` aborts. */
export function labellingQueue(signal, refresh) {
  const made = remembered("domains made in the queue", { names: [] }).names;
  const message = h("div", { class: "stack", "aria-live": "polite" });
  const choices = h("div", { class: "keys" });
  const other = h("input", {
    list: "domain-names", required: true, autocomplete: "off", dir: "auto",
    "aria-label": "Another domain", placeholder: "Another domain", "aria-keyshortcuts": "D",
    onkeydown: ({ key }) => key === "Escape" && element.focus({ preventScroll: true }),
  });
  const otherForm = h("form", { class: "ask other", onsubmit: chooseOther }, h("kbd", { "aria-hidden": "true" }, "D"), other,
    h("button", {}, "Choose"), button("New domain", makeDomain));
  const mistake = h("div");
  const batch = h("div", { class: "stack batch" });
  const element = h("section", { class: "card stack", "aria-label": "Queue", tabindex: -1, "data-focus": true },
    message, choices, otherForm, batch, mistake);
  const paging = {};
  let [items, domains, version, current, keys] = [[], new Set(), 0, null, new Map()];
  let applying = false;

  const labels = () => unsentSteps().filter((step) => !step.skipped);

  function waiting() {
    const done = new Set(steps().map(({ item }) => item.utterance));
    return items.filter(({ utterance }) => !done.has(utterance));
  }

  function show(item = waiting()[0]) {
    current = item;
    other.value = "";
    fill(mistake);
    draw();
  }

  function take(step, item = current) {
    addStep(item, { ...step, version });
    show();
  }

  function undo(step = unsentSteps().at(-1)) {
    if (!step) return;
    removeSteps((each) => each === step);
    show(items.find(({ utterance }) => utterance === step.item.utterance) ?? { count: 1, similar: [], candidates: [], ...step.item });
  }

  function chooseOther(event) {
    event.preventDefault();
    const typed = cleanName(other.value);
    const fitting = meantName(typed, [...domains, REFUSALS]) === REFUSALS ? [REFUSALS] : fittingNames(typed, domains);
    if (fitting.length !== 1) {
      const cause = fitting.length ? `${count(fitting.length, "domain")} fit “${typed}”. Type more.` : `No domain is named like “${typed}”. New domain makes it.`;
      return fill(mistake, problem(cause));
    }
    element.focus({ preventScroll: true });
    take({ domain: fitting[0] === REFUSALS && !domains.has(REFUSALS) ? null : fitting[0] });
  }

  /** The domain starts with its name as its description. The message joins it as a label, so it still counts as a sample. */
  function makeDomain() {
    const [item, name] = [current, cleanName(other.value)];
    const [taken] = namesLike(name, [...domains, REFUSALS]);
    if (!name || taken) {
      other.focus();
      return fill(mistake, problem(name ? `The name ${taken} is taken. Choose gives the message that label.` : "Type the new domain's name first."));
    }
    made.push(name);
    previewChange(`Add ${name}`, () => ({
      method: "POST",
      path: "domains",
      body: { name, description: name.replace(/[_/-]+/g, " ").trim() || name },
      summary: () => h("p", {}, "The message then gets this label, and is its first example once you apply your labels."),
      async applied() {
        await refresh().catch(() => {});
        if (domains.has(name) && waiting().some(({ utterance }) => utterance === item.utterance)) take({ domain: name }, item);
      },
    }));
  }

  async function apply() {
    if (applying) return;
    applying = true;
    element.focus({ preventScroll: true });
    try {
      await Promise.all([dropErased(), refresh()]);
      fill(mistake);
      if (labels().length > 0) await send(labels());
    } catch (error) {
      fill(mistake, problem(error), note("Nothing has changed."));
    }
    applying = false;
    draw();
  }

  async function send(sent) {
    // Before its domain was made the message got another answer, and the accuracy must count that one.
    const told = ({ item: { utterance, enabled_domains, restrict, context, domain: predicted }, domain }) =>
      ({ utterance, domain, enabled_domains, restrict, context, ...(made.includes(domain) && { predicted }) });
    const items = sent.map(told);
    // Follow-ups are counted and not learnt, so a batch of only those makes no job.
    const verdicts = items.some(({ context }) => context) ? (await call("POST", "feedback/batch", { items, dry_run: true })).results : [];
    const whole = sent.filter((_, place) => !verdicts[place]?.follow_up);
    const sayCounted = () => whole.length < sent.length
      && notify("Follow-ups are not learnt", note(`${count(sent.length - whole.length, "follow-up")} counted, but not learnt.`));
    if (whole.length === 0) {
      await call("POST", "feedback/batch", { items });
      document.dispatchEvent(new CustomEvent("changeended", { detail: { learnt: sent.map(keyOf), succeeded: true } }));
      return sayCounted();
    }
    const change = {
      like: { kind: "feedback", domains: [...new Set(whole.map(({ domain }) => domain ?? REFUSALS))] },
      mark: { learnt: sent.map(keyOf) },
    };
    changeDialog(`Learn ${count(whole.length, "label")}`, { small: true }).apply(change, async () => {
      draw();
      const { job } = await call("POST", "feedback/batch", { items, learn: true });
      sayCounted();
      return job;
    });
  }

  /** A button that this key presses too. */
  function keyed(key, label, action, attributes) {
    keys.set(key, action);
    return button([h("kbd", { "aria-hidden": "true" }, key), label], () => action(), { "aria-keyshortcuts": key, ...attributes });
  }

  function disputedChoices({ domain, llm_domain }) {
    const choice = (text, name) => h("span", {}, text, h("strong", { dir: "auto" }, breakable(name ?? "a refusal")));
    const refuse = () => take({ domain: null });
    keys.set("D", () => other.focus()).set("R", refuse);
    return [
      keyed("A", choice("Keep your label: ", domain), () => take({ domain }), { class: "suggested" }),
      keyed("1", choice("Take the language model's: ", llm_domain), () => take({ domain: llm_domain })),
      domain !== null && llm_domain !== null && keyed("R", h("span", {}, "Refuse: no domain should answer"), refuse),
    ];
  }

  function choicesFor({ domain, confidence, candidates }) {
    const named = (text, name, share) => [h("span", {}, text, h("strong", { dir: "auto" }, breakable(name))), bar(share, name === domain ? "won" : "")];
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
    const skipped = steps().filter((step) => step.skipped).length;
    const unskip = () => {
      removeSteps((step) => step.skipped);
      show();
    };
    return [
      h("h2", {}, "Nothing is left to label"),
      note(labels().length ? "Apply your labels. The traffic is then read again with the new model." : "Review again when there is more traffic."),
      skipped > 0 && h("div", {}, button(`Show the ${count(skipped, "skipped message")}`, unskip)),
    ];
  }

  function batchView() {
    const [newestFirst, sending] = [labels().toReversed(), steps().length > unsentSteps().length];
    const row = (step) =>
      h("li", {},
        h("span", { dir: "auto" }, step.item.utterance),
        h("span", { class: `badge ${step.domain === step.item.domain ? "" : "ambiguous"}`, dir: "auto" },
          step.domain !== step.item.domain && "corrected: ", step.domain ?? "refuse"),
        button("Undo", () => undo(step), { class: "small", "aria-label": `Undo: ${step.item.utterance}` }));
    return [
      h("div", { class: "row spread" },
        h("span", { class: "muted" }, sending ? "Being applied…" : newestFirst.length ? "Not applied yet" : "No labels yet"),
        h("div", { class: "row" },
          current && keyed("S", "Skip", () => current.reason === "sample" || take({ skipped: true }), { disabled: current.reason === "sample" }),
          keyed("U", "Undo", () => undo(), { disabled: unsentSteps().length === 0, "data-repeats": "undo" }),
          button(newestFirst.length ? `Apply ${count(newestFirst.length, "label")}` : "Apply", apply, { class: "primary apply", disabled: newestFirst.length === 0 }))),
      newestFirst.length > 0 && paged(newestFirst, (some) => h("ul", { class: "examples labels" }, some.map(row)), paging, LABELS_SHOWN),
    ];
  }

  function draw() {
    keys = new Map();
    otherForm.hidden = !current;
    redraw(message, current ? messageView(current, waiting().length) : finished());
    redraw(choices, current && (current.reason === "disputed" ? disputedChoices : choicesFor)(current));
    redraw(batch, batchView());
  }

  function press(event) {
    const typing = event.target.closest("input, textarea, select, details[open]") || document.querySelector("dialog[open]");
    if (typing || element.hidden || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    // On a keyboard with other letters, the key in that place counts.
    const action = keys.get(/^[a-z\d]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace(/^(Key|Digit)/, ""));
    if (!action) return;
    event.preventDefault();
    // Nobody should label a message unseen, so the key first brings it into view.
    const { top } = (message.querySelector(".utterance") ?? message).getBoundingClientRect();
    if (top < 0 || top > innerHeight - LINE_HEIGHT) element.scrollIntoView();
    else action();
  }

  /**
   * The message on screen stays if it is still in the queue. Unless `afresh` it stays anyway, so that
   * a key press cannot land on another one.
   */
  function update(newItems, names, newVersion, afresh) {
    [items, domains, version] = [newItems, names, newVersion];
    const same = waiting().find(({ utterance }) => utterance === current?.utterance);
    if (!current || (afresh && !same)) return show();
    current = same ?? current;
    draw();
  }

  document.addEventListener("keydown", press, { signal });
  document.addEventListener("changeended", ({ detail: { learnt, succeeded } }) => {
    if (learnt && succeeded) items = items.filter((item) => !learnt.includes(keyOf({ item })));
    if (learnt) update(items, domains, version, true);
  }, { signal });
  return { element, update };
}

const messageView = ({ utterance, count: times, reason, similar, enabled_domains, restrict, context, follow_up }, left) => [
  h("div", { class: "row spread asking" },
    h("div", { class: "row" },
      h("h2", {}, "Which domain should answer?"),
      h("span", { class: `badge ${reason === "sample" ? "" : "ambiguous"}` }, REASONS[reason] ?? reason),
      follow_up && h("span", { class: "badge" }, "Follow-up"),
      times > 1 && h("span", { class: "badge" }, `asked ${count(times, "time")}`)),
    h("span", { class: "muted" }, `${Math.max(left, 1).toLocaleString("en")} left`)),
  h("div", { class: "message" },
    h("p", { class: "utterance", dir: "auto" }, utterance),
    context && note("After ", h("bdi", {}, context.domain), " answered",
      context.utterance && [" ", h("q", { dir: "auto" }, context.utterance)], context.bot && [" with ", h("q", { dir: "auto" }, context.bot)]),
    reason === "sample" && note("It measures the accuracy, so label it whatever it looks like."),
    similar.length > 0 && note("Also asked as: ", similar.map((text, place) => [place > 0 && " · ", h("bdi", {}, text)])),
    enabled_domains.length > 0 && note(restrict ? "Restricted to: " : "Enabled: ", enabled_domains.join(", "))),
];
