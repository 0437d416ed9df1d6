"""Find the steps and the trends in series whose units cannot be permuted."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from skhomog._stats import SMALLEST_PVALUE
from skhomog.changepoint._background import Fit, slow_shares
from skhomog.changepoint._jumps import find_jumps
from skhomog.changepoint._locating import Location, in_moments, likeliest, step_gains
from skhomog.changepoint._segmenting import MAX_CHANGES, Cut
from skhomog.changepoint._series import JOINT, Role, Series, clip_events
from skhomog.changepoint._timeline import shortest_segment

_MAX_UNITS = 400  # A year is then searched by the day. The cost grows with their square.
_MAX_SEARCHED = 128  # series: those with the most slow movement. Each costs as much as any other.
# So many steps in a row may fall short before the search ends, since the two ends of a stretch
# show little alone.
_PATIENCE = 3
# The inverse of a Bayes factor is too cautious a p-value, by at least this much in every null of
# benchmarks/changes.
_LOG_CAUTION = np.log(2)

# Doubting a scan's cuts.
_AFFECTED_SHARES = (0.25, 0.9)  # of the series, that may have memory or steps, besides just one
# A cut is about the best of 20 distinct ones. Several can mimic a slow process, so against no step
# at all, each further one pays more.
_LOG_CUT_COST, _LOG_FURTHER_COST = 3, 2
# The log Bayes factors that memory needs against white noise, and against the cuts.
_LOG_EVIDENCE, _LOG_MARGIN = 2, 0.5
# Many short segments look like memory to this search, which then drops true steps too. So its own
# steps may fit only so much worse than the scan's.
_LOG_SLACK = 10

# Trends.
_MIN_STRAIGHTNESS = 0.9  # Ranks bend a strong trend a little. A random walk is seldom so straight.
_MIN_BENDING = 0.1  # of the variance. A trend that explains less hardly bends the other features.


class Stepwise:
    """A search that adds the likeliest step in turn, each against every background."""

    def __init__(self, series: Series, alpha: float) -> None:
        self.series, self.log_level = series, -np.log(alpha)
        self.edges = series.timeline.bin(0, len(series.timeline), _MAX_UNITS)
        self.means = clip_events(series.means(self.edges))
        found = [find_jumps(each) for each in self.means.T]
        has_jumps, is_stepped = np.reshape([(bool(x), y) for x, y in found], (-1, 2)).astype(bool).T
        # Plain values are searched only for a jump, whose size the ranks would lose.
        is_value = series.roles == Role.VALUE
        is_useful = (has_jumps | ~is_value) & ~np.isin(series.owners, series.owners[is_stepped])
        if is_stepped.any():
            is_useful &= series.owners != JOINT
        ranked = np.argsort(-slow_shares(self.means) - has_jumps, kind="stable")
        self.searched = self._without_bent(ranked[is_useful[ranked]])[:_MAX_SEARCHED]
        self.jumps = [cut for each in self.searched for cut in found[each][0]]
        # The series that are judged for memory and trends.
        self.own = self.searched[((series.owners != JOINT) & ~is_value)[self.searched]]
        self._factors: dict[tuple[int, ...], np.ndarray] = {}

    def overrule(self, cuts: list[Cut]) -> tuple[float, list[Cut]] | None:
        """Search anew if memory remains between a scan's cuts, or explains them better."""
        if not (cuts and len(self.own)):
            return None
        ranked = self._rank(self._units(cuts))
        judged = [self._judge(ranked[:count]) for count in range(len(ranked) + 1)]
        totals, backgrounds = np.transpose(judged)
        best = totals.argmax()
        if self.series.has_memory_between([each.location.cut for each in cuts]):
            return self.find_cuts(ranked[:best] if best < len(ranked) else [])
        penalised = totals[1:] - _LOG_FURTHER_COST * np.arange(len(ranked))
        is_volatility = len(ranked) > 1 and not self._moves_levels(ranked)
        if totals[0] > _LOG_EVIDENCE and (
            is_volatility or totals[0] > penalised.max() + _LOG_MARGIN
        ):
            return self.find_cuts()
        if totals[best] <= totals[-1] + _LOG_MARGIN or backgrounds[best] <= _LOG_EVIDENCE:
            return None
        pvalue, own = self.find_cuts(ranked[:best])
        return (pvalue, own) if self._judge(self._units(own))[0] > totals[-1] - _LOG_SLACK else None

    def find_cuts(self, units: Sequence[int] = ()) -> tuple[float, list[Cut]]:
        """Return the p-value of any step, and the steps in order. Start from some ``units``."""
        if not len(self.searched):
            return 1.0, []
        units = self._add_steps(self._spaced([*self.jumps, *units]))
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
            feature = self.searched[factors[location.cut].argmax()]
            found.append(Cut(self._in_moments(location, feature), self._pvalue(by_cut)))
        return min([each.pvalue for each in found] or [self._pvalue(self._weigh_steps([]))]), found

    def weigh_columns(self, cuts: list[Cut], place: int) -> dict[int, float]:
        """Return each searched column's p-value of a step within one cut's interval."""
        if not len(self.searched):
            return {}
        _, earliest, latest = cuts[place].location
        low, high = self.edges.searchsorted(earliest, "right") - 1, self.edges.searchsorted(latest)
        factors = self._weigh_steps(self._units(cuts[:place] + cuts[place + 1 :]))[low : high + 1]
        owners = self.series.owners[self.searched]
        return {j: self._pvalue(factors[:, owners == j]) for j in set(owners.tolist()) - {JOINT}}

    def find_trends(self, cuts: list[Cut]) -> tuple[dict[int, float], list[int]]:
        """Return the p-value of each column with a steady trend, and list the others that drift."""
        if not len(self.own):
            return {}, []
        fit = Fit(self.means[:, self.own], self._units(cuts))
        of_trend, of_drift = fit.weigh_slow_movement()
        is_steady = (of_trend > of_drift) | (fit.straightness > _MIN_STRAIGHTNESS)
        evidence = np.where(is_steady, of_trend, of_drift) - np.log(self.means.shape[1])
        trends: dict[int, float] = {}
        drifting = []
        for place in np.argsort(-evidence, kind="stable")[: np.sum(evidence >= self.log_level)]:
            owner = int(self.series.owners[self.own[place]])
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

    def _rank(self, units: list[int]) -> list[int]:
        """Sort some cuts by how clear a step they make in any one series."""
        means, sizes = self.means[:, self.own], np.diff([0, *units, len(self.means)])[:, None]
        levels = np.add.reduceat(means / means.std(axis=0).clip(1e-9), [0, *units]) / sizes
        gains = np.diff(levels, axis=0) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1])
        return [units[k] for k in np.argsort(-gains.max(axis=1), kind="stable")]

    def _moves_levels(self, units: list[int]) -> bool:
        """Tell whether some cuts show in centres or shares, and not in spreads alone."""
        levels = self.means[:, self.own[self.series.roles[self.own] == Role.LEVEL]]
        return self._pool(Fit(levels, units).weigh_levels()) > _LOG_EVIDENCE

    def _judge(self, units: list[int]) -> tuple[float, float]:
        """Return the log Bayes factor of some steps with any background, and the background's."""
        fit = Fit(self.means[:, self.own], units)
        steps, background = map(self._pool, (fit.weigh_levels(), fit.weigh_background()))
        return steps + background - _LOG_CUT_COST * len(units), background

    def _without_bent(self, features: np.ndarray) -> np.ndarray:
        """Leave out the features that a column's trend bends, as it does its squared ranks."""
        owners, roles = self.series.owners[features], self.series.roles[features]
        is_level = roles == Role.LEVEL
        levels, weights = self.means[:, features[is_level]], np.ones(len(self.means))
        times = np.arange(len(levels)) - (len(levels) - 1) / 2
        line_gains = (times @ levels) ** 2 / (times @ times)
        trending = [
            owner
            for owner, gain, values in zip(owners[is_level], line_gains, levels.T, strict=True)
            if gain > max(_MIN_BENDING * len(values) * values.var(), *step_gains(values, weights))
        ]
        return features[
            (roles != Role.SHAPE) | ~np.isin(owners, [*trending, *[JOINT] * bool(trending)])
        ]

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
            self._factors[key] = Fit(self.means[:, self.searched], key).weigh_steps()
        return self._factors[key].copy()

    def _average(self, log_factors: np.ndarray) -> float:
        """Return minus the log p-value. Each cut of each series has the same prior chance."""
        total = logsumexp(np.append(-np.inf, log_factors))
        return float(total - np.log(self.means.size) + _LOG_CAUTION)

    def _pvalue(self, log_factors: np.ndarray) -> float:
        return max(float(np.exp(-max(self._average(log_factors), 0))), SMALLEST_PVALUE)

    def _pool(self, log_factors: np.ndarray) -> float:
        """Return the log Bayes factor of what one series may have, or some, or nearly all."""
        n_series = np.count_nonzero(
            (self.series.owners != JOINT) & (self.series.roles != Role.VALUE)
        )
        shares = np.array([1 / (n_series + 1), *_AFFECTED_SHARES])[:, None]
        found = np.logaddexp(np.log1p(-shares), np.log(shares) + log_factors).sum(axis=1)
        unsearched = (n_series - len(log_factors)) * np.log1p(-shares[:, 0])
        return float(logsumexp(found + unsearched) - np.log(len(shares)))

    def _units(self, cuts: list[Cut]) -> list[int]:
        nearest = (np.abs(self.edges[1:-1] - each.location.cut).argmin() + 1 for each in cuts)
        return sorted(set(map(int, nearest)))

    def _in_moments(self, location: Location, feature: int) -> Location:
        def read(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
            sizes = np.diff(self.series.timeline.rows[start : stop + 1])
            return self.series.values[start:stop, feature].astype(float), sizes

        return in_moments(location, self.edges, read)
