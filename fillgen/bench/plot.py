"""Draws a run as a bar chart."""

from pathlib import Path
from typing import Any

from fillgen.bench.racing import OURS
from fillgen.errors import FillError

try:
    from matplotlib.backend_bases import FigureCanvasBase
    from matplotlib.figure import Figure
except ImportError:
    raise FillError("--plot needs matplotlib. Install it, or fillgen with the extra [plot].") from None


def check_format(path: Path) -> None:
    """Before the run, so that its minutes are not lost."""
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes() or not path.parent.is_dir():
        raise FillError(f"cannot draw {path}. Give a .png, .svg or .pdf file in a folder that exists.")


def draw(runs: list[dict[str, Any]], path: Path) -> None:
    """`runs` is what `--json` prints: fillgen beside the best peer, for each case."""
    tables = [[case for case in run["cases"] if case[OURS] and case["peers"]] for run in runs]
    heights = [1 + 0.42 * len(cases) for cases in tables]
    figure = Figure(figsize=(9, sum(heights)), layout="constrained")
    panels = figure.subplots(len(runs), squeeze=False, height_ratios=heights)[:, 0]
    for axes, run, cases in zip(panels, runs, tables, strict=True):
        rows = range(len(cases))
        best = [max(case["peers"].items(), key=lambda peer: peer[1]) for case in cases]
        ours = axes.barh([row - 0.2 for row in rows], [case[OURS] for case in cases], 0.4, color="#1f6fb2")
        peers = axes.barh([row + 0.2 for row in rows], [rate for _, rate in best], 0.4, color="#b8bec6")
        axes.bar_label(ours, [f"{OURS}, {case['ratio']:.2f}x" for case in cases], padding=3, fontsize=8)
        axes.bar_label(peers, [name for name, _ in best], padding=3, fontsize=8, color="#555555")
        axes.set_yticks(rows, [case["case"] for case in cases], fontsize=9)
        axes.set(
            title=f"{run['machine']}: fillgen and the best peer", xlabel="GB/s", ylim=(len(cases) - 0.4, -0.6)
        )
        axes.margins(x=0.18)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
