// What is shown around every page: the live version, an outage, a busy sign, and notices.

import { button, fill, h } from "./elements.js";
import { isTemporary, request } from "./http.js";
import { currentKey } from "./key.js";

const CHECK_EVERY_MS = 2000;
const PATIENCE_MS = 8000;
// As long as the service itself waits for a replica to load a version.
const CATCH_UP_MS = 3000;

const [serving, outage, busy, notices] = ["serving", "outage", "busy", "notices"].map((id) => document.getElementById(id));
let seen, timer;
let checking = Promise.resolve();
let waiting = 0;
let doubtsStore = false;
let newest = { version: 0, until: 0 };
let defaults = {};

/** The router's own `locale` and `timezone`, where it has them, and whether it has an `llm` to ask. */
export const routerDefaults = () => defaults;

export function sawVersion(version) {
  if (version > newest.version || Date.now() > newest.until) newest = { version, until: Date.now() + CATCH_UP_MS };
}

/** Whether a reply of this version, or of an unknown one, may be from a replica that is about to catch up. */
export const isBehind = (version = -1) => version < newest.version && Date.now() < newest.until;

/**
 * Asks the service how it is, now and from then on. Each time is a `servicechecked` event. A new version
 * is also a `modelchange`, and the end of an outage is that and a `serviceback`. The service is ready
 * without its store, so with `alsoStore` that is asked about too, until it answers.
 */
export function checkService({ alsoStore } = {}) {
  doubtsStore ||= alsoStore;
  return (checking = checking.then(check));
}

async function check() {
  clearTimeout(timer);
  const now = await state();
  const isBack = seen?.banner && !now.banner;
  const changed = seen && now.up && (now.header !== seen.header || isBack);
  if (now.banner !== seen?.banner) fill(outage, now.banner);
  fill(serving, now.header);
  seen = now;
  timer = setTimeout(() => document.hidden || checkService(), CHECK_EVERY_MS);
  if (isBack) {
    for (const error of document.querySelectorAll("[data-temporary]")) error.remove();
    document.dispatchEvent(new Event("serviceback"));
  }
  if (changed) document.dispatchEvent(new Event("modelchange"));
  if (now.up && !now.banner) document.dispatchEvent(new Event("servicechecked"));
}

async function state() {
  const get = (path) => request("GET", path, { key: currentKey(), signal: AbortSignal.timeout(PATIENCE_MS) });
  try {
    const ready = await get("readyz");
    defaults = { locale: ready.locale, timezone: ready.timezone, llm: ready.llm };
    if (!seen) newest.version = Math.max(newest.version, ready.model_version);
    if (ready.model_version > newest.version) sawVersion(ready.model_version);
    const version = isBehind(ready.model_version) ? newest.version : ready.model_version;
    doubtsStore &&= await get("versions?limit=1").then(() => false, isTemporary);
    const banner = doubtsStore ? "The store cannot be reached. Classifying goes on, and the rest when it is back." : undefined;
    return { up: true, header: `version ${version} · ${ready.device} · ${ready.store}`, banner };
  } catch (error) {
    const header = error.code === "unreachable" ? "not reachable" : "not ready";
    const banner = error.status === 404 ? "There is no router with this name." : `${error.message} This page goes on when it is back.`;
    // A router shows its state only to a key, which the page itself asks for.
    return [401, 403].includes(error.status) ? { up: false, header: "" } : { up: false, header, banner };
  }
}

document.addEventListener("visibilitychange", () => document.hidden || checkService());

export async function whileBusy(promise) {
  busy.hidden = ++waiting === 0;
  try {
    return await promise;
  } finally {
    busy.hidden = --waiting === 0;
  }
}

/** Shows this on every page, until it is dismissed. */
export function notify(title, ...content) {
  const notice = h("section", { class: "card stack", "aria-label": title },
    h("div", { class: "row spread" },
      h("h2", { dir: "auto" }, title),
      button("Dismiss", () => notice.remove(), { class: "small" })),
    content);
  // The list grows upward, so the notices that are there stay where they are.
  notices.prepend(notice);
  return notice;
}
