// One request to the service. Paths are relative, so the console also works behind a proxy's prefix.

const prefix = location.pathname.match(/\/routers\/([^/]+)\/$/);

/** The router that this page is for, and the path from it to the service's own routes. */
export const [router, root] = prefix ? [prefix[1], "../../"] : ["default", "./"];

const LASTING = ["version_not_served", "store_mismatch", "store_corrupt", "newer_format"];

/**
 * Resolves to the reply with its `etag`, or throws an error with the `status` and `code`. `body` is
 * JSON or a file, and `tag` is sent as If-Match.
 */
export async function request(method, path, { body, key, tag, signal } = {}) {
  const isFile = body instanceof Blob;
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  if (key) headers.Authorization = `Bearer ${key}`;
  if (tag) headers["If-Match"] = tag;
  let response, text;
  try {
    response = await fetch(path, { method, headers, signal, cache: "no-store", body: isFile ? body : JSON.stringify(body) });
    text = await response.text();
  } catch {
    throw unreachable();
  }
  const reply = parse(text);
  // A proxy that compresses a reply marks its tag as weak.
  if (response.ok && reply) return Object.assign(reply, { etag: response.headers.get("ETag")?.replace(/^W\//, "") });
  // A proxy answers these in its own words while the service is away.
  if (!reply?.error && [502, 503, 504].includes(response.status)) throw unreachable();
  const { code, message = `The reply, with status ${response.status}, is not one of hotroute's.` } = reply?.error ?? {};
  throw Object.assign(new Error(message), { status: response.status, code });
}

/** Whether the same request may succeed a moment later. */
export const isTemporary = ({ status, code }) => (status === 429 || status >= 500) && !LASTING.includes(code);

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

const unreachable = () =>
  Object.assign(new Error("The service cannot be reached. Check that it is running."), { status: 503, code: "unreachable" });

function parse(text) {
  // Metadata is sent back on an import or a restore, and its large integers must not be rounded.
  const exact = (_, value, context) =>
    context && Number.isInteger(value) && !Number.isSafeInteger(value) ? JSON.rawJSON(context.source) : value;
  try {
    return JSON.parse(text, /\d{16}/.test(text) ? exact : undefined);
  } catch {
    return null;
  }
}
