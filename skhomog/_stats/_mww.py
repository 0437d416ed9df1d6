"""The Mann-Whitney-Wilcoxon test, exact given the ties.

References
----------
H. Mann and D. Whitney (1947), "On a test of whether one of two random variables is stochastically
    larger than the other", Annals of Mathematical Statistics 18.
W. Hoeffding (1963), "Probability inequalities for sums of bounded random variables", JASA 58, whose
    Theorem 4 carries Chernoff's bound over to draws without replacement.
"""

import math
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr

from skhomog._render import Headline, Method, Paragraph, Result, Section
from skhomog._stats._auc import AUCVariance, auc_interval
from skhomog._stats._ranks import Ranking, mid_ranks, rank_together
from skhomog._stats._tail import (
    PVALUE_METHODS,
    SMALLEST_PVALUE,
    format_pvalue,
    upper_quantile,
    upper_tail,
)
from skhomog._stats._urn import solve_tilt
from skhomog._utils import check_fraction, check_option, check_scores, write_validity

_MAX_EXACT_TAILS = 100  # in one table. Each may take a second, and a bound is valid if less sharp.
# A bound this low stays significant after adjusting for every column, so no exact tail is needed.
_LOG_DECISIVE = np.log(1e-15)
_NEAR_LEVEL = 0.5, 30  # times a level. A bound is up to about 15 times the tail that it bounds.
# Among many columns, sums are rounded to a tenth of a standard deviation. A coarser grid would let
# more of them share a calculation, but raise their p-values further.
_STEPS_PER_STD = 10
# A column with more distinct values is tested on so many groups of them. That is as exact, and the
# ties cost less than a millionth of its efficiency.
_MAX_RANKS = 4096


def result_repr(result: Any) -> str:
    """Show a result's fields, with a p-value too small to compute written as a bound."""
    shown = {each.name: getattr(result, each.name) for each in fields(result) if each.repr}
    parts = (
        f"{name}{'<=' if name == 'pvalue' and value <= SMALLEST_PVALUE else '='}{value!r}"
        for name, value in shown.items()
    )
    return f"{type(result).__name__}({', '.join(parts)})"


