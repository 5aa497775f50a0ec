"""The plots of the domain attention paper: its figures 3, 4 and 5."""

import numpy as np
from matplotlib.figure import Figure


def draw(folder, targets, panel_sizes, times):
    folder.mkdir(parents=True, exist_ok=True)
    learning_curve(targets, panel_sizes).savefig(folder / "experts-curve.png", dpi=90)
    heatmap(targets).savefig(folder / "experts-attention.png", dpi=90)
    training_time(times).savefig(folder / "experts-time.png", dpi=90)


def learning_curve(targets, sizes):
    figure = Figure((9.5, 3.8), layout="constrained")
    figures = np.array([[found[f"{k} experts"] for k in sizes] for found in targets.values()])
    for i, axis in enumerate(figure.subplots(1, 2)):
        for name, line in zip(targets, figures[..., i], strict=True):
            axis.plot(sizes, line, marker=".", linewidth=1, label=name)
        axis.plot(sizes, figures[..., i].mean(0), "ko-", linewidth=2.5, label="mean")
        axis.set(xlabel="experts", xticks=sizes, title=("Intent accuracy", "Slot F1")[i])
    figure.legend(*axis.get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return figure


def heatmap(targets):
    figure = Figure((9.5, 4.4), layout="constrained")
    axis, sources = figure.subplots(), list(next(iter(targets.values()))["attention"])
    weights = [[found["attention"][name] for name in sources] for found in targets.values()]
    figure.colorbar(axis.imshow(weights, cmap="Blues", vmin=0, aspect="auto"), label="mean weight")
    axis.set_xticks(range(len(sources)), sources, rotation=55, ha="right", rotation_mode="anchor")
    axis.set_yticks(range(len(targets)), list(targets))
    axis.set_title("DE2's attention over the experts, on each target's test rows")
    return figure


def training_time(times):
    figure = Figure((5.5, 3.4), layout="constrained")
    axis, (_, rows, adapted, selective) = figure.subplots(), zip(*times, strict=True)
    axis.plot(rows, adapted, "o-", label="DA")
    axis.plot(rows, selective, "s-", label="DE^S2")
    axis.set(xlabel="source rows (1 to 25 domains)", ylabel="seconds an epoch", ylim=(0, None))
    axis.legend(frameon=False)
    return figure
