"""What every test shares."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import ClassifierTags, Tags

from skhomog._compat import Stored
from skhomog._data import (
    COLLECT_FIRST,
    Arguments,
    Samples,
    is_lazy,
    read_lazy_samples,
    read_samples,
)
from skhomog._design import Design
from skhomog._diagnostics import ReportWarning, diagnose_design, issue_warnings
from skhomog._features import SummedTable
from skhomog._rules import ColumnCounts
from skhomog._utils import RandomStateLike, as_generator
from skhomog.homogeneity._enclosing import examine_enclosure
from skhomog.homogeneity._held_out import HeldOut
from skhomog.homogeneity._results import HomogeneityResult, Part

# What a test withholds when a step before it has seen the labels.
_FINDINGS = ("pvalue_", "reject_", "statistic_", "auc_", "splits_")


class Run(NamedTuple):
    """All that a report needs of a test. The fitted test keeps less: diagnostics may quote text."""

    result: HomogeneityResult
    design: Design
    held_out: HeldOut | None = None
    column_counts: list[ColumnCounts] | None = None  # of all the rows, if the design is of a draw
    has_read_text: bool = True  # A user's own model reads text in its own way.
    summed: SummedTable | None = None  # from which a score is learned at little further cost


class BaseHomogeneityTest(Stored, BaseEstimator, ABC, stored_as="BaseHomogeneityTest"):
    """A test in three stages: ``_read`` the samples, ``_choose_design``, and ``_run``.

    The last two draw from one generator, in turn. Each ``fit`` reads its rows and calls ``_fit``.
    """

    alpha: float
    random_state: RandomStateLike
    pvalue_: float
    _takes_lazy_tables: ClassVar[bool] = False

    @abstractmethod
    def _choose_design(self, samples: Samples, rng: np.random.Generator) -> Design:
        """Refuse samples that this test cannot compare, and say which units are exchangeable."""

    @abstractmethod
    def _run(self, samples: Samples, design: Design, rng: np.random.Generator, /) -> Run:
        """Test the samples under their design, with no Python warning of ours."""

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
        test = clone(self)
        samples = test._read(a, b, Arguments(groups, given, time, weights))
        result = run_test(test, samples, **params).result
        issue_warnings(result.warnings)
        return result

    def _read(self, a: Any, b: Any, arguments: Arguments, exclude: Any = None) -> Samples:
        """Read two samples in the form that this test takes."""
        if not (is_lazy(a) or is_lazy(b)):
            # A user's model may want a series of documents.
            has_model = getattr(self, "estimator", None) is not None
            return read_samples(a, b, arguments, exclude, keeps_series=has_model)
        if not self._takes_lazy_tables:
            raise ValueError(
                f"{type(self).__name__} takes no lazy frame; AdaptiveTest does. {COLLECT_FIRST}"
            )
        return read_lazy_samples(a, b, arguments, exclude, as_generator(self.random_state))

    def _fit(self, samples: Samples, /, **params: Any) -> Self:
        """Run the test, and allow for any pipeline or search that it is being fitted in."""
        result = run_test(self, samples, **params).result
        n_candidates, self._objection = examine_enclosure(self)
        self.classes_, self.statistic_ = samples.classes, result.statistic
        self.pvalue_ = min(n_candidates * result.pvalue, 1.0)
        self.reject_ = bool(self.pvalue_ <= self.alpha)
        self.is_exact_ = bool(result.is_exact and not self._objection)
        if self._objection:
            for name in _FINDINGS:
                self.__dict__.pop(name, None)
        issue_warnings(result.warnings, stacklevel=4)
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
        diagnostics: Sequence[ReportWarning] = (),
        parts: Sequence[Part] = (),
    ) -> Run:
        """Make the result. ``floor`` is what a count of resamples puts under the p-value."""
        result = HomogeneityResult(
            float(statistic),
            float(pvalue),
            bool(pvalue <= self.alpha),
            is_exact=design.is_exact,
            assumes=design.assumes,
            pvalue_floor=float(floor),
            parts=tuple(parts),
            effective_size=design.effective_size,
            warnings=(*diagnostics, *diagnose_design(design)),
        )
        return Run(result, design)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


def run_test(test: BaseHomogeneityTest, samples: Samples, /, **params: Any) -> Run:
    """Choose the design and run the test, in place. Pass a clone of any that is the user's."""
    rng = as_generator(test.random_state)
    return test._run(samples, test._choose_design(samples, rng), rng, **params)


def configure_test(
    test: Any, alpha: float | None, n_jobs: int | None, random_state: RandomStateLike
) -> BaseHomogeneityTest:
    """Return our own copy of a test, with the settings of a call that takes one."""
    if not isinstance(test, BaseHomogeneityTest):
        raise TypeError(
            f"test must be a test instance, such as MMDTest(); got {test!r}. To use your own "
            "model, pass ScoreBasedMWWTest(model)."
        )
    test = clone(test)
    own = test.get_params(deep=False)
    given = {"alpha": alpha, "n_jobs": n_jobs}
    test.set_params(**{k: value for k, value in given.items() if value is not None and k in own})
    return (
        test.set_params(random_state=random_state) if own.get("random_state", 0) is None else test
    )
