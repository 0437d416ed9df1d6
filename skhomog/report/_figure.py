"""The report as one figure."""

from typing import Any

import numpy as np
from sklearn.metrics import RocCurveDisplay

from skhomog.plot import ScoreDistributionDisplay, import_pyplot, plain_text
from skhomog.report._panels import Panel
from skhomog.report._summary import Summary
from skhomog.stats import ranking_of


def draw_figure(
    summary: Summary, scores: tuple[np.ndarray, np.ndarray], panels: list[Panel]
) -> Any:
    """Draw the ROC curve and the scores and, below them, the leading columns."""
    figure = import_pyplot().figure(figsize=(11, 7.2 if panels else 4), layout="constrained")
    grid = figure.add_gridspec(2 if panels else 1, 6)
    _draw_roc(figure.add_subplot(grid[0, :2]), summary)
    ax = figure.add_subplot(grid[0, 2:])
    ScoreDistributionDisplay(negative=scores[0], positive=scores[1]).plot(ax)
    ax.set_title("Held-out scores of rows: higher is more like b", fontsize="medium")
    for position, panel in enumerate(panels):
        start = 3 - len(panels) + 2 * position
        panel.draw(figure.add_subplot(grid[1, start : start + 2]))
    codes = ", ".join(warning.code for warning in summary.warnings)
    title = f"{summary.opening()[0]}\n" * bool(summary.sign_off) + summary.verdict()
    figure.suptitle(plain_text(title) + (f"\nWarnings: {codes}" if codes else ""))
    return figure


def _draw_roc(ax: Any, summary: Summary) -> None:
    """Draw a curve for each split, from the very ranks that gave the AUC."""
    opacity = max(len(summary.held_out.splits) ** -0.5, 0.2)
    for ranking in map(ranking_of, summary.held_out.splits):
        fpr, tpr = (
            np.append(0, counts[::-1].cumsum()) / counts.sum()
            for counts in (ranking.negatives, ranking.positives)
        )
        RocCurveDisplay(fpr=fpr, tpr=tpr).plot(ax=ax).line_.set(color="C2", alpha=opacity)
    ax.plot([0, 1], [0, 1], color="grey", linestyle=":")
    low, high = summary.held_out.auc_interval()
    title = f"Held-out AUC {summary.held_out.auc:.3f} ({low:.3f} to {high:.3f})"
    ax.set_title(
        title if summary.has_auc else f"Too few {summary.unit}s to tell", fontsize="medium"
    )
    within = f", within {summary.unit}s" * summary.is_paired
    ax.set(
        xlabel=f"Share of a above the cut{within}", ylabel="Share of b above the cut", aspect="auto"
    )
