"""The plot of accuracy against K that `fuzzyhash knn classify --plot` draws."""

from collections.abc import Callable
from pathlib import Path

from fuzzyhash.errors import MissingExtraError, OptionError
from fuzzyhash.storage.atomic import replacing
from fuzzyhash.vectors.evaluation import Comparison


def accuracy_plotter(path: str) -> Callable[[Comparison], None]:
    """Refuse now, rather than after the work, a plot that cannot be drawn."""
    file_format = Path(path).suffix[1:].lower()
    if file_format not in ("png", "svg", "pdf"):
        raise OptionError(f"--plot needs a name that ends in .png, .svg or .pdf, not {path}")
    try:
        from matplotlib.figure import Figure
        from matplotlib.ticker import MaxNLocator, PercentFormatter
    except ImportError:
        raise MissingExtraError("--plot", "plot") from None

    def draw(result: Comparison) -> None:
        figure = Figure(figsize=(7, 4.2), dpi=130, layout="constrained")
        axes = figure.subplots()
        kind = result.chosen.kind
        curves = {f"{kind}, test": (result.chosen.accuracy, "o-")}
        curves.setdefault("linear, test", (result.linear.accuracy, "x--"))
        if result.validation:
            curves[f"{kind}, validation"] = result.validation, ".:"
            axes.axvline(result.k, color="0.85", linewidth=6, label=f"chosen: K = {result.k}")
        for label, (accuracy, style) in curves.items():
            axes.plot(list(accuracy), list(accuracy.values()), style, label=label)
        axes.set(
            title="Accuracy against K", xlabel="K, the neighbours that vote", ylabel="accuracy"
        )
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.3)
        figure.legend(loc="outside lower center", ncols=4, frameon=False, fontsize="small")
        with replacing(path) as file:
            figure.savefig(file, format=file_format)

    return draw
