// A double click acts once. Its second click is dropped, whatever the first one put under the pointer.

const CONTROLS = "a, button, input, label, select, summary, textarea";
// Pressing these twice in a row is meant as two presses, or selects a word.
const REPEATABLE = "[data-repeats], input, label, select, summary, textarea";

let first = null;

function check(event) {
  const control = event.target.closest("label") ?? event.target.closest(CONTROLS);
  if (event.detail < 2) {
    // A click of the keyboard, or one that a label passes on, has the detail 0.
    if (event.detail === 1) first = control;
    return;
  }
  const isSame = control === first || (control?.dataset.repeats && control.dataset.repeats === first?.dataset.repeats);
  if (!control || (isSame && control.matches(REPEATABLE))) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

export function dropSecondClicks() {
  addEventListener("mousedown", check, { capture: true });
  addEventListener("click", check, { capture: true });
  // Enter that is held down would press each button that gets the focus, such as a preview's Apply.
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.target.matches("button") && event.preventDefault());
}
