// The key lives as long as the tab does.

import { button, field, h, note, openDialog } from "./elements.js";

let asking = null;

export const currentKey = () => sessionStorage.getItem("hotroute-key");

/** Resolves to whether a key was given. Requests that are refused together share one dialog. */
export function askForKey(reason) {
  asking ??= new Promise((resolve) => {
    const input = h("input", { type: "password", required: true, pattern: "[ -~]+", autocomplete: "off" });
    const dialog = openDialog("This service needs a key",
      h("form", { method: "dialog", class: "stack" },
        note(reason),
        field("Key", input, "HOTROUTE_ADMIN_KEY allows everything; HOTROUTE_API_KEY allows classifying."),
        h("div", { class: "row end" },
          button("Cancel", () => dialog.close()),
          h("button", { class: "primary", value: "use" }, "Use this key"))));
    dialog.addEventListener("close", () => {
      const given = dialog.returnValue === "use";
      if (given) sessionStorage.setItem("hotroute-key", input.value.trim());
      asking = null;
      resolve(given);
    });
  });
  return asking;
}
