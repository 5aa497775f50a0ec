// The Routers page: the service's routers, and making another.

import { call } from "./api.js";
import { changeDialog } from "./dialog.js";
import { count, field, fill, h, heading, note, paged, problem, redraw } from "./elements.js";
import { root, router } from "./http.js";
import { routerExists, routerPath } from "./lookup.js";
import { remembered } from "./memory.js";
import { pageOf, ROUTERS_A_PAGE, showRouters } from "./routers.js";

export async function routersPage(signal) {
  const draft = remembered("new router", { name: "" });
  const input = h("input", {
    required: true, pattern: "[A-Za-z0-9_\\-]{1,63}", autocomplete: "off", autocapitalize: "off", value: draft.name, "data-focus": true,
    oninput: () => { draft.name = input.value; },
  });
  const list = h("section", { class: "card stack" });
  const paging = {};

  async function refresh() {
    const { routers, total } = await call("GET", `${root}routers?counts=false&limit=${ROUTERS_A_PAGE}`);
    const row = ({ name }) => h("li", {}, h("a", { href: pageOf(name, "#domains") }, name), name === router && h("span", { class: "badge" }, "this one"));
    redraw(list, h("h2", {}, count(total, "router")), paged(routers, (some) => h("ul", { class: "examples" }, some.map(row)), paging));
  }

  function submit(event) {
    event.preventDefault();
    previewRouter(input.value.toLowerCase());
  }

  document.addEventListener("changeended", ({ detail: { made, succeeded } }) => {
    if (!made || !succeeded) return;
    draft.name = input.value = "";
    showRouters();
    refresh().catch(() => {});
  }, { signal });
  await refresh();
  const page = h("div", { class: "stack narrow" },
    heading("Routers"),
    h("form", { class: "card stack", onsubmit: submit },
      h("h2", {}, "Make a router"),
      note("A router has its own domains, versions, traffic and keys. Make one for each bot, or for staging."),
      field("Name", input, "Up to 63 of a-z, 0-9, - and _."),
      h("div", { class: "row end" }, h("button", { class: "primary" }, "Preview the effect"))),
    list);
  return Object.assign(page, { refresh });
}

function previewRouter(name) {
  const dialog = changeDialog(`Make the router ${name}`, { small: true });
  const link = () => h("a", { href: pageOf(name, "#domains") }, `Open ${name}`);

  async function preview() {
    try {
      if (await routerExists(name)) return fill(dialog.content, problem(`There is a router named ${name}. Choose another name.`), link());
      fill(dialog.content,
        note("Nothing has changed yet."),
        h("p", {}, "It starts with no domains, and with the service's settings. Programs reach it at ",
          h("code", {}, new URL(pageOf(name), location).href), ". No other router changes."));
      dialog.offer({ label: "Apply", action: make });
    } catch (error) {
      dialog.stopped(error, preview);
    }
  }

  // With no settings, a PUT leaves a router as it is if somebody else has just made it.
  async function make() {
    const change = { like: { router: name }, mark: { made: name }, done: `The router ${name} is live.` };
    const job = await dialog.apply(change, async () => (await call("PUT", routerPath(name), {})) && { status: "succeeded" });
    if (job.status === "succeeded") dialog.content.append(link());
    else dialog.offerAgain(preview, job.error);
  }

  preview();
}
