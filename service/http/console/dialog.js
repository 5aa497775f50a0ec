// The dialog of a change. Its size and the places of its buttons are fixed, so nothing moves under the pointer.

import { button, fill, h, note, openDialog } from "./elements.js";
import { outcomeView, stoppedView } from "./outcome.js";
import { carryOut } from "./pending.js";
import { notify } from "./status.js";

/** If it is closed while its change is being applied, its content goes on as a notice. */
export function changeDialog(title, { small } = {}) {
  const content = h("div", { class: "stack", "aria-live": "polite" }, note("Sending…"));
  const close = button("Cancel", () => element.close(), { autofocus: true });
  const offers = h("div", { class: "row end" });
  const element = openDialog(title, content, h("div", { class: "row spread actions" }, close, offers));
  const closing = new AbortController();
  const openedOn = location.hash;
  let applying = false;
  let next = null;
  element.classList.add("change", ...(small ? ["short"] : []));

  /** Each choice is {label, action, risky}. The first press takes them all away. */
  function offer(...choices) {
    const press = (action) => () => {
      offer();
      action();
    };
    if (offers.contains(document.activeElement)) close.focus();
    fill(offers, choices.map(({ label, action, risky }) => button(label, press(action), { class: risky ? "danger" : "primary" })));
    if (choices.length === 1 && !choices[0].risky) offers.firstChild.focus({ preventScroll: true });
  }

  /** The preview is made again on request, or by itself when an outage ends. */
  function offerAgain(preview, error) {
    if (error?.isOver && element.open) return preview();
    offer({ label: "Preview again", action: preview });
    const again = offers.firstChild;
    document.addEventListener("serviceback", () => again.isConnected && again.click(), { once: true, signal: closing.signal });
  }

  /** For an error that came before anything was sent. */
  function stopped(error, preview) {
    fill(content, stoppedView(Object.assign(error, { unchanged: true })));
    offerAgain(preview);
  }

  /** Resolves to the ended job, or to one with the status "stopped" and the error. */
  async function apply(change, send, { warned } = {}) {
    applying = true;
    fill(close, "Close");
    let job;
    try {
      job = await carryOut({ title, ...change }, send, content);
      fill(content, await outcomeView(job, change, { warned, linked: !element.open }));
    } catch (error) {
      job = { status: "stopped", error };
      fill(content, stoppedView(error));
    }
    applying = false;
    if (job.status === "succeeded") next = change.next;
    return job;
  }

  element.addEventListener("close", () => {
    closing.abort();
    if (applying) notify(title, content);
    if (next && location.hash === openedOn) location.hash = next;
  });
  return { element, content, offer, offerAgain, stopped, apply, closed: closing.signal };
}
