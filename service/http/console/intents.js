// The intent of each line in the editor.

import { lineEdits, linesOf, oneLine, utteranceOf } from "./edits.js";
import { fill, h, note, paged } from "./elements.js";
import { matcher } from "./search.js";

const LINES_SHOWN = 8;

/**
 * Like an input, it has a `value` and fires `input`. The value is JSON, from each line whose intent
 * was typed to that intent. `lines` gives the editor's text as it was and as it is. `draw` shows it anew.
 */
export function intentsEditor(examples, lines) {
  const stored = new Map(examples.map((example) => [oneLine(utteranceOf(example)), example.intent ?? ""]));
  const known = [...new Set(stored.values())].filter(Boolean).sort();
  const search = h("input", { type: "search", "aria-label": "Find a line", placeholder: "Find a line", oninput: draw });
  const list = h("div");
  const element = h("details", { open: known.length > 0, ontoggle: draw },
    h("summary", {}, "Intents"),
    h("div", { class: "stack" },
      note("An intent tells a domain's requests apart, such as on and off. New and reworded lines are first."),
      search,
      list,
      h("datalist", { id: "intent-names" }, known.map((name) => h("option", { value: name })))));
  const paging = {};
  let typed = new Map();

  function draw() {
    if (!element.open) return;
    const [before, after] = lines().map(linesOf);
    const reworded = new Map(lineEdits(examples, before, after).edited.map(({ now }) => [utteranceOf(now), now.intent ?? ""]));
    const found = after.filter(matcher(search.value));
    const row = (line) => {
      const untouched = stored.get(line) ?? reworded.get(line) ?? "";
      const set = ({ target }) => (target.value.trim() === untouched ? typed.delete(line) : typed.set(line, target.value.trim()));
      return h("li", {},
        h("span", { dir: "auto" }, line),
        h("input", { "aria-label": `Intent of “${line}”`, list: "intent-names", placeholder: "No intent", autocomplete: "off", value: typed.get(line) ?? untouched, oninput: set }));
    };
    const ordered = [...found.filter((line) => !stored.has(line)), ...found.filter((line) => stored.has(line))];
    fill(list, paged(ordered, (some) => h("ul", { class: "examples intents" }, some.map(row)), paging, LINES_SHOWN));
  }

  return Object.defineProperty(Object.assign(element, { draw }), "value", {
    get: () => JSON.stringify(Object.fromEntries(typed)),
    set: (value) => { typed = new Map(Object.entries(JSON.parse(value ?? "{}"))); },
  });
}

/** The edits of `lineEdits`, with the typed intents. A stored line whose intent was typed is `edited` too. */
export function withIntents({ added, removed, edited }, examples, value) {
  const typed = new Map(Object.entries(JSON.parse(value)));
  const lineOf = (example) => oneLine(utteranceOf(example));
  const given = (example) => {
    if (!typed.has(lineOf(example))) return example;
    return { ...(typeof example === "string" ? { utterance: example } : example), intent: typed.get(lineOf(example)) || undefined };
  };
  const gone = new Set([...removed, ...edited.map(({ was }) => was)]);
  const retyped = examples.filter((example) => !gone.has(example) && given(example).intent !== (example.intent ?? undefined));
  return {
    added: added.map(given),
    removed,
    edited: [...edited.map((edit) => ({ ...edit, now: given(edit.now) })), ...retyped.map((was) => ({ was, now: given(was), lostSlots: [] }))],
  };
}
