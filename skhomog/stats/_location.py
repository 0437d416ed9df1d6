"""Two-sided rank tests of many columns, in bounded time.

References
----------
W. Hoeffding (1963), "Probability inequalities for sums of bounded random variables", JASA 58, whose
    Theorem 4 carries Chernoff's bound over to draws without replacement.
"""

import math

import numpy as np
from scipy.special import log_ndtr

from skhomog.stats._ranking import Ranking
from skhomog.stats._tail import upper_tail
from skhomog.stats._tilting import solve_tilt

_MAX_EXACT_TAILS = 100
_LOG_DECISIVE = np.log(1e-15)


def rank_shift(ranking: Ranking) -> tuple[float, float]:
    """Return the AUC less 0.5, and a rough log p-value that serves only to screen columns."""
    counts = ranking.positives + ranking.negatives
    n_b, n_a = ranking.sizes
    if len(counts) < 2 or not n_a or not n_b:
        return 0.0, 0.0
    n = n_a + n_b
    ranks = counts.cumsum() - (counts + n) / 2
    excess = float(ranks @ ranking.positives)
    explained = excess**2 * n / (n_a * n_b * (ranks**2 @ counts))
    # Student's form errs low on nearly separated samples, so the screen lets them through.
    t = np.sqrt((n - 1) * explained / max(1 - explained, 1e-9))
    return excess / (n_a * n_b), float(np.log(2) + log_ndtr(-t))


def location_log_pvalues(rankings: list[Ranking]) -> list[float]:
    """Return exact log p-values, or Chernoff's upper bounds on them.

    A bound stands where it is decisive anyway, and for the last columns once the budget is spent.
    Columns with the same ties and rank sum share one calculation; if there are many, their
    sums are rounded towards the mean so that more do.
    """
    known: dict[tuple[bytes, int, int], float] = {}
    budget = _MAX_EXACT_TAILS
    log_pvalues = []
    for ranking in rankings:
        statistic = ranking.statistic()
        urn, total = statistic.urn, statistic.observed
        if total < urn.mean:
            mirrored = Ranking(ranking.positives[::-1], ranking.negatives[::-1]).statistic()
            urn, total = mirrored.urn, mirrored.observed
        if len(rankings) > _MAX_EXACT_TAILS:
            total -= total % math.ceil(urn.std / 10)
        key = urn.counts.tobytes(), urn.n_drawn, total
        if key not in known:
            log_tail = solve_tilt(urn, total).log_factor if total - 1 > urn.mean else 0.0
            if budget and log_tail > _LOG_DECISIVE:
                budget -= 1
                log_tail = np.log(upper_tail(urn, total, "auto"))
            known[key] = min(float(np.log(2) + log_tail), 0.0)
        log_pvalues.append(known[key])
    return log_pvalues
