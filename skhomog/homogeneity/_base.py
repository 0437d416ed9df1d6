"""What every test shares."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import ClassifierTags, Tags

from skhomog._cautions import ReportWarning, warn_of
from skhomog._compat import Stored
from skhomog._design import Arguments, Design
from skhomog._scan import Draws, Standout, draw_rows, is_lazy
from skhomog._seeding import as_generator
from skhomog._tables import pool_samples
from skhomog.homogeneity._enclosing import examine_enclosure
from skhomog.homogeneity._held_out import HeldOut
from skhomog.homogeneity._results import HomogeneityResult, Part, stated_terms

# What a test withholds when a step before it has seen the labels.
_FINDINGS = ("pvalue_", "reject_", "statistic_", "auc_", "splits_")


class Run(NamedTuple):
    """All that a report needs of a test. The fitted test keeps less: cautions may quote text."""

    result: HomogeneityResult
    design: Design
    held_out: HeldOut | None = None
    standouts: list[Standout] | None = None  # among all the rows, if the design is of a draw


class BaseHomogeneityTest(Stored, BaseEstimator, stored_as="BaseHomogeneityTest"):
    """A test whose ``_run`` ends with ``_conclude``, and whose ``fit`` with ``_finish_fit``."""

    alpha: float
    pvalue_: float
    _run: Callable[..., Run]
    _run_lazy: Callable[[Draws, Arguments, np.random.Generator], Run]  # if it can

    def test(
        self,
        a: Any,
        b: Any,
        *,
        groups: Any = None,
        given: Any = None,
        time: Any = None,
        weights: Any = None,
        **params: Any,
    ) -> Any:
        """Test two samples, and leave this estimator as it is.

        Only :class:`~skhomog.AdaptiveTest` and :class:`~skhomog.ScoreBasedMWWTest` take the four
        arguments that describe a design; see :ref:`designs`.

        Parameters
        ----------
        a, b : array-like or data frame
            The samples. ``b`` is the positive class. Frames align by column name.
            :class:`~skhomog.AdaptiveTest` also takes Dask DataFrames and polars LazyFrames.
        groups : column name or pair of array-like, default=None
            The subject of each row. One that is in both samples is compared with itself.
        given : column name or list of them, default=None
            Test whether the other columns differ between rows that are alike in these.
        time : column name, pair of array-like or False, default=None
            When each row was taken, if rows close in time are alike. Without it, rows that
            resemble their neighbours are compared in blocks. False says that they are independent.
        weights : column name or pair of array-like, default=None
            Each row's sampling weight. The weighted distributions are compared.
        **params : dict
            Passed to ``fit``. One with a value for each row lists the rows of ``a`` first.

        Returns
        -------
        result
            A frozen dataclass with ``statistic``, ``pvalue``, ``reject`` and ``is_exact``.
        """
        if is_lazy(a) or is_lazy(b):
            design = Arguments(groups, given, time, weights)
            run, _ = run_lazy(clone(self), a, b, design, (), **params)
            warn_of(run.result.warnings)
            return run.result
        X, y, by_row = pool_samples(a, b, **Arguments(groups, given, time, weights).stated)
        result = run_test(self, X, y, Arguments(**by_row), **params).result
        warn_of(result.warnings)
        return result

    def _finish_fit(self, run: Run) -> Self:
        """Warn, and allow for any pipeline or search that this test is being fitted in."""
        n_candidates, self._objection = examine_enclosure(self)
        self.pvalue_ = min(n_candidates * self.pvalue_, 1.0)
        self.reject_ = bool(self.pvalue_ <= self.alpha)
        if self._objection:
            self.is_exact_ = False
            for name in _FINDINGS:
                self.__dict__.pop(name, None)
        warn_of(run.result.warnings, stacklevel=4)
        return self

    def __getattr__(self, name: str) -> Any:
        if name in _FINDINGS and vars(self).get("_objection"):
            raise AttributeError(self._objection)
        return object.__getattribute__(self, name)  # for Python's own error, or a property's

    def _conclude(
        self,
        statistic: float,
        pvalue: float,
        floor: float,
        design: Design,
        cautions: Sequence[ReportWarning] = (),
        parts: Sequence[Part] = (),
    ) -> Run:
        """Store the outcome. ``floor`` is what a count of resamples puts under the p-value."""
        self.statistic_ = float(statistic)
        self.pvalue_ = float(pvalue)
        self.reject_ = bool(self.pvalue_ <= self.alpha)
        self.is_exact_ = design.terms.is_exact
        result = HomogeneityResult(
            self.statistic_,
            self.pvalue_,
            self.reject_,
            pvalue_floor=float(floor),
            parts=tuple(parts),
            **stated_terms(design.terms),
        )
        return Run(replace(result, warnings=(*cautions, *design.terms.cautions)), design)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


def run_test(test: BaseHomogeneityTest, X: Any, y: Any, arguments: Arguments, **params: Any) -> Run:
    """Run a clone of a test on pooled rows, with no Python warning of ours."""
    return clone(test)._run(X, y, arguments, **params)


def run_lazy(
    test: BaseHomogeneityTest, a: Any, b: Any, arguments: Arguments, exclude: Sequence[Any] = ()
) -> tuple[Run, Draws]:
    """Fit a test, in place, to samples that are read a partition at a time."""
    remedy = "Bring the rows, or a random draw of them, into memory with compute() or collect()."
    if not hasattr(test, "_run_lazy"):
        raise ValueError(f"{type(test).__name__} takes no lazy frame; AdaptiveTest does. {remedy}")
    if arguments.passed:
        raise ValueError(
            "Lazy frames must hold independent rows, and take no "
            f"{' or '.join(arguments.passed)}. {remedy}"
        )
    rng = as_generator(test.get_params()["random_state"])
    draws = draw_rows(a, b, list(exclude), rng)
    return test._run_lazy(draws, arguments, rng), draws
