"""The figures of docs/benchmarks/papers.md, from the results of `paper.py`."""

import numpy as np
from matplotlib.figure import Figure

THRESHOLDS = ("delta_pos", "delta_neg", "delta_der")
COLOURS = {
    "linear-full-update": "#999999",
    "linear": "#cc79a7",
    "cos": "#e69f00",
    "cos+der": "#d55e00",
    "cos+ns": "#56b4e9",
    "cos+der+ns": "#0072b2",
    "default": "#009e73",
    "default, MiniLM": "#000000",
    "paper": "#0072b2",
}


def draw(found, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, figure, studies in (
        ("systems", systems, {"systems", "default", "bounds"}),
        ("thresholds", thresholds, set(THRESHOLDS)),
        ("long", long_run, {"long"}),
    ):
        if studies <= found.keys():
            figure(found).savefig(folder / f"paper-{name}.png", dpi=90)


def mean(results, key):
    return np.mean([result[key] for result in results], axis=0)


def smooth(values, window):
    """Each value's place, counted from one, and the mean of the `window` values up to it."""
    return np.arange(window, len(values) + 1), np.convolve(
        values, np.ones(window) / window, "valid"
    )


def panels(titles, labels):
    figure = Figure((4 * len(titles), 3.9), layout="constrained")
    axes = figure.subplots(1, len(titles), sharey=True)
    for panel, title, label in zip(axes, titles, labels, strict=True):
        panel.set(title=title, xlabel=label)
        panel.grid(alpha=0.25)
        panel.spines[["top", "right"]].set_visible(False)
    axes[0].set_ylabel("accuracy, %")
    return figure, axes


def legend(figure, panel):
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


def systems(found):
    titles = ("(a) the new domain, mean of 5 adds", "(b) all added so far", "(c) all known")
    figure, (new, added, known) = panels(titles, ["domains added"] * 3)
    for name, results in (found["systems"] | found["default"]).items():
        if colour := COLOURS.get(name):
            new.plot(*smooth(mean(results, "new"), 5), color=colour)
            added.plot(results[0]["adds"], mean(results, "added"), color=colour)
            known.plot(results[0]["adds"], mean(results, "all"), color=colour, label=name)
    bound = mean(found["bounds"]["paper, all retrained"], "final")
    known.axhline(bound, color="#0072b2", linestyle="--", label="paper, retrained on all 150")
    return legend(figure, known)


def thresholds(found):
    labels = [rf"$\Delta_{{{study[6:]}}}$" for study in THRESHOLDS]
    figure, axes = panels(("own score at least", "others at most", "embeddings' cosine"), labels)
    for panel, study in zip(axes, THRESHOLDS, strict=True):
        values, runs = [float(value) for value in found[study]], found[study].values()
        panel.plot(values, [mean(r, "new").mean() for r in runs], "o-", label="each new domain")
        panel.plot(values, [mean(r, "final") for r in runs], "s-", label="all 150 at the end")
    return legend(figure, axes[0])


def long_run(found):
    figure, (new, known) = panels(
        ("the new domain, mean of 100 adds", "all known"), ["domains added"] * 2
    )
    for name in ("paper", "default"):
        results, colour = found["long"][name], COLOURS[name]
        new.plot(*smooth(mean(results, "new"), 100), color=colour)
        known.plot(results[0]["adds"], mean(results, "all"), color=colour, label=name)
        bound = mean(found["long"][f"{name}, retrained"], "final")
        known.axhline(bound, color=colour, linestyle="--", label=f"{name}, retrained")
    return legend(figure, known)
