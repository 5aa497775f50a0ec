// A job's report, and why a job did not succeed.

import { call, domainPath } from "./api.js";
import { accuracyBar, breakable, count, h, note, paged, percent, problem, table } from "./elements.js";
import { inPageWords, withWholeNames } from "./wording.js";

// A report gives only so many characters of an example.
const LONGEST_EXAMPLE = 300;

/** `summary` says what changes. It stands after the warnings, and before the figures. */
export async function reportView({ domains = [], regressions = [], warnings = [], failed_tests = [] }, summary) {
  const names = domains.map(({ name }) => name);
  // Each loss that was allowed is also a warning, and is shown once, with its examples.
  const others = warnings.filter((warning) => !(regressions.length && / takes examples from .* accuracy falls .*%\.$/.test(warning)));
  return [
    warningList(others.map((warning) => withWholeNames(warning, names))),
    failedTests(failed_tests),
    regressions.length > 0 && [h("h3", {}, "Effect on other domains"), await lossList(regressions)],
    summary,
    regressions.length === 0 && domains.length > 0 && [h("h3", {}, "Effect on other domains"), h("p", {}, "None is reported to get worse.")],
    domains.length > 0 && paged(domains, (some) => table(
      ["Domain", "Held-out accuracy", "Measured on"],
      some.map((domain) => [breakable(domain.name), accuracyBar(domain.accuracy), count(domain.accuracy_samples, "example")]))),
  ];
}

export async function failureView({ status, error, report }) {
  if (status === "cancelled") return problem("The job was cancelled. Nothing has changed.");
  if (error?.code === "tests_failed") return [problem(error), failedTests(report?.failed_tests ?? [])];
  if (!report?.regressions?.length) return [problem(error), note("Nothing has changed.")];
  return [problem("Nothing has changed, because other domains would lose examples."), await lossList(report.regressions)];
}

export const warningList = (warnings) =>
  warnings.length > 0 && paged(warnings, (some) => some.map((warning) => h("p", { class: "caution" }, inPageWords(warning))));

const failedTests = (tests) => tests.length > 0 && [
  h("h3", {}, "Tests that fail"),
  table(["Test", "Of", "Goes to"], tests.map(({ utterance, domain, answered }) =>
    [h("bdi", {}, utterance), breakable(domain), breakable(answered ?? "out of scope")]), "prose"),
];

const lossList = (regressions) => Promise.all(regressions.map(loss));

async function loss({ domain, taken_by, before, after, examples }) {
  return h("div", { class: "regression" },
    h("p", {}, h("strong", { dir: "auto" }, domain), ` goes from ${percent(before)} to ${percent(after)}, because `,
      h("strong", { dir: "auto" }, taken_by), " takes examples such as:"),
    h("ul", {}, (await whole(examples, domain)).map((utterance) => h("li", { dir: "auto" }, utterance))));
}

async function whole(examples, domain) {
  const isCut = (text) => [...text].length === LONGEST_EXAMPLE;
  if (!examples.some(isCut)) return examples;
  const stored = await call("GET", domainPath(domain)).then((found) => found.examples, () => []);
  const texts = stored.map((example) => example.utterance ?? example);
  return examples.map((text) => (isCut(text) ? texts.find((each) => each.startsWith(text)) ?? `${text}…` : text));
}
