"""What every two-sample test shares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sklearn.base import BaseEstimator, clone
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.validation import has_fit_parameter

from skhomog._cautions import ReportWarning, warn_of
from skhomog._compat import Stored
from skhomog._tables import pool_samples
from skhomog.stats._mww import result_repr


@dataclass(frozen=True, repr=False)
class HomogeneityResult(Stored):
    """The outcome of a two-sample test.

    Attributes
    ----------
    statistic : float
        The test's statistic. Larger is more evidence of a difference.
    pvalue : float
        The chance of so large a statistic if both samples came from one distribution.
    reject : bool
        Whether ``pvalue`` is at most the test's ``alpha``.
    warnings : tuple of ReportWarning
        The reasons for care that the test warned of.

    Examples
    --------
    >>> from skhomog import AdaptiveTest
    >>> AdaptiveTest(random_state=0).test([0.0] * 20, [1.0] * 20)
    HomogeneityResult(statistic=..., pvalue=0.001, reject=True)
    """

    statistic: float
    pvalue: float
    reject: bool
    warnings: tuple[ReportWarning, ...] = field(default=(), repr=False, kw_only=True)

    __repr__ = result_repr


class BaseHomogeneityTest(Stored, BaseEstimator):
    """A test whose ``_run`` calls ``_conclude`` and returns its cautions, which ``fit`` warns of.

    A fitted test does not keep them, since they may quote the user's text.
    """

    alpha: float
    _run: Callable[..., list[ReportWarning]]

    def test(self, a: Any, b: Any, *, groups: Any = None, **params: Any) -> Any:
        """Test two samples, and leave this estimator as it is.

        Parameters
        ----------
        a, b : array-like or data frame
            The samples. ``b`` is the positive class. Frames align by column name.
        groups : column name or pair of array-like, default=None
            The subject of each row, for the tests whose ``fit`` takes ``groups``.
        **params : dict
            Passed to ``fit``. One with a value for each row lists the rows of ``a`` first.

        Returns
        -------
        result
            A frozen dataclass with ``statistic``, ``pvalue`` and ``reject``.
        """
        X, y, subjects = pool_samples(a, b, groups=groups)
        fitted, cautions = self._run_clone(X, y, subjects, **params)
        warn_of(cautions)
        return fitted._result(cautions)

    def _run_clone(
        self, X: Any, y: Any, groups: Any, **params: Any
    ) -> tuple[Any, list[ReportWarning]]:
        if groups is not None:
            if not has_fit_parameter(self, "groups"):
                raise ValueError(
                    f"{type(self).__name__} needs independent rows and takes no groups. "
                    "Use AdaptiveTest or ScoreBasedMWWTest."
                )
            params["groups"] = groups
        fitted = clone(self)
        return fitted, fitted._run(X, y, **params)

    def _conclude(self, statistic: float, pvalue: float, min_pvalue: float = 0.0) -> None:
        """Store the outcome. ``min_pvalue`` is the floor that a count of resamples sets."""
        self.statistic_ = float(statistic)
        self.pvalue_ = float(pvalue)
        self.reject_ = bool(self.pvalue_ <= self.alpha)
        self._min_pvalue = float(min_pvalue)

    def _result(self, cautions: Sequence[ReportWarning] = ()) -> HomogeneityResult:
        return HomogeneityResult(
            self.statistic_, self.pvalue_, self.reject_, warnings=tuple(cautions)
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags
