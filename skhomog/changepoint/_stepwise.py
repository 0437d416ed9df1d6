"""Find the steps and the trends in series whose units cannot be permuted."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from skhomog._stats import SMALLEST_PVALUE
from skhomog.changepoint._background import Fit
from skhomog.changepoint._binned import Binned
from skhomog.changepoint._locating import likeliest
from skhomog.changepoint._segmenting import MAX_CHANGES, Cut
from skhomog.changepoint._series import JOINT
from skhomog.changepoint._timeline import shortest_segment

# So many steps in a row may fall short before the search ends, since the two ends of a stretch
# show little alone.
_PATIENCE = 2
# The inverse of a Bayes factor is a cautious p-value. Divided by this, it still keeps its level on
# the nulls of benchmarks/changes.
_LOG_CAUTION = np.log(2)
_MIN_STRAIGHTNESS = 0.9  # Ranks bend a strong trend a little. A random walk is seldom so straight.


class Stepwise:
    """A search that adds the likeliest step in turn, each against every background."""

    def __init__(self, binned: Binned, alpha: float) -> None:
        self.binned, self.log_level = binned, -np.log(alpha)
        self.means = binned.means[:, binned.searched]
        self._factors: dict[tuple[int, ...], np.ndarray] = {}

    def find_cuts(self, units: Sequence[int] = ()) -> tuple[float, list[Cut]]:
        """Return the p-value of any step, and the steps in order. Start from some ``units``."""
        if not self.means.size:
            return 1.0, []
        units = self._add_steps(self._spaced([*self.binned.jumps, *units]))
        found: list[Cut] = []
        while len(found) < len(units):
            place = len(found)
            start, _, stop = [0, *units, len(self.means)][place : place + 3]
            factors = self._weigh_steps(units[:place] + units[place + 1 :])
            factors[:start] = factors[stop:] = -np.inf
            by_cut = logsumexp(factors, axis=1)
            if self._average(by_cut) < self.log_level:
                del units[place], found[-1:]
                continue
            location = likeliest(by_cut)
            units[place] = location.cut
            feature = self.binned.searched[factors[location.cut].argmax()]
            found.append(Cut(self.binned.in_moments(location, feature), self._pvalue(by_cut)))
        return min([each.pvalue for each in found] or [self._pvalue(self._weigh_steps([]))]), found

    def weigh_columns(self, cuts: list[Cut], place: int) -> dict[int, float]:
        """Return each searched column's p-value of a step within one cut's interval."""
        if not self.means.size:
            return {}
        _, earliest, latest = cuts[place].location
        low = self.binned.edges.searchsorted(earliest, "right") - 1
        high = self.binned.edges.searchsorted(latest)
        factors = self._weigh_steps(self.binned.in_units(cuts[:place] + cuts[place + 1 :]))[
            low : high + 1
        ]
        owners = self.binned.series.owners[self.binned.searched]
        return {j: self._pvalue(factors[:, owners == j]) for j in set(owners.tolist()) - {JOINT}}

    def find_trends(self, cuts: list[Cut]) -> tuple[dict[int, float], list[int]]:
        """Return the p-value of each column with a steady trend, and list the others that drift."""
        if not len(self.binned.own):
            return {}, []
        fit = Fit(self.binned.means[:, self.binned.own], self.binned.in_units(cuts))
        of_trend, of_drift = fit.weigh_slow_movement()
        is_steady = (of_trend > of_drift) | (fit.straightness > _MIN_STRAIGHTNESS)
        evidence = np.where(is_steady, of_trend, of_drift) - np.log(self.binned.means.shape[1])
        trends: dict[int, float] = {}
        drifting = []
        for place in np.argsort(-evidence, kind="stable")[: np.sum(evidence >= self.log_level)]:
            owner = int(self.binned.series.owners[self.binned.own[place]])
            if is_steady[place]:
                trends.setdefault(owner, max(float(np.exp(-evidence[place])), SMALLEST_PVALUE))
            else:
                drifting.append(owner)
        return trends, [each for each in dict.fromkeys(drifting) if each not in trends]

    def _spaced(self, units: list[int]) -> list[int]:
        """Keep each cut that leaves room for a segment beside the ends and the cuts before it."""
        edges, shortest = [0, len(self.means)], shortest_segment(len(self.means))
        for unit in units:
            if min(abs(unit - edge) for edge in edges) >= shortest:
                edges.append(unit)
        return edges[2:][:MAX_CHANGES]

    def _add_steps(self, units: list[int]) -> list[int]:
        n_kept, total = len(units), 0.0
        while len(units) < min(n_kept + _PATIENCE, MAX_CHANGES):
            by_cut = logsumexp(self._weigh_steps(units), axis=1)
            if by_cut.max() == -np.inf:
                break
            units.append(int(by_cut.argmax()))
            # Only the first of a run of steps is allowed for the caution of a Bayes factor.
            total += self._average(by_cut) - _LOG_CAUTION * (len(units) > n_kept + 1)
            if total >= self.log_level:
                n_kept, total = len(units), 0.0
        return sorted(units[:n_kept])

    def _weigh_steps(self, units: Sequence[int]) -> np.ndarray:
        """Weigh one more step at each cut, in each series that is searched."""
        if (key := tuple(sorted(units))) not in self._factors:
            self._factors[key] = Fit(self.means, key).weigh_steps()
        return self._factors[key].copy()

    def _average(self, log_factors: np.ndarray) -> float:
        """Return minus the log p-value. Each cut of each series has the same prior chance."""
        total = logsumexp(np.append(-np.inf, log_factors))
        return float(total - np.log(self.binned.means.size) + _LOG_CAUTION)

    def _pvalue(self, log_factors: np.ndarray) -> float:
        return max(float(np.exp(-max(self._average(log_factors), 0))), SMALLEST_PVALUE)
