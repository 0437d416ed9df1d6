"""What a comparison over folds says: each model's means, and the corrected differences."""

from itertools import combinations, compress
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from skhomog._data import as_table, tabulate
from skhomog._render import (
    ChartSection,
    Field,
    Headline,
    IntervalPlot,
    ListSection,
    Method,
    Paragraph,
    PlottedResult,
    Section,
    TableSection,
)
from skhomog._stats import SMALLEST_PVALUE, holm
from skhomog._utils import list_names, shorten

_METRICS = {
    "auc": "AUC (higher is better)",
    "brier": "Brier loss (lower is better)",
    "accuracy": "Accuracy (higher is better)",
}
_N_ABREAST = 3  # charts, which leaves each room for its ticks
_LEVEL = 0.05  # of the intervals, and of what is printed as a difference


class _Pair(NamedTuple):
    metric: str
    model_a: str
    model_b: str
    difference: float
    low: float
    high: float
    pvalue: float


_PAIR_TYPES = {k: object if x is str else x for k, x in _Pair.__annotations__.items()}


class ModelComparison(PlottedResult, stored_as="ModelComparison"):
    """The outcome of :func:`~skhomog.compare_models`.

    Its tables are frames of the same library as ``X``, or dicts of arrays if that was no frame. Its
    figure has each metric's folds and mean. A bar there is the 95% interval of a model's difference
    from the best, which a line marks.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skhomog import compare_models
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> print(compare_models([GaussianNB(), DummyClassifier()], X, y, random_state=0))
    The best model by mean auc is 'GaussianNB'.
    Prefer it, since it is clearly ahead of every other.
      model              auc  brier  accuracy
      GaussianNB       0.9...
      DummyClassifier  0.500  0.234     0.627
    <BLANKLINE>
    Clear differences:
      auc: GaussianNB beats DummyClassifier by 0.4...
    """

    is_exact = False
    warnings = ()
    assumes = "independent rows, and Nadeau and Bengio's guess at how alike the folds are"

    def __init__(
        self,
        names: list[str],
        measures: np.ndarray,
        overlap: float,
        library: Any,
        scorings: list[str] | None,
    ) -> None:
        self._names = names
        self._measures = measures  # by model, fold and metric
        self._overlap = overlap  # a fold's test rows over its training rows
        self._library = library
        self._scorings = scorings  # None for the three metrics of two labels

    @property
    def _titles(self) -> dict[str, str]:
        return {x: f"{x} (higher is better)" for x in self._scorings or ()} or _METRICS

    def _is_loss(self, metric: str) -> bool:
        return metric == "brier" and not self._scorings

    @property
    def scores(self) -> Any:
        """A table of each ``model``, with its mean of each score, such as ``auc``."""
        means = dict(zip(self._titles, self._measures.mean(axis=1).T, strict=True))
        return as_table({"model": np.fromiter(self._names, object)} | means, self._library)

    @property
    def pairs(self) -> Any:
        """A table of the ``difference`` in each ``metric``, of ``model_a`` less ``model_b``.

        ``low`` and ``high`` are the ends of its own 95% interval. ``pvalue`` is two-sided, and
        adjusted by Holm's method for the pairs under that metric.
        """
        return tabulate(self._pairs(), _PAIR_TYPES, self._library)

    def _sections(self) -> list[Section]:
        fields = [Field("model"), *(Field(metric, is_number=True) for metric in self._titles)]
        rows = [
            [shorten(name), *(f"{mean:.3f}" for mean in means)]
            for name, means in zip(self._names, self._measures.mean(axis=1), strict=True)
        ]
        pairs = self._pairs()
        clear = [_write_pair(x, self._is_loss(x.metric)) for x in pairs if x.pvalue <= _LEVEL]
        method = (
            f"Means over {self._measures.shape[1]} shared folds. A difference is clear if its "
            f"adjusted p-value, which is approximate, is at most {_LEVEL}."
        )
        caption = "A bar that misses the line is a difference from the best (95%)."
        charts = [self._chart(place) for place in range(len(self._titles))]
        return [
            *self._conclude(pairs),
            TableSection("", fields, rows, "the result's scores"),
            ListSection("Clear differences:", clear),
            *(
                ChartSection(charts[j : j + _N_ABREAST], caption=caption * (not j))
                for j in range(0, len(charts), _N_ABREAST)
            ),
            Method(method),
        ]

    def _conclude(self, pairs: list[_Pair]) -> list[Section]:
        """Name the best model by the first metric, and any that are not clearly behind it."""
        metric = next(iter(self._titles))
        best = self._names[self._find_best(0)]
        rivals = [
            pair.model_b if pair.model_a == best else pair.model_a
            for pair in pairs
            if pair.metric == metric and best in pair[1:3] and pair.pvalue > _LEVEL
        ]
        is_unscored = np.isnan(self._measures[:, :, 0]).any(axis=1)
        unscored = list(compress(self._names, is_unscored))
        advice = "Prefer it, since it is clearly ahead of every other."
        if unscored:
            advice = f"Find out why {list_names(unscored)} could not be scored on every fold."
        elif rivals:
            advice = f"It is not clearly ahead of {list_names(rivals)}, so choose on other grounds."
        answer = f"The best model by mean {metric} is {list_names([best])}."
        if is_unscored.all():
            answer = f"No model has a mean {metric}."
        return [Headline(answer), Paragraph(advice)]

    def _find_best(self, place: int) -> int:
        """Return the place of the best model by one metric. NaN is the worst."""
        means = self._measures[:, :, place].mean(axis=1)
        is_loss = self._is_loss(list(self._titles)[place])
        return int(np.argsort(means if is_loss else -means, kind="stable")[0])

    def _entries(self) -> dict[str, Any]:
        means = zip(self._names, self._measures.mean(axis=1), strict=True)
        return {
            "is_exact": self.is_exact,
            "assumes": self.assumes,
            "n_folds": self._measures.shape[1],
            "scores": [{"model": x, **dict(zip(self._titles, y, strict=True))} for x, y in means],
            "pairs": self._pairs(),
        }

    def _chart(self, place: int) -> IntervalPlot:
        """Chart one metric. Only the first of a row names the models."""
        metric, folds = list(self._titles)[place], self._measures[:, :, place]
        means, best = folds.mean(axis=1), self._find_best(place)
        labels = ["" if place % _N_ABREAST else shorten(name) for name in self._names]
        margins = [self._margin(own - folds[best]) for own in folds]
        return IntervalPlot(self._titles[metric], labels, folds, margins, means[best])

    def _pairs(self) -> list[_Pair]:
        pairs = []
        for metric, folds in zip(self._titles, self._measures.transpose(2, 0, 1), strict=True):
            places = list(combinations(np.flatnonzero(~np.isnan(folds).any(axis=1)), 2))
            differences = [folds[i] - folds[j] for i, j in places]
            pvalues = np.exp(holm(np.log([self._pvalue(x) for x in differences])))
            for (i, j), own, pvalue in zip(places, differences, pvalues, strict=True):
                mean, margin = own.mean(), self._margin(own)
                names = self._names[i], self._names[j]
                pairs.append(_Pair(metric, *names, mean, mean - margin, mean + margin, pvalue))
        return pairs

    def _error(self, differences: np.ndarray) -> float:
        """Return a mean's standard error, raised since the folds share their training rows.

        C. Nadeau and Y. Bengio (2003), "Inference for the generalization error", Machine
        Learning 52.
        """
        return float(differences.std(ddof=1) * np.sqrt(1 / len(differences) + self._overlap))

    def _margin(self, differences: np.ndarray) -> float:
        return float(stdtrit(len(differences) - 1, 1 - _LEVEL / 2) * self._error(differences))

    def _pvalue(self, differences: np.ndarray) -> float:
        if (size := abs(differences.mean())) < 1e-12:
            return 1.0
        if (error := self._error(differences)) < 1e-12:  # All that can be said is the sign test.
            return max(2.0 ** (1 - len(differences)), SMALLEST_PVALUE)
        return max(float(2 * stdtr(len(differences) - 1, -size / error)), SMALLEST_PVALUE)


def _write_pair(pair: _Pair, is_loss: bool) -> str:
    is_a_better = (pair.difference > 0) != is_loss
    better, worse = map(shorten, (pair.model_a, pair.model_b)[:: 1 if is_a_better else -1])
    size = f"{abs(pair.difference):.3g} (p = {pair.pvalue:.2g})"
    return f"{pair.metric}: {better} beats {worse} by {size}"
