"""The scores of two samples, side by side."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from skhomog._response import RESPONSE_METHODS, response_scores
from skhomog._validation import binary_target, check_count, check_option, check_scores
from skhomog.plot._matplotlib import import_pyplot, plain_text

_COLORS = ("C0", "C1")
_MAX_TICKS = 7


class ScoreDistributionDisplay:
    """Histograms of the scores of two samples.

    Heights are shares of each sample, so a small sample shows as well as a large one. Scores with
    few distinct values get a pair of bars for each value. Otherwise, infinite scores and far
    outliers are gathered in a hatched bar at either end.

    Build one with :meth:`from_estimator` or :meth:`from_predictions`.

    Parameters
    ----------
    negative, positive : array-like of shape (n_rows,)
        The scores of each sample.
    names : pair of str, default=("a", "b")
        The names of the negative and the positive sample in the legend.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        The figure that holds them.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> from skhomog.plot import ScoreDistributionDisplay
    >>> display = ScoreDistributionDisplay.from_predictions([0, 0, 1, 1], [0.1, 0.4, 0.4, 0.9])
    >>> display.positive
    array([0.4, 0.9])
    >>> plt.close(display.figure_)
    """

    def __init__(
        self, *, negative: ArrayLike, positive: ArrayLike, names: tuple[Any, Any] = ("a", "b")
    ) -> None:
        self.negative = negative
        self.positive = positive
        self.names = names

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        *,
        response_method: str = "auto",
        n_bins: int = 30,
        ax: Any = None,
    ) -> Self:
        """Draw the scores that a fitted estimator gives to the rows of two samples.

        Parameters
        ----------
        estimator : estimator
            A fitted binary classifier, ranker or regressor.
        X : array-like or data frame of shape (n_rows, n_features)
            The rows. Those that the estimator was fitted on look better separated than they are.
        y : array-like of shape (n_rows,)
            The sample of each row. The greater label is the positive one.
        response_method : {"auto", "decision_function", "predict_proba", "predict"}, default="auto"
            The method that scores rows. ``"auto"`` takes the first of those that the model has.
        n_bins : int, default=30
            The number of bins.
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure.

        Returns
        -------
        ScoreDistributionDisplay
            The display, drawn.
        """
        check_option("response_method", response_method, ("auto", *RESPONSE_METHODS))
        scores = response_scores(estimator, X, response_method)
        return cls.from_predictions(y, scores, n_bins=n_bins, ax=ax)

    @classmethod
    def from_predictions(
        cls, y_true: ArrayLike, y_score: ArrayLike, *, n_bins: int = 30, ax: Any = None
    ) -> Self:
        """Draw scores that are already computed.

        Parameters
        ----------
        y_true : array-like of shape (n_rows,)
            The sample of each row. The greater label is the positive one.
        y_score : array-like of shape (n_rows,)
            The score of each row. Infinite scores are allowed.
        n_bins : int, default=30
            The number of bins.
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure.

        Returns
        -------
        ScoreDistributionDisplay
            The display, drawn.
        """
        labels, is_positive = binary_target(y_true)
        scores = check_scores(y_score, "y_score")
        if len(scores) != len(is_positive):
            raise ValueError(
                f"There are {len(is_positive)} labels for {len(scores)} scores. "
                "Pass one of each a row."
            )
        names = (str(labels[0]), str(labels[1]))
        display = cls(negative=scores[~is_positive], positive=scores[is_positive], names=names)
        return display.plot(ax, n_bins=n_bins)

    def plot(self, ax: Any = None, *, n_bins: int = 30) -> Self:
        """Draw the histograms.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure.
        n_bins : int, default=30
            The number of bins. With no more distinct scores than this, each gets its own bars.

        Returns
        -------
        ScoreDistributionDisplay
            This display.
        """
        check_count("n_bins", n_bins, minimum=2)
        samples = [
            check_scores(self.negative, "negative").astype(float),
            check_scores(self.positive, "positive").astype(float),
        ]
        labels = [
            f"{plain_text(name)} (n = {len(scores):,})"
            for name, scores in zip(self.names, samples, strict=True)
        ]
        if ax is None:
            _, ax = import_pyplot().subplots(layout="constrained")

        values = np.unique(np.concatenate(samples))
        if np.isfinite(values).sum() <= n_bins:
            _draw_each_value(ax, samples, labels, values)
        else:
            _draw_histograms(ax, samples, labels, n_bins)
        ax.set_ylabel("Share of the sample")
        ax.set_ymargin(0.25)  # Room for the legend above the tallest bar.
        ax.legend()
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _draw_each_value(
    ax: Any, samples: list[np.ndarray], labels: list[str], values: np.ndarray
) -> None:
    """Draw a pair of bars for each distinct score, evenly spaced: only their order matters."""
    places = np.arange(len(values))
    for scores, label, color, offset in zip(samples, labels, _COLORS, (-0.2, 0.2), strict=True):
        counts = np.bincount(np.searchsorted(values, scores), minlength=len(values))
        ax.bar(places + offset, counts / len(scores), width=0.4, color=color, label=label)
    ticks = places[:: math.ceil(len(places) / _MAX_TICKS)]
    ticks = np.union1d(ticks, places[np.isinf(values)])
    ax.set_xticks(ticks, _tick_labels(values[ticks]))
    ax.set(xlim=(-1, len(values)), xlabel="Score (distinct values, in order)")


def _draw_histograms(ax: Any, samples: list[np.ndarray], labels: list[str], n_bins: int) -> None:
    low, high = _bulk_range(samples)
    edges, width = np.linspace(low, high, n_bins + 1, retstep=True)
    for scores, label, color in zip(samples, labels, _COLORS, strict=True):
        shares = np.histogram(scores, edges)[0] / len(scores)
        ax.stairs(shares, edges, fill=True, facecolor=(color, 0.4), edgecolor=color, label=label)

    for name, place, are_beyond in (
        ("lower", low - 2 * width, [scores < low for scores in samples]),
        ("higher", high + 2 * width, [scores > high for scores in samples]),
    ):
        beyond = np.concatenate(samples)[np.concatenate(are_beyond)]
        if len(beyond):
            heights = [is_beyond.mean() for is_beyond in are_beyond]
            places = [place - width / 2, place + width / 2]
            ax.bar(places, heights, width, color=_COLORS, hatch="///", edgecolor="white")
            caption = _tick_labels(beyond[:1])[0] if np.isinf(beyond).all() else name
            ax.annotate(
                caption, (place, max(heights)), (0, 2), textcoords="offset points", ha="center"
            )
    ax.set_xlabel("Score")


def _bulk_range(samples: list[np.ndarray]) -> tuple[float, float]:
    """Return a range that covers each sample but for outliers that would squash the rest."""
    finite = [scores[np.isfinite(scores)] for scores in samples]
    deciles = [
        np.quantile(scores, [0.1, 0.9], method="nearest") for scores in finite if len(scores)
    ]
    low, high = np.min(deciles), np.max(deciles)
    pooled = np.concatenate(finite)
    if low < high:
        margin = 1.5 * (high - low)
        pooled = pooled[(pooled >= low - margin) & (pooled <= high + margin)]
    return pooled.min(), pooled.max()


def _tick_labels(values: np.ndarray) -> list[str]:
    """Write distinct values with the fewest digits that tell them apart."""
    for digits in range(3, 18):
        labels = [f"{value:.{digits}g}" for value in values]
        if len(set(labels)) == len(labels):
            break
    return [label.replace("inf", "\N{INFINITY}").replace("-", "\N{MINUS SIGN}") for label in labels]
