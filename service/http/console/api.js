// Requests with the tab's key, which is asked for when the service wants one.

import { isTemporary, pause, request } from "./http.js";
import { askForKey, currentKey, withoutAdminKey } from "./key.js";
import { checkService, isBehind, whileBusy } from "./status.js";

export const domainPath = (name) => `domains/${name.split("/").map(encodeURIComponent).join("/")}`;

/**
 * With `optional`, a key that is too weak is not asked about. With `quiet`, no busy sign is shown.
 * With `background`, no key is asked for at all. `tag` is sent as If-Match.
 */
export async function call(method, path, body, options = {}) {
  const key = currentKey();
  try {
    const reply = caughtUp(method, path, { body, key, tag: options.tag });
    return await (options.quiet ? reply : whileBusy(reply));
  } catch (error) {
    if (isTemporary(error) && !options.quiet) checkService({ alsoStore: true });
    const tooWeak = error.status === 403 && Boolean(key) && !options.optional;
    if (options.background || (error.status !== 401 && !tooWeak)) throw error;
    if (!options.optional && withoutAdminKey(error)) throw Object.assign(error, { message: withoutAdminKey(error) });
    const reason = tooWeak ? "This needs the admin key." : key && "The service no longer accepts this tab's key.";
    if (key !== currentKey() || (await askForKey(reason, tooWeak))) return call(method, path, body, options);
    throw Object.assign(error, { message: reason ?? "This service needs a key." });
  }
}

/** Behind a load balancer, the next replica may not serve a new version yet. It is then asked again. */
async function caughtUp(method, path, options) {
  const readsLive = method === "GET" && path.startsWith("domains") && !path.includes("?version=");
  for (; ; await pause(50)) {
    try {
      const reply = await request(method, path, options);
      if (!readsLive || !isBehind(reply.model_version)) return reply;
    } catch (error) {
      const lacksDomain = error.code === "unknown_domain" || (readsLive && error.status === 404);
      if (!lacksDomain || !isBehind()) throw error;
    }
  }
}

/** The list also has the `version` that it is of. */
export async function listDomains(options) {
  const domains = new Map();
  for (let offset = 0; ; offset += 1000) {
    const page = await call("GET", `domains?limit=1000&offset=${offset}`, undefined, options);
    for (const domain of page.domains) domains.set(domain.name, domain);
    if (offset + 1000 >= page.total) return Object.assign([...domains.values()], { version: page.model_version });
  }
}

export const domainNames = async () => (await listDomains()).map(({ name }) => name);

/** The number and the tag of the store's newest version. */
export async function newestVersion() {
  const { versions, etag } = await call("GET", "versions?limit=1");
  return { version: versions[0]?.version ?? 0, tag: etag };
}

/** The versions after this one, oldest first. */
export async function versionsAfter(version) {
  const { versions } = await call("GET", "versions?limit=10000");
  return versions.filter((each) => each.version > version).reverse();
}
