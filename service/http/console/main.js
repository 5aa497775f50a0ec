import { call } from "./api.js";
import { domainPage } from "./domain.js";
import { domainsPage } from "./domains.js";
import { editPage, newPage } from "./editor.js";
import { button, fill, h, heading, problem } from "./elements.js";
import { askForKey, currentKey } from "./key.js";
import { tryPage } from "./try.js";
import { uploadPage } from "./upload.js";
import { versionsPage } from "./versions.js";

const main = document.querySelector("main");
const changeKey = document.querySelector("#change-key");
// What was last tried, so that it is still there after a look at another page.
const query = { utterance: "", enabled: new Set(), restrict: false };
let visit = 0;

function pageFor(section, action, name) {
  if (section === "versions") return versionsPage(show);
  if (section !== "domains") return tryPage(query);
  if (action === "new") return newPage();
  if (action === "upload") return uploadPage();
  if (action === "edit") return editPage(decodeURIComponent(name));
  if (action === "show") return domainPage(decodeURIComponent(name));
  return domainsPage();
}

async function show() {
  const mine = ++visit;
  const [section, action, name] = (location.hash.slice(1) || "try").split("/");
  let page;
  try {
    page = await pageFor(section, action, name);
  } catch (error) {
    page = h("div", { class: "stack" }, heading("That did not load", button("Try again", show)), problem(error));
  }
  if (mine !== visit) return;
  fill(main, page);
  document.title = `${main.querySelector("h1").textContent} · hotroute`;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${section}` ? "page" : null;
  }
  changeKey.hidden = !currentKey();
  (main.querySelector("[data-focus]") ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function showServing() {
  const ready = await call("GET", "readyz").catch(() => null);
  fill(document.querySelector("#serving"),
    ready ? `version ${ready.model_version} · ${ready.device} · ${ready.store}` : "not ready");
  if (!ready) setTimeout(showServing, 2000);
}

changeKey.addEventListener("click", async () => {
  if (await askForKey("It replaces the key that this tab uses.")) show();
});
document.addEventListener("modelchange", showServing);
addEventListener("hashchange", show);
show();
showServing();
