// What was typed or chosen on a page. It outlives a look at another page and a reload, but not the tab.

const PREFIX = `hotroute ${location.pathname} `;
const objects = new Map();

/** Always the same object for one name. What is written into it is remembered. */
export function remembered(name, defaults = {}) {
  if (!objects.has(name)) objects.set(name, JSON.parse(sessionStorage.getItem(PREFIX + name)) ?? {});
  const object = objects.get(name);
  return Object.assign(object, { ...defaults, ...object });
}

/** Every remembered object whose name starts so. */
export function allRemembered(start) {
  const stored = Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length));
  return [...new Set([...stored, ...objects.keys()])].filter((name) => name.startsWith(start)).map((name) => remembered(name));
}

/** Writes to the tab's storage now, as happens anyway when the page is left. */
export function save() {
  for (const [name, object] of objects) {
    sessionStorage.removeItem(PREFIX + name);
    try {
      sessionStorage.setItem(PREFIX + name, JSON.stringify(object));
    } catch {
      // It is too large for the browser's storage, and lasts until the next reload.
    }
  }
}

/** Stands for a text that must be recognised later, but not kept: its 64-bit FNV-1a hash. */
export function fingerprint(text) {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(36);
}

addEventListener("pagehide", save);
document.addEventListener("visibilitychange", () => document.hidden && save());