@dataclass(frozen=True, repr=False)
class MWWResult(Result, stored_as="MWWResult"):
    """The outcome of :func:`mww_test`.

    Attributes
    ----------
    u : float
        The number of pairs in which the positive score is the higher, ties counting half.
        In a test's split under strata, it and ``rank_sum`` are of the places within strata; under
        weights, it is a share, and ``rank_sum`` is NaN.
    rank_sum : float
        The sum of the positive scores' mid-ranks, the paper's W.
    statistic : float
        The rank sum, standardised given the ties.
    auc : float
        ``u`` as a share of all pairs.
    pvalue : float
        Never 0: a value of 1e-300 is an upper bound.
    warnings : tuple
        Always empty, and there since every result has it.

    Examples
    --------
    >>> from skhomog.stats import mww_test
    >>> result = mww_test(positive=[4, 5, 6], negative=[1, 2, 3])
    >>> result.rank_sum, result.critical_value(0.05)
    (15.0, 14.0)
    >>> [round(end, 2) for end in result.auc_interval()]
    [0.29, 1.0]
    """

    u: float
    rank_sum: float
    statistic: float
    auc: float
    pvalue: float
    _ranking: Ranking = field(repr=False, compare=False)
    _alternative: str = field(repr=False)
    _pvalue_method: str = field(repr=False)
    _designed_spread: AUCVariance | None = field(default=None, repr=False)

    warnings = ()

    __repr__ = result_repr

    @property
    def is_exact(self) -> bool:
        """Whether the p-value is valid at any size, for scores that are exchangeable."""
        return self._pvalue_method != "asymptotic" and not np.isnan(self.rank_sum)

    def auc_interval(self, confidence_level: float = 0.95) -> tuple[float, float]:
        """Return a two-sided confidence interval for the AUC.

        Parameters
        ----------
        confidence_level : float, default=0.95
            How often such intervals should hold the true AUC.

        Returns
        -------
        low, high : float
            The ends of the interval.
        """
        return auc_interval(self.auc, [variance_of(self)], [1.0], confidence_level)

    def critical_value(self, alpha: float) -> float:
        """Return the paper's Q: a rank sum strictly above it rejects at level ``alpha``.

        Under ``alternative="less"`` a rank sum strictly below it rejects. Under ``"two-sided"``
        it is the upper of the two critical values. For a test's split under strata it is only
        approximate.

        Parameters
        ----------
        alpha : float
            The level of the test.

        Returns
        -------
        float
            A quantile of the null law of the rank sum, given the ties.
        """
        check_fraction("alpha", alpha)
        if np.isnan(self.rank_sum):
            raise ValueError("Weighted rows have no rank sum to compare. Use the p-value.")
        urn, sign = self._ranking.statistic().urn, 1
        if self._alternative == "less":
            urn, sign = urn.negated(), -1
        elif self._alternative == "two-sided":
            alpha /= 2
        return sign * upper_quantile(urn, alpha, self._pvalue_method) / 2

    def _sections(self) -> list[Section]:
        claim = {"greater": "higher", "less": "lower"}.get(self._alternative, "higher or lower")
        low, high = self.auc_interval()
        return [
            Headline(f"Test that the positive scores are {claim}: p {format_pvalue(self.pvalue)}."),
            Paragraph("Rely on it only if whatever made the scores never saw these rows' labels."),
            Paragraph(f"AUC {self.auc:.3f} (95% interval {low:.3f} to {high:.3f})."),
            Method(write_validity(self.is_exact, "independent scores")),
        ]

    def _entries(self) -> dict[str, Any]:
        return super()._entries() | {"is_exact": self.is_exact, "auc_interval": self.auc_interval()}


def designed_result(
    z: float, pvalue: float, auc: float, spread: AUCVariance, ranking: Ranking
) -> MWWResult:
    """Return the result of a rank test under strata or weights."""
    u = float(ranking.positives @ mid_ranks(ranking.negatives))
    n = float(ranking.positives.sum())
    rank_sum = u + n * (n + 1) / 2 if ranking.positives.dtype.kind == "i" else np.nan
    return MWWResult(u, rank_sum, z, auc, pvalue, ranking, "greater", "auto", spread)


def variance_of(result: MWWResult) -> AUCVariance:
    """Return the components of the variance of a result's AUC."""
    return result._designed_spread or AUCVariance.of_ranking(result._ranking)


def ranking_of(result: MWWResult) -> Ranking:
    """Return the order of a result's scores."""
    return result._ranking


