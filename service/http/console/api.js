// Requests with the tab's key, which is asked for when the service wants one.

import { request } from "./http.js";
import { askForKey, currentKey } from "./key.js";
import { checkService, whileBusy } from "./status.js";

export const domainPath = (name) => `domains/${name.split("/").map(encodeURIComponent).join("/")}`;

/** With `optional`, a key that is too weak is not asked about. With `quiet`, no busy sign is shown. */
export async function call(method, path, body, options = {}) {
  const key = currentKey();
  try {
    const reply = request(method, path, { body, key });
    return await (options.quiet ? reply : whileBusy(reply));
  } catch (error) {
    if (error.code === "unreachable") checkService();
    const tooWeak = error.status === 403 && Boolean(key) && !options.optional;
    if (error.status !== 401 && !tooWeak) throw error;
    const reason = tooWeak ? "This needs the admin key." : key && "The service no longer accepts this tab's key.";
    if (key !== currentKey() || (await askForKey(reason, tooWeak))) return call(method, path, body, options);
    throw Object.assign(error, { message: reason ?? "This service needs a key." });
  }
}

export async function listDomains(options) {
  const domains = new Map();
  for (let offset = 0; ; offset += 1000) {
    const page = await call("GET", `domains?limit=1000&offset=${offset}`, undefined, options);
    for (const domain of page.domains) domains.set(domain.name, domain);
    if (offset + 1000 >= page.total) return [...domains.values()];
  }
}
