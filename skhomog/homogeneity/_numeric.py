"""What the tests of finite numbers share. They need independent rows."""

from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import validate_data

from skhomog._design import Arguments, Design, check_sample_sizes, choose_design
from skhomog._tables import name_other_columns, read_table, settle_rows
from skhomog._validation import binary_target
from skhomog.homogeneity._base import BaseHomogeneityTest, Run

# Beyond this, the distance between two rows could overflow.
_MAX_VALUE = 1e300


class NumericTest(BaseHomogeneityTest):
    """A test whose ``_run_rows`` takes floats, not to be written to, and a mask of b's rows."""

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
        return self._finish_fit(self._run(X, y, Arguments(time=time)))

    def _run(self, X: Any, y: ArrayLike, arguments: Arguments) -> Run:
        if arguments.passed:
            raise ValueError(
                f"{type(self).__name__} needs independent rows and takes no "
                f"{' or '.join(arguments.passed)}. Use AdaptiveTest or ScoreBasedMWWTest."
            )
        X, table = settle_rows(X, 1 * binary_target(y)[1])
        rows, positive = self._check_samples(X, y)
        if table is not None and any(each.origin for each in table.notations.values()):
            rows = table.values[:, np.argsort(table.sources)]  # with all the digits of integers
        # The seed is not needed to find blocks, and is left as it is for the test.
        rng = np.random.default_rng(0)
        design = choose_design(1 * positive, table or read_table(rows), arguments, rng)
        if design.clusters is None:
            return self._run_rows(rows, positive)
        kept = _middle_of_each_cluster(design)
        result = self._run_rows(rows[kept], positive[kept]).result
        terms = replace(design.terms, detail=f"on one row of each {design.terms.unit}")
        run = self._conclude(
            result.statistic,
            result.pvalue,
            result.pvalue_floor,
            replace(design, terms=terms),
            result.warnings,
        )
        stated = {name: getattr(run.result, name) for name in ("is_exact", "assumes", "warnings")}
        return run._replace(result=replace(result, **stated))

    def _run_rows(self, rows: np.ndarray, positive: np.ndarray) -> Run:
        raise NotImplementedError

    def _check_samples(self, X: Any, y: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
        name = type(self).__name__
        try:
            rows = validate_data(self, X, dtype=np.float64, ensure_all_finite=False)
        except (ValueError, np.exceptions.DTypePromotionError) as error:
            cause = name_other_columns(X) or error
            raise ValueError(
                f"{name} needs a table of numbers; AdaptiveTest also takes text and dates. {cause}"
            ) from error
        is_finite = (np.abs(rows) <= _MAX_VALUE).all(axis=0)
        if not is_finite.all():
            names = getattr(self, "feature_names_in_", range(rows.shape[1]))
            raise ValueError(
                f"Column {names[int(is_finite.argmin())]!r} contains NaN, infinity or a value "
                f"beyond {_MAX_VALUE}, which {name} cannot compare. Replace those values, or use "
                "AdaptiveTest."
            )
        self.classes_, positive = binary_target(y)
        check_consistent_length(rows, positive)
        check_sample_sizes(positive, 2)
        return rows, positive


def _middle_of_each_cluster(design: Design) -> np.ndarray:
    assert design.clusters is not None
    rows = np.flatnonzero(design.clusters >= 0)
    cells = (2 * design.clusters + design.labels)[rows]
    counts = np.unique(cells, return_counts=True)[1]
    return np.sort(rows[np.argsort(cells, kind="stable")][counts.cumsum() - counts // 2 - 1])
