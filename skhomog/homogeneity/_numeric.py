"""What the tests of finite numbers share. They need independent rows."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from skhomog._data import Arguments, Samples, read_labelled, read_table, validate_numbers
from skhomog._design import Design, check_sample_sizes, choose_design
from skhomog._utils import binary_target
from skhomog.homogeneity._base import BaseHomogeneityTest, Run

# Beyond this, the distance between two rows could overflow.
_MAX_VALUE = 1e300


class NumericTest(BaseHomogeneityTest):
    """A test of two samples of finite numbers."""

    def fit(self, X: Any, y: ArrayLike, *, time: Literal[False] | None = None) -> Self:
        """Run the test.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            The rows of both samples.
        y : array-like of shape (n_rows,)
            The sample of each row.
        time : False, default=None
            False says that the rows are independent, whatever their order. Otherwise, if they
            resemble their neighbours, only rows that lie far apart are tested.

        Returns
        -------
        self
            The fitted test.
        """
        classes, positive = binary_target(y)
        return self._fit(read_labelled(X, classes, 1 * positive, Arguments(time=time)))

    def _choose_design(self, samples: Samples, rng: np.random.Generator) -> Design:
        if passed := samples.arguments.passed:
            raise ValueError(
                f"{type(self).__name__} needs independent rows and takes no "
                f"{' or '.join(passed)}. Use AdaptiveTest or ScoreBasedMWWTest."
            )
        table = samples.table or read_table(self._read_numbers(samples))
        # Only the clusters are used, which need no draw. So the test's own stream is left alone.
        return choose_design(samples.labels, table, samples.arguments, np.random.default_rng(0))

    def _run(self, samples: Samples, design: Design, rng: np.random.Generator) -> Run:
        rows, positive = self._read_numbers(samples), binary_target(samples.labels)[1]
        check_sample_sizes(positive, 2)
        if design.clusters is None:
            run = self._run_rows(rows, positive, rng)
            return run._replace(design=replace(run.design, names=design.names))
        kept = _middle_of_each_cluster(design)
        result = self._run_rows(rows[kept], positive[kept], rng).result
        design = replace(design, detail=f"on one row of each {design.unit_name}")
        outcome = result.statistic, result.pvalue, result.pvalue_floor
        return self._conclude(*outcome, design, result.warnings)

    @abstractmethod
    def _run_rows(self, rows: np.ndarray, positive: np.ndarray, rng: np.random.Generator) -> Run:
        """Test independent rows, which must not be written to, given a mask of b's."""

    def _read_numbers(self, samples: Samples) -> np.ndarray:
        name = type(self).__name__
        remedy = "AdaptiveTest also takes text and dates"
        rows = validate_numbers(self, samples.rows, remedy, ensure_all_finite=False)
        is_finite = (np.abs(rows) <= _MAX_VALUE).all(axis=0)
        if not is_finite.all():
            names = getattr(self, "feature_names_in_", range(rows.shape[1]))
            raise ValueError(
                f"Column {names[int(is_finite.argmin())]!r} contains NaN, infinity or a value "
                f"beyond {_MAX_VALUE}, which {name} cannot compare. Replace those values, or use "
                "AdaptiveTest."
            )
        if (table := samples.table) and any(each.origin for each in table.notations.values()):
            return table.values[:, np.argsort(table.sources)]  # with all the digits of integers
        return rows


def _middle_of_each_cluster(design: Design) -> np.ndarray:
    rows = np.flatnonzero(design.cluster_ids >= 0)
    cells = (2 * design.cluster_ids + design.labels)[rows]
    counts = np.unique(cells, return_counts=True)[1]
    return np.sort(rows[np.argsort(cells, kind="stable")][counts.cumsum() - counts // 2 - 1])
