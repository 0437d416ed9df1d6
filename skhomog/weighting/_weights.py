"""Importance weights: the call and its result."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from skhomog._data import (
    Arguments,
    Encoded,
    TableEncoder,
    check_readable,
    list_columns,
    number_subjects,
    read_samples,
)
from skhomog._design import plain_design
from skhomog._diagnostics import (
    ReportWarning,
    diagnose_importance_weights,
    diagnose_reading,
    issue_warnings,
)
from skhomog._explain import select_terms
from skhomog._render import (
    ChartSection,
    Headline,
    Histogram,
    Paragraph,
    PlottedResult,
    Section,
    WarningSection,
)
from skhomog._stats import effective_size
from skhomog._utils import RandomStateLike, as_generator, check_names, count_of
from skhomog.ranking import learn_score
from skhomog.weighting._ratios import (
    N_FOLDS,
    assign_folds,
    balance,
    list_features,
    log_density_ratios,
)

# Where b is more than this many times as dense as a, a is said not to cover it. Larger weights
# would rest the estimate on a handful of rows.
MAX_RATIO = 20


@dataclass(frozen=True, eq=False)
class ImportanceWeights(PlottedResult, stored_as="ImportanceWeights"):
    """The outcome of :func:`~skhomog.importance_weights`.

    Attributes
    ----------
    weights : ndarray of shape (n_rows,)
        One for each row of ``a``, in order, with a mean of 1.
    effective_size : float
        The effective sample size of ``a``: how many equally weighted rows would be as precise.
    uncovered : float
        The share of ``b`` that lies where ``a`` has hardly any rows: what weights of up to 20
        could not reach. The weights speak for the rest of ``b``. It is 0 if it is no more than one
        row of ``a`` could stand for.
    warnings : tuple of ReportWarning
        The reasons for care that were warned of.

    Examples
    --------
    >>> from skhomog import importance_weights
    >>> importance_weights([1.0] * 200, [1.0] * 200)
    ImportanceWeights(effective_size=200.0, uncovered=0.0)
    """

    weights: np.ndarray = field(repr=False)
    effective_size: float
    uncovered: float
    warnings: tuple[ReportWarning, ...] = field(repr=False)
    _names: tuple[str, str] = field(repr=False)

    def _sections(self) -> list[Section]:
        a, b = self._names
        size = f"{self.effective_size:,.0f} of {a}'s {len(self.weights):,} rows"
        chart = Histogram(f"The weights of {a}'s rows", "Weight", [self.weights], [""], guide=1)
        covered = f"{1 - self.uncovered:.0%} of {b}"
        advice = "Read the warnings first" if self.warnings else "Pass them as sample_weight"
        return [
            Headline(f"The weights leave an effective sample size of {size}."),
            Paragraph(f"{advice}. With these weights, {a} stands for {covered}."),
            WarningSection(self.warnings),
            ChartSection([chart]),
        ]

    def _entries(self) -> dict[str, Any]:
        return super()._entries() | {"names": dict(zip("ab", self._names, strict=True))}


def importance_weights(
    a: Any,
    b: Any,
    *,
    groups: Any = None,
    exclude: Iterable[Hashable] | None = None,
    names: tuple[str, str] = ("a", "b"),
    random_state: RandomStateLike = None,
) -> ImportanceWeights:
    """Weigh the rows of ``a`` so that they stand for those of ``b``.

    A weighted mean over ``a``, such as a model's error, then estimates the mean over ``b``. That
    assumes that it depends on these columns in the same way in both. See :doc:`/causes`.

    Parameters
    ----------
    a, b : data frame, array-like or sparse matrix
        The samples, as for :func:`homogeneity_test`.
    groups : column name or pair of array-like, default=None
        The subject of each row, if subjects have several. Each is then kept in one fold.
    exclude : column name or list of them, default=None
        Columns to leave out, such as ids, dates, and an outcome that only ``a`` has.
    names : pair of str, default=("a", "b")
        What the result calls the two samples.
    random_state : int, RandomState, Generator or None, default=None
        Fixes the folds and the models.

    Returns
    -------
    ImportanceWeights
        The ``weights``, their ``effective_size``, and the share of ``b`` that is ``uncovered``.

    Examples
    --------
    >>> import numpy as np
    >>> from skhomog import importance_weights
    >>> rng = np.random.default_rng(0)
    >>> a, b = rng.normal(0, 1, 1000), rng.normal(0.5, 1, 1000)
    >>> weights = importance_weights(a, b, random_state=0).weights
    >>> print(np.average(a, weights=weights).round(1), b.mean().round(1))
    0.5 0.5
    """
    names = check_names(names)
    rng, samples = as_generator(random_state), read_samples(a, b, Arguments(groups), exclude)
    table, y = samples.require_table(), samples.labels
    check_readable(table)
    is_b = y == 1
    subjects = np.arange(len(y)) if groups is None else number_subjects(samples.arguments.groups, y)
    if (fewest := np.bincount(np.unique(2 * subjects + y) % 2).min()) < N_FOLDS:
        raise ValueError(
            f"One sample has only {count_of(fewest, 'row' if groups is None else 'subject')}, and "
            f"weights need at least {N_FOLDS} in each. Collect more."
        )
    encoded = TableEncoder(table).encode(table)

    folds, features = assign_folds(is_b, subjects, rng), list_features(encoded, is_b)
    # A subject's rows in one sample count as one row between them.
    row_weights = 1 / np.bincount(2 * subjects + y)[2 * subjects + y]
    columns = list_columns(table, table.names)
    drivers, terms = select_terms(columns, is_b, row_weights, folds % 2 == 0, rng)
    log_ratios = log_density_ratios(
        encoded, features, terms, is_b, folds, rng, partial(_learn_default, rng)
    )
    uncovered, is_covered = find_uncovered(log_ratios, is_b)
    # One wild ratio must not outweigh the sample: E. Ionides (2008), "Truncated importance
    # sampling", Journal of Computational and Graphical Statistics 17.
    log_weights = log_ratios[~is_b].clip(max=np.log((~is_b).sum()) / 2)
    target = features[is_b & is_covered if is_covered[is_b].any() else ~is_b]
    target_means = target.mean(axis=0, dtype=float)
    shares = balance(log_weights, features[~is_b], target_means, row_weights.mean())

    size = round(effective_size(shares), 6)
    diagnostics = (
        *diagnose_reading(table, replace(plain_design(is_b), names=names)),
        *diagnose_importance_weights(size, len(shares), uncovered, drivers, names),
    )
    issue_warnings(diagnostics)
    return ImportanceWeights(shares * len(shares), size, uncovered, diagnostics, names)


def _learn_default(rng: np.random.Generator, rows: Encoded, is_b: np.ndarray) -> Any:
    return learn_score(rows, plain_design(is_b), rng)


def find_uncovered(log_ratios: np.ndarray, is_b: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the share of b that a does not cover, and a mask of the rows that are covered.

    Over thresholds on the ratio, it is the most by which b's share above the threshold exceeds
    ``MAX_RATIO`` times a's.
    """
    places = np.unique(-log_ratios, return_inverse=True)[1]
    in_a, in_b = (np.bincount(places, x).cumsum() / x.sum() for x in (~is_b, is_b))
    excess = in_b - MAX_RATIO * in_a
    cut = int(excess.argmax())
    # A region that the largest weight would just reach may by chance hold none of a's rows.
    if excess[cut] <= min(MAX_RATIO / (~is_b).sum(), 0.5):
        return 0.0, np.ones(len(is_b), dtype=bool)
    return float(excess[cut]), places > cut
