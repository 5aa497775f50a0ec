import { bar, button, domainLink, h, marked, note, percent, table } from "./elements.js";

const STATUS = { matched: "Matched", ambiguous: "Ambiguous", out_of_scope: "Out of scope" };

/** `judge` is called with the domain that the user says is right, or with null for none. */
export function answerView(utterance, answer, judge) {
  return [
    h("div", { class: "row spread" },
      h("div", { class: "row" },
        h("h2", { class: "verdict", dir: "auto" }, answer.domain ?? "No domain"),
        h("span", { class: `badge ${answer.status}` }, STATUS[answer.status]),
        answer.intent && h("span", { class: "badge" }, `intent: ${answer.intent.name}, ${percent(answer.intent.confidence)}`)),
      h("span", { class: "muted" }, `version ${answer.model_version}`)),
    h("p", { class: "utterance" }, marked(utterance, answer.slots)),
    answer.truncated && note("This is long, so only its start and its end were read."),
    answer.candidates.length > 0 && table(
      ["Candidate", "Confidence", "Cosine", "Feedback"],
      answer.candidates.map((candidate) => candidateRow(candidate, candidate.domain === answer.domain, judge))),
    otherAnswers(answer, judge),
    why(answer.explanation),
  ];
}

const candidateRow = ({ domain, confidence, score, enabled }, won, judge) => [
  [domainLink(domain), enabled && [" ", h("span", { class: "badge" }, "enabled")]],
  bar(confidence, won ? "won" : ""),
  score.toFixed(2),
  button(won ? "Right" : "Should be this", () => judge(domain), {
    class: "small", "aria-label": `${won ? "Right" : "Should be this"}: ${domain}`,
  }),
];

function otherAnswers(answer, judge) {
  const other = h("input", { list: "domain-names", required: true, "aria-label": "Another domain", placeholder: "Another domain" });
  const submit = (event) => {
    event.preventDefault();
    judge(other.value.trim());
  };
  return h("form", { class: "row end compact", onsubmit: submit },
    other,
    h("button", { class: "small" }, "Teach"),
    button(answer.domain === null ? "Rightly refused" : "Should be refused", () => judge(null), { class: "small" }));
}

function why(explanation) {
  const strongest = (weights) => weights.toSorted((a, b) => b.weight - a.weight).slice(0, 10);
  const { examples, attention, experts } = explanation ?? {};
  return [
    h("h3", {}, "Why"),
    !examples && note("The nearest examples are shown to the admin key, while the store is up."),
    examples?.length === 0 && note("No stored example is near it."),
    examples?.length > 0 && table(
      ["Nearest example", "Domain", "Similarity"],
      examples.map((near) => [marked(near.utterance), domainLink(near.domain), near.similarity.toFixed(2)])),
    attention?.length > 0 && table(
      ["Enabled domain", "Attention"], strongest(attention).map(({ domain, weight }) => [domain, bar(weight)])),
    experts?.length > 0 && table(
      ["Expert", "Attention"], strongest(experts).map(({ domain, weight }) => [domain, bar(weight)])),
  ];
}
