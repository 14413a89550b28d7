"""Each model's speed over the best peer's, as a picture."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib as mpl
import numpy as np
from contest import best_peer
from matplotlib.figure import Figure
from model_suite import ModelResult
from tables import TYPE_NAMES

BARS = {
    "Exported": ("tw.export", "#1b4f72"),
    "Frozen": ("torch.compile, frozen", "#3498db"),
    "Default": ("torch.compile, default", "#aed6f1"),
}


def write_chart(results: Sequence[ModelResult], path: Path) -> None:
    figure = Figure(figsize=(8, 1.2 + 0.5 * len(results)), layout="constrained")
    axes = figure.subplots()
    rows, height = np.arange(len(results)), 0.27
    for slot, (system, (label, colour)) in enumerate(BARS.items(), start=-1):
        speedups = [result.speedup(system) for result in results]
        bars = axes.barh(rows + slot * height, speedups, height, color=colour, label=label)
        axes.bar_label(bars, fmt="%.2f", padding=2, fontsize=7)
    limits = [r.entries[best_peer(r.entries)].seconds / r.limit for r in results]
    axes.scatter(limits, rows, s=700, marker="|", color="#c0392b", label="the machine's limit")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(rows, [f"{result.title}, {TYPE_NAMES[result.dtype]}" for result in results])
    axes.set_ylim(len(results) - 0.5, -0.5)
    axes.set_xlabel("Speed over the best peer's")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=4, frameon=False, markerscale=0.4)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "chart"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
