// What was typed or chosen on a page. It outlives a look at another page and a reload, but not the tab.

const objects = new Map();
const storageKey = (name) => `hotroute ${location.pathname} ${name}`;

/** Always the same object for one name. What is written into it is remembered. */
export function remembered(name, defaults = {}) {
  if (!objects.has(name)) objects.set(name, { ...defaults, ...JSON.parse(sessionStorage.getItem(storageKey(name))) });
  return objects.get(name);
}

function save() {
  for (const [name, object] of objects) {
    sessionStorage.removeItem(storageKey(name));
    try {
      sessionStorage.setItem(storageKey(name), JSON.stringify(object));
    } catch {
      // It is too large for the browser's storage, and lasts until the next reload.
    }
  }
}

addEventListener("pagehide", save);
document.addEventListener("visibilitychange", () => document.hidden && save());
