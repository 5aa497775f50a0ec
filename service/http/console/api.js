// Paths are relative, so the console also works behind a proxy's prefix.

import { askForKey, currentKey } from "./key.js";

export const domainPath = (name) => `domains/${name.split("/").map(encodeURIComponent).join("/")}`;

/** `body` is sent as JSON, unless it is a file. With `optional`, too weak a key is not asked about. */
export async function call(method, path, body, { optional = false } = {}) {
  const response = await send(method, path, body);
  const reply = await response.json().catch(() => null);
  if (response.ok) return reply;
  const message = reply?.error?.message ?? `The service answered ${response.status}.`;
  const needsKey = response.status === 401 || (response.status === 403 && currentKey() && !optional);
  if (needsKey && (await askForKey(message))) return call(method, path, body, { optional });
  throw Object.assign(new Error(message), { status: response.status });
}

async function send(method, path, body) {
  const isFile = body instanceof Blob;
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  if (currentKey()) headers.Authorization = `Bearer ${currentKey()}`;
  try {
    return await fetch(path, { method, headers, body: isFile ? body : JSON.stringify(body) });
  } catch {
    throw new Error("The service cannot be reached. Check that it is running, and try again.");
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
