// The router picker in the header. Each router has its own copy of this page, under its prefix.

import { fill, h } from "./elements.js";
import { request, root, router } from "./http.js";
import { currentKey } from "./key.js";

const place = document.querySelector("#router");
export const ROUTERS_A_PAGE = 1000;

export const pageOf = (name, hash = "") => `${root}${name === "default" ? "" : `routers/${encodeURIComponent(name)}/`}${hash}`;

/** Only the service's admin key may list routers. With any other, the name is just shown. */
export async function showRouters() {
  const listed = await request("GET", `${root}routers?counts=false&limit=${ROUTERS_A_PAGE}`, { key: currentKey() }).catch(() => null);
  if (place.contains(document.activeElement)) return;
  if (!listed || (listed.total === 1 && router === "default")) return fill(place, router !== "default" && router);
  const names = [...new Set(["default", router, ...listed.routers.map(({ name }) => name)])].sort();
  const options = names.map((name) => h("option", { value: name, selected: name === router }, name));
  fill(place, listed.total <= ROUTERS_A_PAGE ? picker(options) : typedPicker(options));
}

/** Arrows and letters change a closed list's value at once. They only browse it, and Enter opens the router. */
function picker(options) {
  let browsing = false;
  const select = h("select", {
    "aria-label": "Router",
    title: "Choose a router, or use the arrow keys and Enter",
    onkeydown(event) {
      if (event.key === "Enter" && select.value !== router) {
        event.preventDefault();
        open(select.value);
      }
      browsing = !["Enter", " "].includes(event.key) && !event.altKey;
    },
    onkeyup: () => { browsing = false; },
    onpointerdown: () => { browsing = false; select.value = router; },
    onchange: () => browsing || open(select.value),
    onblur: () => { browsing = false; select.value = router; },
  }, options);
  return select;
}

/** Past one page, any name can be typed. */
function typedPicker(options) {
  const input = h("input", { "aria-label": "Router", list: "router-names", placeholder: router });
  const submit = (event) => {
    event.preventDefault();
    open(input.value.trim());
  };
  return h("form", { onsubmit: submit }, input, h("datalist", { id: "router-names" }, options));
}

function open(name) {
  if (name && name !== router) location.assign(pageOf(name, location.hash.split("/")[0]));
}
