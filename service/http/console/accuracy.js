// The live accuracy: overall, by day and by domain, each with its 95% interval and its samples.

import { count, domainLink, h, note, paged, percent, svg, table } from "./elements.js";

const DOMAINS_SHOWN = 10;
const DAY_MS = 86_400_000;
const PLOT = { left: 40, right: 296, top: 8, bottom: 128, margin: 24 };

const range = ([low, high]) => `${Math.round(low * 100)}–${percent(high)}`;
const day = (date) => new Date(date).toLocaleDateString([], { month: "short", day: "numeric", timeZone: "UTC" });
const cells = ({ accuracy, interval, samples }) => [
  [percent(accuracy), " ", h("small", { class: "muted" }, range(interval))],
  samples.toLocaleString("en"),
];

/** `memory` holds what is unfolded, between redraws. */
export function accuracyView({ accuracy, samples, interval, days, domains, history }, memory) {
  const weakest = domains.filter((domain) => domain.samples > 0).sort((a, b) => a.interval[1] - b.interval[1] || a.accuracy - b.accuracy);
  const measured = history.filter((point) => point.samples > 0);
  const domainRow = (domain) => [domain.name === "out_of_scope" ? "Out of scope" : domainLink(domain.name), ...cells(domain)];
  return [
    h("h2", {}, "Live accuracy"),
    samples === 0
      ? note(`It is measured on the messages that the queue draws at random. None has been labelled and applied in the last ${count(days, "day")}.`)
      : h("div", {},
        h("p", { class: "figure" }, percent(accuracy)),
        note(`95% interval ${range(interval)}, from ${count(samples, "random sample")} in the last ${count(days, "day")}.`)),
    measured.length > 0 && [
      chart(measured),
      h("details", { open: memory.open, ontoggle: ({ target }) => { memory.open = target.open; } },
        h("summary", {}, "Each day's figures"),
        table(["Day", "Accuracy", "Samples"], measured.toReversed().map((point) => [day(point.date), ...cells(point)]), "figures")),
    ],
    weakest.length > 0 && paged(weakest, (some) => table(["Domain", "Accuracy", "Samples"], some.map(domainRow), "figures"), memory, DOMAINS_SHOWN),
  ];
}

/** A dot for each day, on a bar that spans its interval. */
function chart(points) {
  const { left, right, top, bottom, margin } = PLOT;
  const [first, last] = [points[0], points.at(-1)];
  const span = Date.parse(last.date) - Date.parse(first.date);
  const width = right - left - 2 * margin;
  const x = ({ date }) => left + margin + width * (span ? (Date.parse(date) - Date.parse(first.date)) / span : 0.5);
  const y = (share) => bottom - share * (bottom - top);
  const thickness = Math.min(10, (0.8 * width * DAY_MS) / (span || 1));
  const mark = (point) =>
    svg("g", {},
      svg("title", {}, `${day(point.date)}: ${percent(point.accuracy)} (${range(point.interval)}), ${count(point.samples, "sample")}`),
      svg("line", { class: "interval", x1: x(point), x2: x(point), y1: y(point.interval[0]), y2: y(point.interval[1]), "stroke-width": thickness }),
      svg("circle", { cx: x(point), cy: y(point.accuracy), r: Math.max(1.5, thickness / 3) }));
  return svg("svg", { class: "chart", viewBox: "0 0 300 150", role: "img", "aria-label": "Accuracy by day, with 95% intervals" },
    [0, 0.25, 0.5, 0.75, 1].map((share) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(share), y2: y(share) }),
      svg("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, percent(share)),
    ]),
    [...new Set([first, last])].map((point) => svg("text", { x: x(point), y: bottom + 16, "text-anchor": "middle" }, day(point.date))),
    svg("polyline", { points: points.map((point) => `${x(point)},${y(point.accuracy)}`).join(" ") }),
    points.map(mark));
}
