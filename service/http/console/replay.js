// Which logged messages a change would move, and where.

import { call } from "./api.js";
import { count, fill, h, note, paged } from "./elements.js";

const MOVES_SHOWN = 10;

/** After an erasure the job is read again, and then quotes only what the log still has. */
export function replayView({ id, report }) {
  if (!report.replay?.messages) return false;
  const element = h("section", { class: "stack replay" }, movesView(report.replay));
  const gone = new AbortController();
  document.addEventListener("erasure", async () => {
    if (!element.isConnected) return gone.abort();
    const job = await call("GET", `jobs/${id}`, undefined, { quiet: true, background: true }).catch(() => null);
    fill(element, job && movesView(job.report.replay));
  }, { signal: gone.signal });
  return element;
}

function movesView({ messages, changed, moves }) {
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
