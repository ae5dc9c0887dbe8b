"""The headline ratios as bars. The same figures give the same bytes."""

from collections.abc import Mapping
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Ratios = Mapping[str, float]

# Middle tones on no background, so that light and dark pages both show them.
INK, AHEAD, BEHIND = "#777f89", "#3d85d1", "#d1743d"
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "tensord",
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 10,
    "text.color": INK,
    "ytick.color": INK,
}
WIDTH_INCHES, ROW_INCHES = 8, 0.28
SHORTEST = 0.5


def draw(panels: Mapping[str, Ratios], caption: str, path: Path) -> None:
    """A panel for each title, all on one logarithmic scale. The path's suffix picks the format."""
    rows = [len(ratios) for ratios in panels.values()]
    longest = max(1, *(ratio for ratios in panels.values() for ratio in ratios.values()))
    with matplotlib.rc_context(STYLE):
        figure = Figure((WIDTH_INCHES, ROW_INCHES * (sum(rows) + len(rows) + 1)), layout="constrained")
        column = figure.subplots(len(rows), height_ratios=rows, squeeze=False)[:, 0]
        for axes, (title, ratios) in zip(column, panels.items(), strict=True):
            draw_panel(axes, title, ratios)
            axes.set_xlim(SHORTEST, longest * 2)
        figure.supxlabel(
            f"The scale is logarithmic, and the dashed line is level with the peer.\n{caption}", fontsize=8
        )
        figure.savefig(path, transparent=True, metadata={"Date": None, "Creator": None})


def draw_panel(axes: Axes, title: str, ratios: Ratios) -> None:
    colours = [AHEAD if ratio >= 1 else BEHIND for ratio in ratios.values()]
    axes.barh(list(ratios), list(ratios.values()), height=0.66, color=colours)
    for row, ratio in enumerate(ratios.values()):
        place = (max(ratio, 1), row)
        axes.annotate(f"{ratio:.1f}x", place, (4, 0), textcoords="offset points", va="center", weight="bold")
    axes.axvline(1, color=INK, linestyle="--", linewidth=1)
    axes.set_title(title, loc="left", fontsize=10, weight="bold")
    axes.invert_yaxis()
    axes.set_xscale("log")
    axes.set_xticks([])
    axes.set_xticks([], minor=True)
    axes.tick_params(length=0)
    axes.set_frame_on(False)