def mww_test(
    *,
    positive: ArrayLike,
    negative: ArrayLike,
    alternative: str = "greater",
    pvalue_method: str = "auto",
) -> MWWResult:
    """Test whether the scores of one sample tend to be higher than those of another.

    Parameters
    ----------
    positive, negative : array-like of shape (n_scores,)
        The scores of each sample. Whatever produced them must not have seen these rows' labels.
    alternative : {"greater", "less", "two-sided"}, default="greater"
        ``"greater"`` looks for higher positive scores. ``"two-sided"`` doubles the smaller tail.
    pvalue_method : {"auto", "exact", "asymptotic"}, default="auto"
        ``"auto"`` follows the rule in the notes. ``"exact"`` raises an error where that rule
        would have to approximate. ``"asymptotic"`` is the normal approximation, for comparison
        only: on heavily tied scores it is far too small.

    Returns
    -------
    MWWResult
        The rank sum, the AUC and the p-value.

    Notes
    -----
    The null law is that of the rank sum over all ways to label the observed scores, ties included.
    ``"auto"`` takes the first of these that applies:

    1. Count the labellings, if there are few scores or few distinct ones.
    2. Use a saddlepoint formula with a lattice correction, if there are over 500 scores, at least
       100 or so in each sample, and no tie is large enough to make the law lumpy.
    3. Invert the law's characteristic function. This is exact to about six digits up to 1,200
       distinct scores. Beyond that, close ranks are merged first.

    The relative error stays under 2% however far in the tail. Should a law be too finely lumped to
    resolve in a second or so, the p-value errs upwards.

    Examples
    --------
    >>> from skhomog.stats import mww_test
    >>> result = mww_test(positive=[4, 5, 6], negative=[1, 2, 3])
    >>> result.u, result.auc, result.pvalue
    (9.0, 1.0, 0.05)
    """
    check_option("alternative", alternative, ("greater", "less", "two-sided"))
    check_option("pvalue_method", pvalue_method, PVALUE_METHODS)
    positive, negative = check_scores(positive, "positive"), check_scores(negative, "negative")
    _, ranking = rank_together(np.concatenate([positive, negative]), positive)
    n, m = ranking.sizes
    statistic = ranking.statistic()
    rank_sum = statistic.observed / 2
    u = rank_sum - n * (n + 1) / 2

    if alternative == "greater":
        pvalue = statistic.at_least(pvalue_method)
    elif alternative == "less":
        pvalue = statistic.at_most(pvalue_method)
    else:
        tails = statistic.at_least(pvalue_method), statistic.at_most(pvalue_method)
        pvalue = min(tails) if min(tails) == SMALLEST_PVALUE else min(2 * min(tails), 1.0)
    return MWWResult(
        u, rank_sum, statistic.z, u / (n * m), pvalue, ranking, alternative, pvalue_method
    )


def rank_shift(ranking: Ranking) -> tuple[float, float]:
    """Return the AUC less 0.5, and a rough log p-value that serves only to screen columns."""
    counts = ranking.positives + ranking.negatives
    n_b, n_a = ranking.sizes
    if len(counts) < 2 or not n_a or not n_b:
        return 0.0, 0.0
    n = n_a + n_b
    ranks = mid_ranks(counts) - n / 2
    excess = float(ranks @ ranking.positives)
    explained = excess**2 * n / (n_a * n_b * (ranks**2 @ counts))
    # Student's form errs low on nearly separated samples, so the screen lets them through.
    t = np.sqrt((n - 1) * explained / max(1 - explained, 1e-9))
    return excess / (n_a * n_b), float(np.log(2) + log_ndtr(-t))


def location_log_pvalues(rankings: list[Ranking], level: float | None = None) -> list[float]:
    """Return exact log p-values, or Chernoff's upper bounds on them.

    A bound is used where it is decisive anyway, and once the budget of exact tails is spent.
    Columns with the same ties and rank sum share one calculation; if there are many, their
    sums are rounded towards the mean so that more do. Given a ``level``, only a p-value near that
    is exact.
    """
    low, high = (_LOG_DECISIVE, np.inf) if level is None else np.log(level * np.array(_NEAR_LEVEL))
    known: dict[tuple[bytes, int, int], float] = {}
    budget = _MAX_EXACT_TAILS
    log_pvalues = []
    for ranking in (each.coarsened(_MAX_RANKS) for each in rankings):
        statistic = ranking.statistic()
        urn, total = statistic.urn, statistic.observed
        if total < urn.mean:
            mirrored = Ranking(ranking.positives[::-1], ranking.negatives[::-1]).statistic()
            urn, total = mirrored.urn, mirrored.observed
        if len(rankings) > _MAX_EXACT_TAILS:
            total -= total % max(math.ceil(urn.std / _STEPS_PER_STD), 1)
        key = urn.counts.tobytes(), urn.n_drawn, total
        if key not in known:
            log_tail = solve_tilt(urn, total).log_factor if total - 1 > urn.mean else 0.0
            if budget and low < log_tail < high:
                budget -= 1
                log_tail = np.log(upper_tail(urn, total, "auto"))
            known[key] = min(float(np.log(2) + log_tail), 0.0)
        log_pvalues.append(known[key])
    return log_pvalues
