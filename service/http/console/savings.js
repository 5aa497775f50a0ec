// The LLM page: the share of a language model's calls that is saved, and the error of that, over time.

import { call } from "./api.js";
import { count, h, heading, livePage, moment, note, svg, table } from "./elements.js";
import { router } from "./http.js";

const PLOT = { left: 46, right: 394, top: 10, bottom: 168 };
const REFRESH_MS = 10_000;

const exactly = (share) => (share == null ? "unknown" : `${(share * 100).toFixed(1)}%`);
const range = ([low, high]) => `${(low * 100).toFixed(1)}–${exactly(high)}`;
const when = ({ since }) => new Date(since).toLocaleString([], { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
const withRange = ({ error, interval }) => (interval ? `${exactly(error)} (${range(interval)})` : "unknown");

export async function savingsPage(signal) {
  const memory = {};
  const page = await livePage(async () => {
    const figures = await call("GET", "llm").catch((error) => {
      if (error.code !== "llm_off") throw error;
    });
    return [heading("In front of a language model"), figures ? figuresView(figures, memory) : offView()];
  });
  // The figures move with no new version. An outage has its own banner.
  let drawnAt = Date.now();
  document.addEventListener("servicechecked", () => {
    if (Date.now() - drawnAt < REFRESH_MS) return;
    drawnAt = Date.now();
    page.refresh().catch(() => { drawnAt = Infinity; });
  }, { signal });
  document.addEventListener("serviceback", () => { drawnAt = Date.now(); }, { signal });
  return page;
}

const offView = () =>
  h("section", { class: "card stack" },
    h("h2", {}, "This router defers nothing"),
    h("p", {}, "Give it an error bound, and it answers only what it is sure of. It defers the rest to your language model, and learns from those answers."),
    h("pre", {}, `hotroute routers put ${router} --max-error 0.05`),
    note("Your program then asks its model whenever an answer has “defer”, and sends the result back with the ticket. With ",
      h("code", {}, "hotroute serve --llm-url URL --llm-model NAME"), " the service asks by itself. Either way, it keeps those messages, masked, as examples."));

function figuresView(figures, memory) {
  const { requests, deferred, audits, saved, error, interval, max_error: bound, window: kept, history } = figures;
  const measured = history.filter((point) => point.interval);
  const errorTop = Math.min(1, Math.max(2 * bound, ...measured.map((point) => 1.2 * point.error)));
  return [
    figures.audits_missing && h("p", { class: "caution" },
      "Too many audits have not come back, so nothing is answered locally. Send each deferred answer's ticket to /feedback, or check why the service's calls fail."),
    h("div", { class: "pair" },
      h("section", { class: "card stack", "aria-label": "Calls saved" },
        h("h2", {}, "Calls saved"),
        requests === 0 ? note("No request has been counted yet. At first, nearly all are deferred.") : [
          h("div", {}, h("p", { class: "figure" }, exactly(saved)), note(`${deferred.toLocaleString("en")} of ${count(requests, "request")} were deferred.`)),
          chart("Calls saved over time", history, 1, (x, y) => line(history, x, y, "saved")),
        ]),
      h("section", { class: "card stack", "aria-label": "Error" },
        h("h2", {}, "Error of the local answers"),
        !interval ? note(`No answer has been trusted yet. The bound is ${exactly(bound)}.`) : [
          h("div", {}, h("p", { class: "figure" }, exactly(error)), note(`95% interval ${range(interval)}, from ${count(audits, "audit")}.`)),
          chart("Error over time, with its 95% interval and the bound", history, errorTop, (x, y) => [
            band(measured, x, y),
            svg("line", { class: "bound", x1: PLOT.left, x2: PLOT.right, y1: y(bound), y2: y(bound) }),
            svg("text", { x: PLOT.left + 4, y: y(bound) - 5 }, `bound ${exactly(bound)}`),
            line(measured, x, y, "error"),
          ]),
        ])),
    requests > 0 && [
      note("Since ", moment(figures.since), `. The figures cover at most the last ${count(kept.requests, "request")} and ${count(kept.days, "day")}. `,
        "The error is the share of local answers that differ from the language model's. The bound is on all of them together, so one point may be above it."),
      h("details", { class: "card", open: memory.open, ontoggle: ({ target }) => { memory.open = target.open; } },
        h("summary", {}, "Each point's figures"),
        table(["From", "Requests", "Saved", "Error"], history.toReversed().map((point) => [
          when(point), point.requests.toLocaleString("en"), exactly(point.saved),
          [exactly(point.error), point.interval && h("div", { class: "muted" }, range(point.interval))],
        ]), "figures")),
    ],
  ];
}

/** The points hold about as many requests each, so they are evenly spaced. `marks` gets both scales. */
function chart(label, points, highest, marks) {
  const { left, right, top, bottom } = PLOT;
  const x = (point) => left + ((right - left) * (points.indexOf(point) + 0.5)) / points.length;
  const y = (share) => bottom - Math.min(share / highest, 1) * (bottom - top);
  return svg("svg", { class: "chart wide", viewBox: "0 0 400 190", role: "img", "aria-label": label },
    [0, 0.25, 0.5, 0.75, 1].map((part) => part * highest).map((share) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(share), y2: y(share) }),
      svg("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, exactly(share).replace(".0%", "%")),
    ]),
    svg("text", { x: left, y: bottom + 16 }, when(points[0])),
    points.length > 1 && svg("text", { x: right, y: bottom + 16, "text-anchor": "end" }, when(points.at(-1))),
    marks(x, y));
}

const line = (points, x, y, name) => [
  svg("polyline", { points: points.map((point) => `${x(point)},${y(point[name])}`).join(" ") }),
  points.map((point) => svg("circle", { cx: x(point), cy: y(point[name]), r: 2.5 },
    svg("title", {}, `${when(point)}: ${exactly(point.saved)} of ${count(point.requests, "request")} saved, error ${withRange(point)}`))),
];

/** Each point gives it a little width, so that it shows for a single one too. */
function band(points, x, y) {
  const edge = (end) => points.flatMap((point) => [-4, 4].map((side) => `${x(point) + side},${y(point.interval[end])}`));
  return svg("polygon", { class: "band", points: [...edge(1), ...edge(0).reverse()].join(" ") });
}
