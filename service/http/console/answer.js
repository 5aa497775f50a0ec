import { bar, breakable, button, domainLink, h, marked, note, percent, table } from "./elements.js";

const STATUS = { matched: "Matched", ambiguous: "Ambiguous", out_of_scope: "Out of scope" };

/**
 * `judge` is called with the domain that the user says is right, or with null for none, and with
 * whether to learn it. `below` goes under the buttons, where it cannot move them.
 */
export function answerView({ utterance, ...asked }, answer, judge, below) {
  return [
    h("div", { class: "row spread" },
      h("div", { class: "row" },
        h("h2", { class: "verdict", dir: "auto" }, breakable(answer.domain ?? "No domain")),
        h("span", { class: `badge ${answer.status}` }, STATUS[answer.status]),
        answer.follow_up && h("span", { class: "badge" }, "Follow-up"),
        answer.negated && h("span", { class: "badge ambiguous" }, "Negated"),
        answer.defer && h("span", { class: "badge ambiguous" }, "Deferred"),
        answer.stage === "llm" && h("span", { class: "badge" }, "From the language model"),
        answer.intent && h("span", { class: "badge" }, `intent: ${answer.intent.name}, ${percent(answer.intent.confidence)}`)),
      h("span", { class: "muted" }, `version ${answer.model_version}`)),
    h("p", { class: "utterance" }, marked(utterance, answer.slots)),
    answer.slots.length > 0 && table(["Slot", "Text", "Value", "Confidence"], answer.slots.map(slotRow)),
    answer.carried_slots?.length > 0 && table(["Carried slot", "Text", "Value"], answer.carried_slots.map((slot) => slotRow(slot).slice(0, 3))),
    answer.parts?.length > 1 && table(["Request", "Domain", "Confidence"], answer.parts.map((part) => partRow(utterance, part)), "prose"),
    answer.truncated && note("This is long, so only its start and its end were read."),
    answer.candidates.length > 0 && table(
      ["Candidate", "Confidence", "Cosine", "Feedback"],
      answer.candidates.map((candidate) => candidateRow(candidate, candidate.domain === answer.domain, judge)), "candidates"),
    otherAnswers(answer, judge),
    below,
    why(asked, answer),
  ];
}

function written(resolved) {
  if (resolved.from) return `${resolved.from} to ${resolved.to}`;
  return resolved.amount === undefined ? resolved : `${resolved.amount} ${resolved.currency ?? ""}`;
}

function slotRow({ name, value, canonical, resolved, alternatives, confidence }) {
  const shown = resolved == null ? null : [resolved, ...(alternatives ?? [])].map(written).join(" or ");
  return [name, h("span", { dir: "auto" }, value), h("code", { dir: "auto" }, `${shown ?? canonical ?? ""}`), percent(confidence)];
}

function partRow(utterance, { start, end, domain, confidence, slots }) {
  const within = slots.map((slot) => ({ ...slot, start: slot.start - start, end: slot.end - start }));
  return [marked([...utterance].slice(start, end).join(""), within), domain === null ? "No domain" : domainLink(domain), bar(confidence)];
}

const candidateRow = ({ domain, confidence, score, enabled }, won, judge) => [
  [domainLink(domain), enabled && [" ", h("span", { class: "badge" }, "enabled")]],
  bar(confidence, won ? "won" : ""),
  score.toFixed(2),
  button(won ? "Right" : "Should be this", () => judge(domain, !won), {
    class: "small", "aria-label": `${won ? "Right" : "Should be this"}: ${domain}`,
  }),
];

function otherAnswers(answer, judge) {
  const other = h("input", { list: "domain-names", required: true, "aria-label": "Another domain", placeholder: "Another domain" });
  const submit = (event) => {
    event.preventDefault();
    judge(other.value, true);
  };
  return h("form", { class: "row end compact", onsubmit: submit },
    other,
    h("button", { class: "small" }, "Teach"),
    button(answer.domain === null ? "Rightly refused" : "Should be refused", () => judge(null, answer.domain !== null), { class: "small" }));
}

function refusal({ restrict, enabled_domains }, { candidates, explanation, stage }) {
  if (stage === "llm") return h("p", {}, "The language model found no domain for it.");
  const by = explanation?.refused_by;
  if (by) {
    return [
      h("p", {}, "It is refused because it is like this example of what to refuse."),
      table(["Refused by", "Domain", "Similarity"], [exampleRow(by)]),
    ];
  }
  // Without the admin key, a refusal by an example looks like any other.
  if (candidates.length > 0) return explanation?.examples && h("p", {}, `It is refused because no ${restrict ? "enabled " : ""}domain fits it well enough.`);
  const unticked = restrict && enabled_domains.length === 0;
  return h("p", {}, unticked ? "“Answer only these” is on, and no domain is ticked." : "There is no domain that could answer it.");
}

const exampleRow = ({ utterance, domain, similarity }) => [marked(utterance), domainLink(domain), similarity.toFixed(2)];

function why(asked, answer) {
  const strongest = (weights) => weights.toSorted((a, b) => b.weight - a.weight).slice(0, 10);
  const { examples, attention, experts } = answer.explanation ?? {};
  return [
    h("h3", {}, "Why"),
    answer.domain === null && refusal(asked, answer),
    !examples && answer.candidates.length > 0 && note("Stored examples are shown to the admin key, while the store is up."),
    examples?.length > 0 && table(["Nearest example", "Domain", "Similarity"], examples.map(exampleRow)),
    attention?.length > 0 && table(
      ["Enabled domain", "Attention"], strongest(attention).map(({ domain, weight }) => [domain, bar(weight)])),
    experts?.length > 0 && table(
      ["Expert", "Attention"], strongest(experts).map(({ domain, weight }) => [domain, bar(weight)])),
  ];
}
