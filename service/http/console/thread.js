// The conversation on the Try page. The service keeps none, so the page sends what came before.

import { breakable, button, fill, h, note, tick } from "./elements.js";
import { remembered } from "./memory.js";

const MOST_TURNS = 20;

// A turn is {utterance, domain, follow_up, negated, slots}. The last is the one whose answer is on screen.
const thread = remembered("thread", { on: false, turns: [] });

/** Starts again if a turn holds an erased text, since later turns may carry it as a slot. */
export function forgetTurns(holds) {
  if (thread.turns.some(({ utterance, slots }) => holds(utterance) || slots.some(({ value }) => holds(value)))) thread.turns = [];
}

/** `changed` is called when the context of the message on screen has changed. */
export function threadPanel(changed) {
  const list = h("ol", { class: "examples thread", "aria-label": "Turns", tabindex: 0 });
  const hint = note("Each message is then sent with the last domain that answered, and its slots.");
  const again = button("Start again", () => restart(thread.on), { class: "small" });
  const element = h("section", { class: "card stack", "aria-label": "Conversation" },
    h("div", { class: "row spread" }, tick("Hold a conversation", thread.on, restart), again), hint, list);

  function restart(on) {
    Object.assign(thread, { on, turns: [] });
    draw();
    changed();
  }

  /** The list has a fixed height, so that a new turn moves nothing. */
  function draw() {
    [list.hidden, hint.hidden, again.disabled] = [!thread.on, thread.on, !thread.on];
    fill(list, thread.turns.map(turnView));
    requestAnimationFrame(() => { list.scrollTop = list.scrollHeight; });
  }

  /** For a new turn, or else for the last turn asked again. A refusal leaves the earlier context. */
  function context(isNew) {
    const last = thread.turns.slice(0, isNew ? undefined : -1).findLast(({ domain }) => domain !== null);
    return last && { domain: last.domain, utterance: last.utterance, slots: last.slots };
  }

  function keep(utterance, { domain, follow_up, negated, slots, carried_slots }, isNew) {
    if (!thread.on || !(isNew || thread.turns.at(-1)?.utterance === utterance)) return;
    const turn = { utterance, domain, follow_up, negated, slots: [...(carried_slots ?? []), ...slots] };
    thread.turns = [...thread.turns.slice(0, isNew ? undefined : -1), turn].slice(-MOST_TURNS);
    draw();
  }

  const isLast = (utterance) => thread.turns.at(-1)?.utterance === utterance;

  draw();
  return { element, context, keep, isLast };
}

const turnView = ({ utterance, domain, follow_up, negated }) =>
  h("li", {},
    h("span", { class: `badge ${domain === null ? "out_of_scope" : ""}`, dir: "auto" },
      negated && "negated: ", follow_up && "follow-up: ", breakable(domain ?? "refused")),
    h("bdi", {}, utterance));
