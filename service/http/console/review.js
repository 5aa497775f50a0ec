// The Review page: the queue to label, the groups that no domain covers, and the live accuracy.

import { accuracyView } from "./accuracy.js";
import { call, listDomains } from "./api.js";
import { button, count, fill, h, heading, moment, noDomainsYet, note, offerNames, problem, redraw } from "./elements.js";
import { groupList } from "./groups.js";
import { router } from "./http.js";
import { follow, unfinished } from "./jobs.js";
import { followMoves } from "./labels.js";
import { labellingQueue } from "./queue.js";

const ITEMS_A_ROUND = 200;

/** `signal` tells when the page is left. */
export async function reviewPage(signal) {
  const start = button("Review now", () => review(true));
  const about = note();
  const progress = h("div", { class: "row reading", role: "status" });
  const outcome = h("div");
  const guidance = h("section", { class: "card stack" });
  const accuracy = h("section", { class: "card stack", "aria-label": "Live accuracy" });
  const queue = labellingQueue(signal, refresh);
  const groups = groupList();
  const paging = {};
  let following = null;
  // Replies may overtake each other, so the refreshes are numbered.
  let [latest, drawn, wantsAfresh] = [0, 0, 0];

  /** Unless `afresh`, the message on screen stays. */
  async function refresh(afresh = false) {
    const mine = ++latest;
    if (afresh) wantsAfresh = mine;
    const [found, figures, domains] = await Promise.all([
      call("GET", `review?limit=${ITEMS_A_ROUND}`), call("GET", "accuracy"), listDomains(),
    ]);
    const known = new Set(domains.map(({ name }) => name));
    await followMoves(domains.version, known);
    if (mine < drawn) return found;
    [drawn, afresh] = [mine, wantsAfresh > drawn];
    const advice = guidanceFor(found, domains);
    start.hidden = !found.traffic_days;
    start.className = advice ? "primary" : "";
    guidance.hidden = !advice;
    groups.element.hidden = groups.pointer.hidden = Boolean(advice);
    // Disputes with the language model need no traffic log. With no domain there are only groups.
    queue.element.hidden = (Boolean(advice) && found.items[0]?.reason !== "disputed") || domains.length === 0;
    fill(guidance, advice);
    fill(about, found.created_at && ["Read ", count(found.messages, "message"), " on ", moment(found.created_at), "."]);
    offerNames(domains);
    redraw(accuracy, accuracyView(figures, paging));
    queue.update(found.items, known, domains.version, afresh);
    groups.update(found.groups, known, afresh);
    if (unfinished(found.job) && !following) review(false, found.job);
    return found;
  }

  /** Starts a review, or follows this one, and shows its result. */
  async function review(afresh, job) {
    following?.abort();
    const mine = (following = new AbortController());
    const stopped = AbortSignal.any([signal, mine.signal]);
    fill(outcome);
    try {
      const ended = await follow(job ?? (await call("POST", "review")), progress, "Reading the traffic", stopped);
      await refresh(afresh);
      stopped.throwIfAborted();
      fill(outcome, failure(ended));
      if (afresh && document.activeElement === start) queue.element.focus({ preventScroll: true });
    } catch (error) {
      if (!stopped.aborted) fill(outcome, problem(error));
    }
    if (following !== mine) return;
    following = null;
    fill(progress);
  }

  /** After a change, the queue's answers are those of the old model. */
  async function reviewAgain() {
    await refresh(true).catch((error) => fill(outcome, problem(error)));
    if (!start.hidden) review(false);
  }

  document.addEventListener("changeended", ({ detail }) => detail.learnt && detail.succeeded && reviewAgain(), { signal });
  document.addEventListener("erasure", () => refresh(true).catch((error) => fill(outcome, problem(error))), { signal });
  const { job } = await refresh();
  fill(outcome, failure(job));
  const page = h("div", { class: "stack" },
    heading("Review", h("a", { class: "button", href: "#review/erase" }, "Erase messages"), start),
    h("div", { class: "about" }, progress, about),
    groups.pointer,
    h("div", { class: "columns wide" }, h("div", { class: "stack" }, guidance, queue.element, outcome, groups.element), accuracy));
  return Object.assign(page, { refresh });
}

const failure = (job) => job?.status === "failed" && problem(`The last review failed. ${job.error.message}`);

/** What to do when there is nothing to show, or else null. */
function guidanceFor({ traffic_days, traffic_days_of, kept, created_at, messages, groups }, domains) {
  const code = (text) => h("code", {}, text);
  if (!traffic_days) {
    return [
      h("h2", {}, "The traffic log is off"),
      h("p", {}, "A review reads your users' messages, and shows what to label and which domains are missing."),
      h("p", {}, kept > 0
        ? `No new message is kept. The log still holds ${count(kept, "message")} from before, until they expire or are erased.`
        : "No message is kept now."),
      traffic_days_of === "router"
        ? h("p", {}, "This router's own setting turns the log off. To keep messages for a week, run ", code(`hotroute routers put ${router} --traffic-days 7`), ".")
        : h("p", {}, "To keep messages for a week, start the service with ", code("--traffic-days 7"), ", or set ", code("HOTROUTE_TRAFFIC_DAYS=7"), "."),
    ];
  }
  if (domains.length === 0 && groups.length === 0) {
    return [h("h2", {}, "There is no model to review"), noDomainsYet(), h("p", {}, "Review now can also group the logged messages, to make the first domains from.")];
  }
  if (created_at && messages > 0) return null;
  return [
    h("h2", {}, created_at ? "The log held no messages" : "There is no review yet"),
    h("p", {}, `The service keeps what it classifies for ${count(traffic_days, "day")}. `,
      "Review now reads those messages, and shows what to label and which domains are missing."),
    h("p", {}, "To use a log of your own, run ", code("hotroute traffic import FILE"), " first."),
  ];
}
