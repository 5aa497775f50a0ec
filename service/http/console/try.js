import { answerView } from "./answer.js";
import { call, listDomains } from "./api.js";
import { button, count, fill, h, heading, note, problem } from "./elements.js";
import { follow, requireSuccess } from "./jobs.js";

const CHOICES_SHOWN = 40;

export async function tryPage(query) {
  const domains = await listDomains({ optional: true }).catch((error) => {
    if (error.status !== 403) throw error;
    return null;
  });
  const input = h("input", {
    "aria-label": "Utterance", placeholder: "What might a user say?", value: query.utterance,
    required: true, autocomplete: "off", dir: "auto", "data-focus": true,
  });
  const outcome = h("div", { class: "stack", role: "status", tabindex: -1 });
  const result = h("section", { class: "card stack", "aria-label": "Answer", "aria-live": "polite" }, welcome(domains));
  let latest = 0;

  async function classify(minVersion) {
    if (!query.utterance) return;
    const mine = ++latest;
    const asked = { utterance: query.utterance, enabled_domains: [...query.enabled], restrict: query.restrict };
    const view = await call("POST", "classify", { ...asked, top_k: 5, explain: true, min_version: minVersion })
      .then((answer) => answerView(asked.utterance, answer, (domain) => judge(asked, answer, domain)), problem);
    if (mine === latest) fill(result, view);
  }

  async function judge(asked, answer, domain) {
    const learn = domain !== answer.domain;
    result.inert = true;
    try {
      const { job } = await call("POST", "feedback", { ...asked, domain, predicted: answer.domain, learn });
      if (job) {
        const ended = requireSuccess(await follow(job, outcome, "Learning"));
        await classify(ended.model_version);
      }
      const text = learn ? `Learnt as an example of ${domain ?? "what is out of scope"}.` : "Counted as right.";
      fill(outcome, h("p", { class: "done" }, text));
    } catch (error) {
      fill(outcome, problem(error));
    }
    result.inert = false;
    outcome.focus();
  }

  function submit(event) {
    event.preventDefault();
    query.utterance = input.value;
    fill(outcome);
    classify();
  }

  classify();
  return h("div", { class: "stack" },
    heading("Try an utterance"),
    h("form", { class: "ask", onsubmit: submit }, input, h("button", { class: "primary" }, "Classify")),
    h("div", { class: "columns" },
      h("div", { class: "stack" }, outcome, result),
      h("section", { class: "card stack" },
        h("h2", {}, "Enabled domains"),
        domains ? picker(domains, query, () => classify()) : note("Listing the domains needs the admin key."))),
    h("datalist", { id: "domain-names" }, (domains ?? []).map(({ name }) => h("option", { value: name }))));
}

function welcome(domains) {
  if (domains?.length !== 0) return note("Type an utterance to see which domain gets it, how surely, and why.");
  return note("There are no domains yet. ", h("a", { href: "#domains/new" }, "Add one"), " or ",
    h("a", { href: "#domains/upload" }, "import a file"), ".");
}

function picker(domains, query, changed) {
  const names = domains.filter(({ availability }) => availability !== "never").map(({ name }) => name).sort();
  for (const name of query.enabled) if (!names.includes(name)) query.enabled.delete(name);
  const search = h("input", { type: "search", "aria-label": "Find a domain", placeholder: "Find a domain", oninput: draw });
  const choices = h("div", { class: "choices" });

  const tick = (label, checked, set) =>
    h("label", { class: "tick" },
      h("input", { type: "checkbox", checked, onchange: ({ target }) => { set(target.checked); changed(); } }),
      h("span", { dir: "auto" }, label));

  const choice = (name) =>
    tick(name, query.enabled.has(name), (on) => (on ? query.enabled.add(name) : query.enabled.delete(name)));

  function draw() {
    const wanted = search.value.trim().toLowerCase();
    const others = names.filter((name) => !query.enabled.has(name) && name.toLowerCase().includes(wanted));
    fill(choices, [...query.enabled, ...others.slice(0, CHOICES_SHOWN)].map(choice),
      others.length > CHOICES_SHOWN && note(`Search to reach ${count(others.length - CHOICES_SHOWN, "other")}.`));
  }

  function clear() {
    query.enabled.clear();
    draw();
    changed();
  }

  draw();
  return [
    note("A user's enabled domains are preferred."),
    search,
    choices,
    h("div", { class: "row spread" },
      tick("Answer only these", query.restrict, (on) => { query.restrict = on; }),
      button("Clear", clear, { class: "small" })),
  ];
}
