// Noticing that messages were erased, in this tab or anywhere else, so that the tab keeps no copy.

import { call } from "./api.js";
import { forgetLines } from "./drafts.js";
import { dropErased, steps } from "./labels.js";
import { remembered, save } from "./memory.js";
import { matcher } from "./search.js";
import { forgetTurns } from "./thread.js";

let seen = null;
let checking = false;

/** An `erasure` event follows each one that happens while the Review page or a replay is shown, or labels wait. */
export function watchErasures() {
  document.addEventListener("servicechecked", check);
  document.addEventListener("changeended", ({ detail: { erased, succeeded } }) => {
    if (!erased || !succeeded) return;
    const [holds, query] = [matcher(erased), remembered("try")];
    if (holds(query.utterance ?? "")) query.utterance = "";
    forgetLines(holds);
    forgetTurns(holds);
    save();
  });
}

async function check() {
  if (checking || !(location.hash === "#review" || steps().length > 0 || document.querySelector(".replay"))) return;
  checking = true;
  try {
    const { erasures } = await call("GET", "traffic?limit=1", undefined, { quiet: true, background: true });
    if (erasures === seen) return;
    await dropErased();
    seen = erasures;
    document.dispatchEvent(new Event("erasure"));
  } catch (error) {
    // The page shows what is wrong, and the next check tries again.
    if (!error.status) throw error;
  } finally {
    checking = false;
  }
}
