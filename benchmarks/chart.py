"""Draw the first table of docs/benchmarks.md as its chart: python -m benchmarks.chart"""

import re

from matplotlib.figure import Figure

from benchmarks.timing import ROOT

AHEAD, BEHIND = "#1f6f8b", "#b5533c"


def main() -> None:
    page = (ROOT / "docs/benchmarks.md").read_text("utf-8")
    table = re.findall(r"(?:^\|.*\n)+", page, re.MULTILINE)[0].replace("`", "")
    rows = [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]
    ratios = [float(row[2].rstrip("×")) for row in rows]

    figure = Figure(figsize=(9, 0.8 + 0.36 * len(rows)), layout="constrained")
    axes = figure.subplots()
    colours = [AHEAD if ratio >= 1 else BEHIND for ratio in ratios]
    axes.barh([row[0] for row in rows], [ratio - 1 for ratio in ratios], left=1, color=colours)
    for place, ((_, peer, shown, *_), ratio) in enumerate(zip(rows, ratios, strict=True)):
        axes.text(max(ratio, 1) * 1.04, place, f"{shown} {peer}", va="center")
    ticks = [1, 2, 5, 10, 20]
    axes.set(xscale="log", xlim=(0.9 * min(1, *ratios), 2.5 * max(ratios)))
    axes.set_xticks(ticks, [f"{tick}×" for tick in ticks])
    axes.set_xlabel("speed of fuzzyhash, as a multiple of the fastest peer's")
    axes.minorticks_off()
    axes.invert_yaxis()
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(left=False)
    figure.savefig(ROOT / "docs/benchmarks.png", dpi=110)


if __name__ == "__main__":
    main()
