// Which logged messages a change would move, and where.

import { count, h, note, paged } from "./elements.js";

const MOVES_SHOWN = 10;

export function replayView(replay) {
  if (!replay?.messages) return false;
  const { messages, changed, moves } = replay;
  const list = (some) => h("ul", { class: "examples changes" }, some.map(moveView));
  return [
    h("h3", {}, "Effect on real traffic"),
    h("p", {}, `Of ${count(messages, "logged message")}, ${changed ? changed.toLocaleString("en") : "none"} would get another answer.`),
    changed > 0 && paged(moves, list, {}, MOVES_SHOWN),
  ];
}

function moveView(move) {
  const name = (domain) => (domain == null ? "out of scope" : h("strong", {}, h("bdi", {}, domain)));
  return h("li", {},
    h("p", {}, `${count(move.count, "message")} from `, name(move.from), " to ", name(move.to)),
    move.utterances.length > 0
      ? h("ul", { class: "muted" }, move.utterances.map((text) => h("li", { dir: "auto" }, text)))
      : note("They are no longer in the log."));
}
