// Groups of messages that no domain covers, each with a form that makes a domain of it.

import { domainNames, domainPath } from "./api.js";
import { previewChange } from "./change.js";
import { button, count, domainLink, field, fill, h, note, paged, problem, redraw, tick } from "./elements.js";
import { erasedAmong } from "./labels.js";
import { fingerprint, remembered, save } from "./memory.js";
import { meantName, REFUSALS } from "./names.js";

const GROUPS_SHOWN = 8;

// From the fingerprint of a group's message to what was typed for that group: {name, unticked}.
const drafts = remembered("groups");

export function groupList() {
  const list = h("div");
  const element = h("section", { class: "card stack", "aria-label": "Missing domains", tabindex: -1 },
    h("h2", {}, "Missing domains"), list);
  const pointer = h("div", { class: "row pointer" });
  const paging = {};
  let [groups, names, stale] = [[], new Set(), false];

  function draw(opened) {
    redraw(list, groups.length
      ? [note("These kinds of request fit no domain well. The likeliest is first."),
        paged(groups, (some) => some.map((group) => groupView(group, () => names, group === opened)), paging, GROUPS_SHOWN)]
      : note("No group of similar messages lacks a domain."));
  }

  /**
   * A group that is open stays as it is, since a name may be half typed. With `afresh` it is drawn
   * anew too, because some of its messages may have been erased or learnt.
   */
  function update(newGroups, newNames, afresh) {
    const changed = JSON.stringify(newGroups) !== JSON.stringify(groups);
    [groups, names] = [newGroups, newNames];
    // Labelled first, a missing domain's messages would be learnt as ones to refuse.
    redraw(pointer, groups.length > 0
      ? [note(`${count(groups.length, "group")} of messages may need a new domain. Add those before you label.`),
        button("Show missing domains", () => { element.scrollIntoView(); element.focus(); }, { class: "small" })]
      : note("No domain seems to be missing."));
    stale ||= changed;
    const open = list.querySelector("details[open]");
    if (open && !(afresh && stale)) return;
    stale = false;
    draw(open && groups.find(({ utterances }) => utterances.some((text) => open.utterances.includes(text))));
    if (afresh) forgetDrafts(groups);
  }

  return { element, pointer, update };
}

/** A name that was typed for a group may be made of its messages' words, so it goes with them. */
function forgetDrafts(groups) {
  const listed = new Set(groups.flatMap(({ utterances }) => utterances.map(fingerprint)));
  for (const key of Object.keys(drafts)) if (!listed.has(key)) delete drafts[key];
  save();
}

function groupView(group, names, isOpen) {
  const { size, words, utterances } = group;
  const view = h("details", { class: "group", name: "group", open: isOpen, ontoggle: open },
    h("summary", {},
      h("strong", { dir: "auto" }, words.join(" ") || utterances[0]), " ",
      h("span", { class: "badge" }, count(size, "message")),
      h("span", { class: "muted sample", dir: "auto" }, utterances.slice(0, 3).join(" · "))),
    isOpen && groupForm(group, names));

  function open() {
    if (!view.open || view.querySelector("form")) return;
    view.append(groupForm(group, names));
    view.querySelector("input").focus();
    view.querySelector("input").select();
  }

  return Object.assign(view, { utterances });
}

function groupForm({ name: suggested, words, nearest_domain, utterances }, names) {
  const keys = new Map(utterances.map((utterance) => [utterance, fingerprint(utterance)]));
  const draft = [...keys.values()].map((key) => drafts[key]).find(Boolean) ?? { unticked: [] };
  const name = h("input", {
    required: true, list: "domain-names", autocomplete: "off", dir: "auto", value: draft.name ?? suggested ?? words.slice(0, 2).join("_"),
    oninput: () => { draft.name = name.value; describe(); },
  });
  const effect = h("span", { class: "muted", role: "status" });
  const mistake = h("div");
  const choices = h("div", { class: "choices", role: "group", "aria-label": "Examples" });

  const isTicked = (utterance) => !draft.unticked.includes(keys.get(utterance));
  const chosen = () => ({ name: meantName(name.value, [...names(), REFUSALS]), examples: utterances.filter(isTicked) });

  function describe() {
    const { name, examples } = chosen();
    for (const key of keys.values()) delete drafts[key];
    // Under its first and last message, so that it outlives the loss of either.
    for (const utterance of [utterances[0], utterances.at(-1)]) drafts[keys.get(utterance)] = draft;
    fill(mistake);
    const these = count(examples.length, "example");
    if (name === REFUSALS) fill(effect, `Adds ${these} of what to refuse.`);
    else fill(effect, names().has(name) ? `Adds ${these} to the existing domain ${name}.` : `Makes a domain of ${these}.`);
  }

  function drawChoices() {
    const set = (key) => (on) => {
      draft.unticked = on ? draft.unticked.filter((other) => other !== key) : [...draft.unticked, key];
      describe();
    };
    fill(choices, utterances.map((utterance) => tick(utterance, isTicked(utterance), set(keys.get(utterance)))));
    describe();
  }

  function tickAll(on) {
    draft.unticked = on ? [] : [...keys.values()];
    drawChoices();
  }

  function submit(event) {
    event.preventDefault();
    const { name, examples } = chosen();
    if (examples.length === 0) return fill(mistake, problem("Tick at least one message."));
    previewChange(`Add ${names().has(name) ? "to " : ""}${name}`, () => learning(name, examples));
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
    h("div", { class: "row end" }, h("button", { class: "primary" }, "Preview the effect")),
    effect,
    mistake);
}

/** The write that gives this domain those of the messages that are still in the log. */
async function learning(typed, messages) {
  const [gone, names] = await Promise.all([erasedAmong(messages), domainNames()]);
  const [name, kept] = [meantName(typed, names), messages.filter((text) => !gone.includes(text))];
  if (kept.length === 0) throw new Error("All these messages have been erased.");
  // With this mark an import keeps them, and an erasure reaches them.
  const examples = kept.map((utterance) => ({ utterance, source: "feedback" }));
  const request = names.includes(name)
    ? { method: "PATCH", path: domainPath(name), body: { add_examples: examples } }
    : { method: "POST", path: "domains", body: { name, examples, availability: name === REFUSALS ? "never" : "open" } };
  return { ...request, mark: { learnt: kept.map(fingerprint) }, stillHolds: async () => (await erasedAmong(kept)).length === 0 };
}
