"""Test a stretch of exchangeable units for any change, and learn a score that shows where it is.

Each statistic of the feature maps takes its largest value over a fixed family of cuts and windows.
The whole scan is repeated for permuted orders, so the p-value is exact.

References
----------
S. Kovács, P. Bühlmann, H. Li and A. Munk (2023), "Seeded binary segmentation", Biometrika 110.
M. Londschien, P. Bühlmann and S. Kovács (2023), "Random forests for change point detection",
    JMLR 24, for placing a change by a classifier's held-out scores.
"""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.optimize import nnls
from scipy.special import logsumexp

from skhomog._data import Encoded
from skhomog._design import group_members
from skhomog._features import (
    Common,
    FeatureSums,
    Pool,
    add_up,
    build_scan_maps,
    weigh_statistics,
)
from skhomog._stats import most_unusual_stretch, permutation_pvalue
from skhomog.changepoint._locating import Location, in_moments, likeliest, step_likelihoods
from skhomog.changepoint._timeline import Timeline, nearest_unit, shortest_segment

_MAX_UNITS = 512  # More cost time in every permutation, and a change is placed within its unit.
# Cuts and windows lie on a grid of so many steps. A finer one adds little power, since the scan
# then compares nearly the same rows again.
_N_STEPS = 16
# From so many rows it is finer, since a short window then has enough to show a change.
_FINE_ROWS, _N_FINE_STEPS = 5000, 64
_SHARES = (0.6, 0.4)  # of the prior weight, for cuts and for windows: a single change is commonest
_FIRST_PERMUTATIONS = 39  # which settle most stretches that have no change
_CLEAR_PVALUE = 0.2  # After those, a p-value above this is final.
# Minus the log of a tail probability is extrapolated beyond this, so it counts for less. With so
# many statistics and so few permutations, some would otherwise look remote by chance.
_TRUSTED_EVIDENCE = 4
_SHARPNESS = 0.6  # The power of 1 / p. Below 1, moderate evidence of several statistics adds up.
_BATCH_CELLS = 1_000_000  # A batch of permutations holds so many values, which stay in cache.
_MIN_SPREAD = 1e-5  # of a feature's size. Less is round-off, from single precision.
_N_REFITS = 3  # of the score, each with the latest cut. It hardly moves after that.
_TEMPERING = 0.8  # of a score's log-likelihood, which is too sure, since the score was learned
# One feature widens the interval if it has this share of a blend's log-likelihood. It also places
# the cut if it lacks no more than a blend gains from noise in a wide table.
_MIN_SINGLE_SHARE, _MAX_OVERFIT = 0.5, 10


