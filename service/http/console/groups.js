// Groups of messages that no domain covers, each with a form that makes a domain of it.

import { domainPath } from "./api.js";
import { previewChange } from "./change.js";
import { button, count, domainLink, field, fill, h, note, paged, problem, redraw, tick } from "./elements.js";
import { remembered } from "./memory.js";

const GROUPS_SHOWN = 8;
const REFUSALS = "out_of_scope";

/** `applied` is called with a group's chosen messages, once they have been learnt. */
export function groupList(applied) {
  const list = h("div");
  const element = h("section", { class: "card stack", "aria-label": "Missing domains", tabindex: -1 },
    h("h2", {}, "Missing domains"), list);
  const pointer = h("div", { class: "row" });
  const paging = {};
  let [groups, names] = [[], new Set()];

  const exists = (name) => names.has(name);

  function draw() {
    redraw(list, groups.length
      ? [note("These kinds of request fit no domain well. The likeliest is first."),
        paged(groups, (some) => some.map((group) => groupView(group, exists, learnt)), paging, GROUPS_SHOWN)]
      : note("No group of similar messages lacks a domain."));
  }

  function learnt(view, utterances) {
    view.remove();
    applied(utterances);
  }

  /** A group that is open stays as it is, since a name may be half typed. */
  function update(newGroups, newNames) {
    [groups, names] = [newGroups, newNames];
    // Labelled first, a missing domain's messages would be learnt as ones to refuse.
    redraw(pointer, groups.length > 0 && [
      note(`${count(groups.length, "group")} of messages may need a new domain. Add those before you label.`),
      button("Show missing domains", () => { element.scrollIntoView(); element.focus(); }, { class: "small" }),
    ]);
    if (!list.querySelector("details[open]")) draw();
  }

  return { element, pointer, update };
}

function groupView(group, exists, learnt) {
  const { size, words, utterances } = group;
  const view = h("details", { class: "group", name: "group", ontoggle: open },
    h("summary", {},
      h("strong", { dir: "auto" }, words.join(" ") || utterances[0]), " ",
      h("span", { class: "badge" }, count(size, "message")),
      h("span", { class: "muted sample", dir: "auto" }, utterances.slice(0, 3).join(" · "))));

  function open() {
    if (!view.open || view.querySelector("form")) return;
    view.append(groupForm(group, exists, (chosen) => learnt(view, chosen)));
    view.querySelector("input").focus();
    view.querySelector("input").select();
  }

  return view;
}

function groupForm({ words, nearest_domain, utterances }, exists, learnt) {
  const draft = remembered(`group ${utterances[0]}`, { name: words.slice(0, 2).join("_"), unticked: [] });
  const name = h("input", {
    required: true, list: "domain-names", autocomplete: "off", dir: "auto", value: draft.name,
    oninput: () => { draft.name = name.value; describe(); },
  });
  const effect = h("span", { class: "muted", role: "status" });
  const mistake = h("div");
  const choices = h("div", { class: "choices", role: "group", "aria-label": "Examples" });

  const chosen = () => ({
    name: name.value.trim().normalize(),
    examples: utterances.filter((utterance) => !draft.unticked.includes(utterance)),
  });

  function describe() {
    const { name, examples } = chosen();
    fill(mistake);
    const these = count(examples.length, "example");
    if (name === REFUSALS) fill(effect, `Adds ${these} of what to refuse.`);
    else fill(effect, exists(name) ? `Adds ${these} to the existing domain ${name}.` : `Makes a domain of ${these}.`);
  }

  function drawChoices() {
    const set = (utterance) => (on) => {
      draft.unticked = on ? draft.unticked.filter((other) => other !== utterance) : [...draft.unticked, utterance];
      describe();
    };
    fill(choices, utterances.map((utterance) => tick(utterance, !draft.unticked.includes(utterance), set(utterance))));
    describe();
  }

  function tickAll(on) {
    draft.unticked = on ? [] : [...utterances];
    drawChoices();
  }

  function submit(event) {
    event.preventDefault();
    const { name, examples } = chosen();
    if (examples.length === 0) return fill(mistake, problem("Tick at least one message."));
    const applied = () => learnt(examples);
    const availability = name === REFUSALS ? "never" : "open";
    if (!exists(name)) return previewChange(`Add ${name}`, "POST", "domains", { name, examples, availability }, { applied });
    // The mark keeps them when the domain's own file is imported again.
    const add_examples = examples.map((utterance) => ({ utterance, source: "feedback" }));
    previewChange(`Add to ${name}`, "PATCH", domainPath(name), { add_examples }, { applied });
  }

  drawChoices();
  return h("form", { class: "stack", onsubmit: submit },
    field("Domain name", name, [
      nearest_domain && ["The nearest domain is ", domainLink(nearest_domain), ". "],
      `Name an existing domain to add these to it, or ${REFUSALS} to refuse them.`,
    ]),
    h("div", { class: "row spread" },
      h("strong", {}, "Untick the messages that do not belong"),
      h("div", { class: "row" }, button("Tick all", () => tickAll(true), { class: "small" }), button("Tick none", () => tickAll(false), { class: "small" }))),
    choices,
    mistake,
    h("div", { class: "row spread" }, effect, h("button", { class: "primary" }, "Preview the effect")));
}
