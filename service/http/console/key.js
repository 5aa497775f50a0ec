// The key lives as long as the tab does.

import { button, field, fill, h, note, openDialog, problem } from "./elements.js";
import { request, router } from "./http.js";

let asking = null;

// A tab holds one key. A router's own key is sent to that router alone.
const STORED = "hotroute-key";
const ownerOf = (key) => key.match(/^hotroute\.([^.]+)\.[0-9a-f]{64}$/)?.[1];

export function currentKey() {
  const key = sessionStorage.getItem(STORED);
  return key && (ownerOf(key) ?? router) === router ? key : null;
}

/** The remedy, if this refusal says that the service has no admin key. No other key would then help. */
export const withoutAdminKey = ({ message }) =>
  /HOTROUTE_ADMIN_KEY is not set/.test(message)
  && "This needs an admin key, and the service has none. Set HOTROUTE_ADMIN_KEY, and start the service again.";

/** Resolves to whether a working key was given. Requests that are refused together share one dialog. */
export function askForKey(reason, needsAdmin = false) {
  if (asking?.dialog.open) return asking.given;
  const input = h("input", { type: "password", required: true, pattern: "[ -~]+", autocomplete: "off" });
  const outcome = h("div");
  const dialog = openDialog("This service needs a key",
    h("form", { class: "stack", onsubmit: submit },
      reason && note(reason),
      field("Key", input, "One that the service was started with: HOTROUTE_ADMIN_KEY allows everything, and HOTROUTE_API_KEY or HOTROUTE_TEACH_KEY classifying. A router's own key works too."),
      h("div", { class: "row end" },
        button("Cancel", () => dialog.close()),
        h("button", { class: "primary" }, "Use this key")),
      outcome));

  async function submit(event) {
    event.preventDefault();
    const key = input.value.trim();
    const fault = await faultOf(key, needsAdmin);
    if (fault) {
      fill(outcome, problem(fault));
      input.select();
    } else if (dialog.open) {
      for (const name of Object.keys(sessionStorage)) if (name.startsWith(STORED)) sessionStorage.removeItem(name);
      sessionStorage.setItem(STORED, key);
      dialog.close("use");
    }
  }

  const given = new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "use")));
  asking = { dialog, given };
  return given;
}

/** Why this key cannot be used, or null. Keys are checked first, so any other reply proves it good. */
async function faultOf(key, needsAdmin) {
  const error = await request("GET", "domains?limit=0", { key }).then(() => null, (error) => error);
  const kept = currentKey() ? " This tab keeps its old key." : "";
  if (error?.status === 401) return `That key is wrong.${kept}`;
  if ((ownerOf(key) ?? router) !== router) return `That key is for the router ${ownerOf(key)}.${kept}`;
  if (error?.status === 403) {
    // No route answers this method, so nothing is classified, but the key is checked for that route.
    const refused = await request("GET", "classify", { key }).then(() => false, ({ status }) => status === 403);
    if (refused) return /metrics key/.test(error.message) ? `That is the metrics key, which only reads /metrics. Enter the admin key or the API key.${kept}` : error;
    if (needsAdmin) return `${withoutAdminKey(error) || (/teach key only/.test(error.message) ? "That is the teach key, which cannot follow a change here. Enter the admin key." : "That key only classifies.")}${kept}`;
  }
  return error?.code === "unreachable" ? error : null;
}
