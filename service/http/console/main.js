// Shows the page that the address names. A page with a `refresh` function follows the live model.

import { dropSecondClicks } from "./clicks.js";
import { domainPage } from "./domain.js";
import { domainsPage } from "./domains.js";
import { editPage, newPage } from "./editor.js";
import { button, fill, h, heading, problem } from "./elements.js";
import { erasePage } from "./erase.js";
import { watchErasures } from "./erasures.js";
import { root } from "./http.js";
import { askForKey, currentKey } from "./key.js";
import { mergePage, renamePage } from "./moving.js";
import { resumeChanges } from "./outcome.js";
import { reviewPage } from "./review.js";
import { routersPage } from "./routerlist.js";
import { showRouters } from "./routers.js";
import { savingsPage } from "./savings.js";
import { checkService } from "./status.js";
import { tryPage } from "./try.js";
import { uploadPage } from "./upload.js";
import { versionsPage } from "./versions.js";

const main = document.querySelector("main");
const changeKey = document.querySelector("#change-key");
const scrolled = new Map();
let visit = null;
let shown = null;
let changedWhileLoading = false;

function pageFor(section, action, name, signal) {
  if (section === "review") return action === "erase" ? erasePage() : reviewPage(signal);
  if (section === "routers") return routersPage(signal);
  if (section === "llm") return savingsPage(signal);
  if (section === "versions") return versionsPage();
  if (section !== "domains") return tryPage();
  if (action === "new") return newPage(signal);
  if (action === "upload") return uploadPage();
  if (action === "edit") return editPage(decodeURIComponent(name), signal);
  if (action === "rename") return renamePage(decodeURIComponent(name));
  if (action === "merge") return mergePage(decodeURIComponent(name));
  if (action === "show") return domainPage(decodeURIComponent(name));
  return domainsPage();
}

async function show() {
  visit?.abort();
  visit = new AbortController();
  const [{ signal }, { hash }] = [visit, location];
  const [section, action, name] = (hash.slice(1) || "try").split("/");
  if (shown) scrolled.set(shown.hash, scrollY);
  shown = null;
  changedWhileLoading = false;
  // Only Back and Forward lead to an entry of the history that has been marked.
  const returning = history.state !== null;
  history.replaceState("visited", "");
  let page;
  try {
    page = await pageFor(section, action, name, signal);
  } catch (error) {
    page = h("div", { class: "stack" }, heading("That did not load", button("Try again", show)), problem(error));
    if (![401, 403].includes(error.status)) page.refresh = show;
  }
  if (signal.aborted) return;
  shown = { hash, page };
  fill(main, page);
  document.title = `${main.querySelector("h1").textContent} · hotroute`;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${section}` ? "page" : null;
  }
  changeKey.hidden = !currentKey();
  showRouters();
  (main.querySelector("[data-focus]:not([hidden])") ?? main).focus({ preventScroll: true });
  scrollTo(0, (returning && scrolled.get(hash)) || 0);
  if (changedWhileLoading) refresh();
}

async function refresh() {
  const before = shown;
  changedWhileLoading = !shown;
  try {
    await shown?.page.refresh?.();
  } catch (error) {
    // An outage has its own banner, and the page is refreshed again after it.
    if (error.status === 404 && shown === before) show();
    else if (!error.status) throw error;
  }
}

changeKey.addEventListener("click", async () => {
  if (await askForKey("It replaces the key that this tab uses.")) show();
});
document.addEventListener("modelchange", refresh);
addEventListener("hashchange", () => {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  show();
});
document.querySelector("#docs").href = `${root}docs`;
history.scrollRestoration = "manual";
dropSecondClicks();
watchErasures();
checkService();
resumeChanges();
show();
