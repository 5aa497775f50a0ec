import { answerView } from "./answer.js";
import { call, listDomains } from "./api.js";
import { button, fill, h, heading, keepingPlace, noDomainsYet, note, offerNames, problem, redraw } from "./elements.js";
import { judge } from "./judge.js";
import { remembered } from "./memory.js";
import { meantName, REFUSALS } from "./names.js";
import { enabledPicker } from "./picker.js";
import { notify, routerDefaults } from "./status.js";
import { threadPanel } from "./thread.js";
import { trainingOf } from "./training.js";

/** Dates are read by the router's locale and zone, or else as the person at this browser means them. */
function hereAndNow() {
  const east = -new Date().getTimezoneOffset();
  const clock = new Date(Date.now() + east * 60_000).toISOString().slice(0, 19);
  const offset = new Date(Math.abs(east) * 60_000).toISOString().slice(11, 16);
  const locale = navigator.language.match(/^en-[A-Z]{2}\b/)?.[0];
  const own = routerDefaults();
  return { now: own.timezone ? undefined : `${clock}${east < 0 ? "-" : "+"}${offset}`, locale: own.locale ? undefined : locale };
}

export async function tryPage() {
  const query = remembered("try", { utterance: "", enabled: [], restrict: false });
  const input = h("input", {
    "aria-label": "Utterance", placeholder: "What might a user say?", value: query.utterance,
    required: true, autocomplete: "off", dir: "auto", "data-focus": true,
    oninput: () => { query.utterance = input.value; },
  });
  const result = h("section", { class: "card stack", "aria-label": "Answer", "aria-live": "polite" });
  const picker = enabledPicker(query, ask);
  const thread = threadPanel(() => ask());
  let domains, shown, outcome;
  let latest = 0;
  let judging = false;

  const onScreen = (isNewTurn = false) => ({
    utterance: query.utterance, enabled_domains: query.enabled.toSorted(), restrict: query.restrict,
    context: thread.context(isNewTurn || !thread.isLast(query.utterance)),
  });

  /** Only a press of Classify is logged and is a new turn, so that ticks do not count as repeats. */
  function ask(log = false) {
    if (!judging) outcome = null;
    return classify(onScreen(log), { log });
  }

  async function classify(asked, more = {}) {
    const mine = ++latest;
    let view, answer;
    if (domains?.length === 0) view = noDomainsYet();
    else if (!asked.utterance.trim()) view = note("Type an utterance to see which domain gets it, how surely, and why.");
    else {
      try {
        answer = await call("POST", "classify", { ...asked, top_k: 5, explain: true, log: false, llm: false, split: true, ...hereAndNow(), ...more });
        const training = domains && answer.domain !== null && trainingOf(answer.domain, () => mine === latest && classify(asked));
        view = answerView(asked, answer, (domain, learn) => tell(asked, answer, domain, learn), [h("div", { class: "outcome" }), training, answer.defer && deferral(asked, more.llm)]);
      } catch (error) {
        view = problem(error);
      }
    }
    if (mine !== latest) return;
    shown = answer;
    if (answer) thread.keep(asked.utterance, answer, more.log);
    // On a phone the picker and the thread are below the answer, whose height changes with each tick.
    keepingPlace([picker.element, thread.element].find((each) => each.matches(":hover, :focus-within")) ?? input, () => {
      redraw(result, view);
      showOutcome();
    });
  }

  /** A try has `llm: false`, since the page returns no ticket, and an audit of it would count as missing. */
  function deferral(asked, failed) {
    const reason = failed ? "The language model gave no answer. The service's log says why." : "This is only a guess. A caller would get the language model's answer.";
    return h("div", { class: "row spread" }, note(reason),
      routerDefaults().llm && button("Ask the language model", () => classify(asked, { llm: true }), { class: "small" }));
  }

  function showOutcome() {
    if (outcome) fill(result.querySelector(".outcome") ?? result.appendChild(h("div")), outcome);
    for (const control of result.querySelectorAll("button")) control.ariaDisabled = judging ? "true" : null;
  }

  async function tell(asked, answer, typed, learn) {
    if (judging) return;
    const names = (domains ?? []).map(({ name }) => name);
    const name = typed === null ? REFUSALS : meantName(typed, [...names, REFUSALS]);
    const refuses = typed === null || (name === REFUSALS && (domains?.find((each) => each.name === name)?.availability ?? "never") === "never");
    const [place, before] = [h("div", { class: "stack", role: "status" }), latest];
    [outcome, judging] = [place, true];
    showOutcome();
    const version = await judge(asked, answer, { domain: refuses ? null : name, learn }, place);
    if (version) await classify(before === latest ? asked : onScreen(), { min_version: version });
    judging = false;
    showOutcome();
    if (!result.isConnected) notify("Feedback", place);
  }

  /** An answer stays as it is, unless it names a domain that is gone. */
  async function refresh() {
    domains = await listDomains({ optional: true }).catch((error) => {
      if (error.status !== 403) throw error;
      return null;
    });
    picker.offer(domains);
    offerNames(domains ?? []);
    const exists = ({ domain }) => !domains || domains.some(({ name }) => name === domain);
    if (!shown?.candidates.length || !shown.candidates.every(exists)) await classify(onScreen());
  }

  await refresh();
  const page = h("div", { class: "stack" },
    heading("Try an utterance"),
    h("form", { class: "ask", onsubmit: (event) => { event.preventDefault(); ask(true); } },
      input, h("button", { class: "primary" }, "Classify")),
    h("div", { class: "columns" },
      result,
      h("div", { class: "stack" },
        thread.element,
        h("section", { class: "card stack" }, h("h2", {}, "Enabled domains"), picker.element))));
  return Object.assign(page, { refresh });
}
