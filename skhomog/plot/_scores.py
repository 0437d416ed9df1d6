"""The scores of two samples, side by side."""

from typing import Any, Self

from numpy.typing import ArrayLike

from skhomog._render import draw_chart, import_pyplot, score_histogram
from skhomog._utils import (
    RESPONSE_METHODS,
    binary_target,
    check_count,
    check_option,
    check_scores,
    response_scores,
)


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
        if ax is None:
            _, ax = import_pyplot().subplots(layout="constrained")
        draw_chart(ax, score_histogram("", samples, self.names, n_bins))
        self.ax_, self.figure_ = ax, ax.figure
        return self