class Scan:
    """The features of the moments from ``start`` up to ``stop``, by unit."""

    def __init__(
        self, table: Encoded, timeline: Timeline, start: int, stop: int, rng: np.random.Generator
    ) -> None:
        self.timeline, self.rng = timeline, rng
        self.edges = timeline.bin(start, stop, _MAX_UNITS)
        self.sizes = timeline.sizes(self.edges)
        self.shortest = shortest_segment(len(self.sizes))
        self.first_row = timeline.rows[start]
        self.pool = Pool(table[self.first_row : timeline.rows[self.edges[-1]]], rng)
        self.all_sums = self._sum_features()
        self._values: np.ndarray | None = None  # of the statistics, in the orders drawn so far

    def test(self, n_permutations: int, level: float, is_screening: bool = False) -> float:
        """Return the p-value of any change, from fewer permutations if it is far above ``level``.

        While screening, those few may also settle that it is below.
        """
        if not self.all_sums:
            return 1.0
        if self._values is None:
            self._values = self._evaluate(self._draw_orders(_FIRST_PERMUTATIONS + 1, True))
            self._pvalue = self._combine(self._values)
        is_clear = self._pvalue > max(_CLEAR_PVALUE, 2 * level) or (
            is_screening and self._pvalue <= level
        )
        if not is_clear and (n_more := n_permutations + 1 - self._values.shape[2]) > 0:
            more = self._evaluate(self._draw_orders(n_more, False))
            self._values = np.concatenate([self._values, more], axis=2)
            self._pvalue = self._combine(self._values)
        return self._pvalue

    def propose(self) -> int:
        """Return a cut near some change, of which there may be several. Call it after ``test``."""
        units = np.arange(len(self.sizes))
        inside = (units >= self._strongest[0]) & (units < self._strongest[1])
        scores, weights = self._score(inside)
        for _ in range(_N_REFITS):
            ends = most_unusual_stretch(self._roots * (scores - scores.mean()))
            window = (units >= ends[0]) & (units < ends[1])
            if np.array_equal(window, inside) or not self._is_long(window):
                break
            inside = window
            scores, weights = self._score(inside)
        # An end near an edge may be chance. If it is not, it is found in the next round.
        cuts = np.flatnonzero(np.diff(inside)) + 1
        unit = int(cuts[np.minimum(cuts, len(inside) - cuts).argmax()])
        unit = int(np.clip(unit, self.shortest, len(inside) - self.shortest))
        return self._in_moments(Location(unit, unit, unit), weights).cut

    def locate(self, cut: int) -> Location:
        """Place the stretch's one change, starting from a cut."""
        n, shortest = len(self.sizes), self.shortest
        guesses = [nearest_unit(self.edges, cut)]
        fits: dict[int, tuple[np.ndarray, list[np.ndarray]]] = {}
        # A score favours the cut that it was learned from, so the interval's ends get their own.
        for _ in range(_N_REFITS):
            for unit in set(np.clip(guesses, shortest, n - shortest).tolist()) - set(fits):
                scores, weights = self._score(np.arange(n) >= unit)
                fits[unit] = step_likelihoods(scores, self.sizes), weights
            profiles = np.array([profile for profile, _ in fits.values()])
            location = likeliest(_TEMPERING * profiles.max(axis=0), shortest)
            guesses = [location.cut, location.earliest - 1, location.latest + 1]
        _, weights = list(fits.values())[profiles[:, location.cut].argmax()]
        # A blend of many features also fits some noise, so one that does nearly as well has a say.
        single = step_likelihoods(self._strongest_feature(np.arange(n) >= location.cut), self.sizes)
        if single.max() > _MIN_SINGLE_SHARE * profiles.max():
            cut, earliest, latest = likeliest(_TEMPERING * single, shortest)
            cut = cut if single.max() > profiles.max() - _MAX_OVERFIT else location.cut
            location = Location(cut, min(earliest, location.earliest), max(latest, location.latest))
        return self._in_moments(location, weights)

    def _sum_features(self) -> list[FeatureSums]:
        """Give each unit's features one variance, if its rows are independent, and a mean of 0."""
        if not (feature_maps := build_scan_maps(self.pool)):
            return []
        members = group_members(np.repeat(np.arange(len(self.sizes)), self.sizes))
        lines, pieces = zip(*add_up(self.pool.__getitem__, feature_maps, members), strict=True)
        order = np.concatenate([each[:, 0] for each in lines]).argsort()
        all_sums = []
        for feature_map, own in zip(feature_maps, zip(*pieces, strict=True), strict=True):
            sums = np.concatenate(own, dtype=float)[order]
            values = sums - np.outer(self.sizes, sums.sum(axis=0) / self.sizes.sum())
            values /= np.sqrt(self.sizes)[:, None]
            values -= values.mean(axis=0)
            scales = values.std(axis=0, keepdims=True)
            scales[scales <= _MIN_SPREAD * (np.abs(sums).mean(axis=0) + _MIN_SPREAD)] = np.inf
            standardised = (values / scales).astype(np.float32)
            all_sums.append(FeatureSums(feature_map, standardised, scales, np.zeros(1)))
        return all_sums

    @cached_property
    def _roots(self) -> np.ndarray:
        return np.sqrt(self.sizes / self.sizes.mean())

    @cached_property
    def _windows(self) -> list[np.ndarray]:
        """The start and stop of the units on one side of each cut, and of each window."""
        n = len(self.sizes)
        n_steps = _N_STEPS if self.sizes.sum() < _FINE_ROWS else _N_FINE_STEPS
        # A change near an edge has few rows on one side, so cuts lie closer there.
        near = self.shortest * 2 ** np.arange(max(np.log2(n / n_steps / self.shortest), 1))
        cuts = np.r_[near, np.linspace(0, n, n_steps + 1), n - near].round()
        cuts = np.unique(cuts[(cuts >= self.shortest) & (cuts <= n - self.shortest)])
        halves = 2 ** np.arange(2, int(np.log2(n_steps)) + 2)
        grids = (np.linspace(0, n, count + 1).round() for count in halves)
        windows = np.vstack([np.column_stack([x[1:-3], x[3:-1]]) for x in grids])
        windows = windows[np.diff(windows)[:, 0] >= self.shortest]
        return [np.column_stack([0 * cuts, cuts]).astype(int), windows.astype(int)]

    @cached_property
    def _contrasts(self) -> tuple[np.ndarray, np.ndarray]:
        """Edges that part the units into runs, and the weights that turn runs' sums into z's."""
        starts, stops = np.vstack(self._windows).T[:, :, None]
        n, edges = len(self.sizes), np.unique([0, len(self.sizes), *starts.flat, *stops.flat])
        lengths = stops - starts
        is_inside = (edges[:-1] >= starts) & (edges[:-1] < stops)
        return edges, (is_inside / np.sqrt(lengths * (n - lengths) / (n - 1))).astype(np.float32)

    def _draw_orders(self, count: int, is_observed: bool) -> np.ndarray:
        """Permute the units, but leave the first order as it is if that is the observed one."""
        orders = np.tile(np.arange(len(self.sizes)), (count, 1))
        self.rng.permuted(orders[int(is_observed) :], axis=1, out=orders[int(is_observed) :])
        return orders

    def _evaluate(self, orders: np.ndarray) -> np.ndarray:
        """Return every statistic, for each cut or window and each order of the units."""
        widest = max(each.standardised.shape[1] for each in self.all_sums)
        size = max(_BATCH_CELLS // (widest * len(self._contrasts[1])), 1)
        batches = (orders[start : start + size] for start in range(0, len(orders), size))
        return np.concatenate(list(map(self._evaluate_batch, batches)), axis=2)

    def _evaluate_batch(self, orders: np.ndarray) -> np.ndarray:
        edges, weights = self._contrasts
        # A line for each run in each order, which marks the units that fall in it.
        members = np.concatenate([x.ravel() for x in np.split(orders, edges[1:-1], axis=1)])
        stops = np.append(0, np.repeat(np.diff(edges), len(orders)).cumsum())
        runs = sparse.csr_array((np.ones(len(members), np.float32), members, stops))
        lines = []
        for each in self.all_sums:
            sums = (runs @ each.standardised).reshape(len(edges) - 1, -1)
            z = (weights @ sums).reshape(len(weights) * len(orders), -1).T
            lines += [statistic.evaluate(z) for statistic in each.feature_map.statistics]
        return np.array(lines).reshape(len(lines), len(weights), len(orders))

    def _combine(self, values: np.ndarray) -> float:
        """Return the p-value of the first order, and note the cut or window that stood out most."""
        sources = [(x, each) for x in self.all_sums for each in x.feature_map.statistics]
        # On one scale, or the short windows, whose tails are long, would set every maximum.
        spreads = values.std(axis=2, keepdims=True)
        varies = spreads > _MIN_SPREAD * np.abs(values).max(axis=2, keepdims=True)
        values = (values - values.mean(axis=2, keepdims=True)) / np.where(varies, spreads, np.inf)
        combined = []
        for share, own in zip(_SHARES, np.split(values, [len(self._windows[0])], 1), strict=True):
            evidence = weigh_statistics(sources, own.max(axis=1, initial=0).astype(float))
            excess = (evidence.neg_log_p - _TRUSTED_EVIDENCE).clip(0)
            tempered = evidence.neg_log_p - excess + np.log1p(excess)
            combined.append(np.log(share) + evidence.average(_SHARPNESS * tempered))
        self._strongest = np.vstack(self._windows)[logsumexp(values[:, :, 0], axis=0).argmax()]
        return permutation_pvalue(np.logaddexp(0, np.logaddexp(*combined)))

    def _strongest_feature(self, inside: np.ndarray) -> np.ndarray:
        """Return each unit's value of the one feature that differs most inside some units."""
        features = np.hstack([each.standardised for each in self.all_sums])
        return features[:, np.abs(_contrast(inside) @ features).argmax()] / self._roots

    def _is_long(self, window: np.ndarray) -> bool:
        return min(window.sum(), (~window).sum()) >= self.shortest

    def _score(self, inside: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """Score each unit without its own label, and return the weights of each map's features.

        Every statistic gives a score, and a regression on those blends them.
        """
        contrast, scores, directions = _contrast(inside), [], []
        for place, each in enumerate(self.all_sums):
            z, squares = each.differences(contrast), np.square(each.standardised)
            for statistic in each.feature_map.statistics:
                if not isinstance(statistic, Common):  # whose direction is not linear in z
                    direction = statistic.direction(z)
                    own = contrast * (squares @ (direction / np.where(z, z, np.inf)))
                    scores.append(each.standardised @ direction - own)
                    directions.append((place, direction))
        matrix = np.transpose(scores) - np.mean(scores, axis=1)
        scales = matrix.std(axis=0).clip(_MIN_SPREAD)
        blend = nnls(matrix / scales, contrast)[0] / scales
        weights = [np.zeros(each.standardised.shape[1]) for each in self.all_sums]
        for (place, direction), share in zip(directions, blend, strict=True):
            weights[place] += share * direction / self.all_sums[place].scales[0]
        return matrix @ blend / self._roots, weights

    def _in_moments(self, location: Location, weights: list[np.ndarray]) -> Location:
        def read(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
            firsts = self.timeline.rows[start : stop + 1] - self.first_row
            rows = self.pool[np.arange(firsts[0], firsts[-1])]
            pairs = zip(self.all_sums, weights, strict=True)
            scores = np.sum([each.feature_map.project(rows, own) for each, own in pairs], axis=0)
            sizes = np.diff(firsts)
            return np.add.reduceat(scores, firsts[:-1] - firsts[0]) / sizes, sizes

        return in_moments(location, self.edges, read)


def _contrast(inside: np.ndarray) -> np.ndarray:
    """Return weights that sum to 0, and that give standardised features a z of variance 1."""
    centred = inside - inside.mean(axis=0)
    return (centred / np.linalg.norm(centred, axis=0)).astype(np.float32)
