"""Weigh a step in some series against the memory or the trend that could explain it as well.

Each series has a *background*: white noise, plus a slower process, plus perhaps a straight line.
Cosines nearly diagonalise the covariance of every such noise, so that its likelihood is a weighted
least-squares fit. Averaging over the backgrounds gives a Bayes factor for a step, whose inverse is
an approximate and cautious p-value.

References
----------
P. Whittle (1953), "The analysis of multiple stationary time series", JRSS B 15.
G. Shafer, A. Shen, N. Vereshchagin and V. Vovk (2011), "Test martingales, Bayes factors and
    p-values", Statistical Science 26.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d
from scipy.special import log_softmax, logsumexp, softmax

from skhomog.changepoint._timeline import shortest_segment

# The slower process has these shares of the variance. They are dense at both ends, where a small
# share of either kind alters the spectrum most.
_SLOW_SHARES = (0.03, 0.1, 0.3, 0.6, 0.9, 0.99, 1)
_SMOOTH_SHARES = (0.3, 0.9, 0.99, 0.9999)  # the same for a smooth one, such as a year's seasons
_SMOOTH_SPANS = (1 / 32, 1 / 8, 1 / 2)  # its time constants, as shares of the series
_SHORT_SPAN = 1 / 20  # Up to this share of the series, a memory can be told from a step.
# The prior chances of the kinds of background. A long memory can mimic any step, so each doubling
# of its chance costs power. With none, a random walk would be cut into steps.
_WHITE, _SHORT, _LONG, _TREND = 0.28, 0.56, 0.07, 0.09
_LEVEL_VARIANCES = (0.02, 0.2, 2, 20, 2000)  # of segments' levels, against the noise: all sizes
# Of all the series, so many are granted the chances above of a trend or a long memory, and more as
# others show one. A step pays for the number of series, so its rivals must too.
_N_SLOW_SERIES = 0.5
_N_NEARBY = 21  # units around a cut, whose differences show how noisy the series is there
_SLOW_COSINES = 1 / 16  # of them all, which hold most of any trend, or step that makes a segment
_MAX_DISCOUNT = 3  # of the evidence, for bursts. More would let one wild unit hide a plain step.
_MIN_RESIDUAL = 1e-7  # of a series' sum of squares. Less is round-off, in single precision.
_TINY = 1e-30  # keeps a constant series from being divided by 0


class _Models(NamedTuple):
    """The backgrounds, with a line for each. The first is white noise."""

    precisions: np.ndarray  # of each cosine, for noise of variance 1
    log_priors: np.ndarray
    has_trend: np.ndarray
    is_long: np.ndarray
    steps: np.ndarray  # the cosine transform of a step at each cut from 0
    line: np.ndarray  # and that of a straight line of variance 1


class Fit:
    """Some series under every background, given steps at some cuts."""

    def __init__(self, series: np.ndarray, cuts: Sequence[int]) -> None:
        self.series, self.edges = series, np.array([0, *sorted(cuts), len(series)])
        self.models = models = _list_models(len(series))
        self.cosines = _transform(series)
        self.regressors = np.column_stack([models.line, models.steps[:, list(cuts)]])
        self.weighted = models.precisions[:, None] * self.regressors.T
        gram = self.weighted @ self.regressors
        # Steps have flat priors, and a slope has a normal one, which is a point at 0 for no trend.
        ridges = np.where(models.has_trend, 1, 1 / _MIN_RESIDUAL**2)
        gram[:, 0, 0] += ridges
        self.inverse, products = np.linalg.inv(gram), self.weighted @ self.cosines
        self.coefficients = self.inverse @ products
        totals = models.precisions @ self.cosines**2
        explained = np.sum(products * self.coefficients, axis=1)
        self.residuals = np.maximum(totals - explained, _MIN_RESIDUAL * totals + _TINY)
        self.freedom = len(series) - 1 - len(cuts)
        volumes = np.log(models.precisions).sum(axis=1) + np.log(ridges)
        volumes -= np.linalg.slogdet(gram)[1]
        self.log_likelihoods = (volumes[:, None] - self.freedom * np.log(self.residuals)) / 2

    @property
    def straightness(self) -> np.ndarray:
        """The share of each series' slow movement that a straight line explains."""
        white = 0, self.models.has_trend.argmax()
        rests = (self.cosines - self.regressors @ self.coefficients[k] for k in white)
        without, with_line = map(_slow_power, rests)
        return 1 - with_line / without.clip(_TINY)

    def weigh_steps(self) -> np.ndarray:
        """Return the log Bayes factor of one more step, for each cut from 0 and each series."""
        precisions, steps = self.models.precisions, self.models.steps
        overlaps = self.weighted @ steps
        norms = precisions @ steps**2 - np.sum(overlaps * (self.inverse @ overlaps), axis=1)
        # A step's prior variance is that of the noise, which adds 1 to its precision.
        norms = (1 + norms.clip(0)).astype(np.float32)
        distances = np.abs(np.arange(len(self.series))[:, None] - self.edges).min(axis=1)
        is_allowed = distances >= shortest_segment(len(self.series))
        log_posteriors = self._log_posteriors(norms[0], is_allowed)
        steps, factors = steps.astype(np.float32), []
        for j, (by_side, nearby) in enumerate(zip(*self._noise_ratios(), strict=True)):
            rests = self.cosines[:, j] - self.coefficients[:, :, j] @ self.regressors.T
            rests *= precisions / np.sqrt(self.residuals[:, j, None])
            shares = np.square(rests.astype(np.float32) @ steps) / norms
            gains = -self.freedom / 2 * np.log((1 - shares).clip(_MIN_RESIDUAL))
            # Under a long memory, a step shows in little but the one difference at its cut.
            gains /= np.where(self.models.is_long[:, None], np.maximum(nearby / by_side, 1), 1)
            gains += log_posteriors[:, j, None] - np.log(norms) / 2
            peaks = gains.max(axis=0)
            own = peaks + np.log(np.exp(gains - peaks).sum(axis=0))
            factors.append(np.minimum(own, own / by_side))
        return np.where(is_allowed, factors, -np.inf).T.astype(float)

    def weigh_background(self) -> np.ndarray:
        """Return each series' log Bayes factor of some memory or trend, against white noise."""
        return self._log_odds(np.arange(len(self.log_likelihoods)) > 0, np.arange(1))

    def weigh_slow_movement(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the log Bayes factors of a trend, and of a long memory, against neither."""
        has_trend, is_long = self.models.has_trend, self.models.is_long
        is_short = ~(has_trend | is_long)
        return self._log_odds(has_trend, is_short), self._log_odds(is_long, is_short)

    def weigh_levels(self) -> np.ndarray:
        """Return each series' log Bayes factor of these cuts against none, both in white noise."""
        centred, sizes = self.series - self.series.mean(axis=0), np.diff(self.edges)
        precisions = sizes + 1 / np.array(_LEVEL_VARIANCES)[:, None]
        explained = (1 / precisions) @ np.add.reduceat(centred, self.edges[:-1]) ** 2
        shares = explained / np.square(centred).sum(axis=0).clip(_TINY)
        # The mean of the levels is known, which leaves one fewer of them to pay for.
        costs = np.log(precisions / (precisions - sizes)).mean(axis=1) * (len(sizes) - 1)
        factors = -((len(centred) - 1) * np.log1p(-shares) + costs[:, None]) / 2
        return logsumexp(factors, axis=0) - np.log(len(_LEVEL_VARIANCES))

    def _log_odds(self, some: np.ndarray, others: np.ndarray) -> np.ndarray:
        first, second = (
            logsumexp(self.log_likelihoods[x] + self.models.log_priors[x, None], axis=0)
            - logsumexp(self.models.log_priors[x])
            for x in (some, others)
        )
        return first - second

    def _log_posteriors(self, norms: np.ndarray, is_allowed: np.ndarray) -> np.ndarray:
        """Return the log of each background's chance, for each series."""
        is_slow, n = self.models.is_long | self.models.has_trend, self.series.shape[1]
        # A step makes every series that it moves look slow, so the clearest is set aside first.
        rests = (self.cosines - self.regressors @ self.coefficients[0]) / np.sqrt(self.residuals[0])
        gains = is_allowed * np.square(rests.T @ self.models.steps).max(axis=0) / norms
        aside = Fit(self.series, [*self.edges[1:-1], gains.argmax()]) if gains.any() else self
        priors = self.models.log_priors[:, None]
        alone = aside.log_likelihoods + priors + is_slow[:, None] * np.log(_N_SLOW_SERIES / n)
        chances = softmax(alone, axis=0)[is_slow].sum(axis=0)
        joint = self.log_likelihoods + priors
        shares = np.minimum((_N_SLOW_SERIES + chances.sum() - chances) / n, 1)
        return log_softmax(joint + is_slow[:, None] * np.log(shares), axis=0).astype(np.float32)

    def _noise_ratios(self) -> np.ndarray:
        """Tell how much noisier than usual each series is beside each cut, and right around it.

        The first is Welch's correction. Both rest on differences, without the one at the cut.
        """
        squares = np.diff(self.series, axis=0, prepend=self.series[:1]) ** 2
        squares[self.edges[:-1]] = 0
        sums = np.vstack([0 * squares[0], squares.cumsum(axis=0)])
        cuts = np.arange(len(squares))
        segments = self.edges.searchsorted(cuts, "right")
        starts, stops = self.edges[segments - 1], self.edges[segments]
        before, after = ((x - 1).clip(1)[:, None] for x in (cuts - starts, stops - cuts))
        sides = (sums[cuts] - sums[starts]) / before**2 + (sums[stops] - sums[cuts + 1]) / after**2
        nearby = uniform_filter1d(squares, _N_NEARBY, axis=0) * _N_NEARBY - squares
        usual = ((sums[-1] - squares) / self.freedom).clip(_TINY)
        ratios = np.array([sides / (1 / before + 1 / after), nearby / (_N_NEARBY - 1)]) / usual
        # A series that moves in bursts holds less evidence than a normal one of its variance.
        kurtosis = (np.square(squares).sum(axis=0) - np.square(squares)) / self.freedom / usual**2
        ratios[0] = np.maximum(ratios[0], (kurtosis / 3).clip(0, _MAX_DISCOUNT**2) ** 0.5)
        return ratios.clip(1, len(cuts)).mT.astype(np.float32)


def slow_shares(series: np.ndarray) -> np.ndarray:
    """Return the share of each series' variance that moves slowly."""
    cosines = _transform(series)
    return _slow_power(cosines) / np.square(cosines).sum(axis=0).clip(_TINY)


def _slow_power(cosines: np.ndarray) -> np.ndarray:
    return np.square(cosines[: int(_SLOW_COSINES * len(cosines)) + 2]).sum(axis=0)


def _transform(series: np.ndarray) -> np.ndarray:
    """Return the coefficients of all the cosines but the constant one."""
    return fft.dct(series, axis=0, norm="ortho")[1:]


@lru_cache(maxsize=4)
def _list_models(n: int) -> _Models:
    frequencies = 2 * np.sin(np.pi * np.arange(1, n) / (2 * n))

    def spectra(spans: np.ndarray, shares: Sequence[float], order: int) -> np.ndarray:
        slow = (1 + (spans[:, None] * frequencies) ** 2) ** -order
        slow /= slow.mean(axis=1, keepdims=True)
        return np.vstack([1 - share + share * slow for share in shares])

    spans = 2.0 ** np.arange(-1, np.log2(n))
    is_short = spans <= max(_SHORT_SPAN * n, 1)
    white, short = np.ones((1, n - 1)), spectra(spans[is_short], _SLOW_SHARES, 1)
    smooth = spectra(n * np.array(_SMOOTH_SPANS), _SMOOTH_SHARES, 2)
    long = np.vstack([spectra(spans[~is_short], _SLOW_SHARES, 1), smooth])
    kinds = [white, short, long, white, short]
    counts = list(map(len, kinds))
    chances = np.array([_WHITE, _SHORT, _LONG, _TREND / 2, _TREND / 2]) / counts
    times = np.arange(n)
    return _Models(
        precisions=1 / np.vstack(kinds),
        log_priors=np.repeat(np.log(chances), counts),
        has_trend=np.repeat([False, False, False, True, True], counts),
        is_long=np.repeat([False, False, True, False, False], counts),
        steps=_transform(1.0 * (times[:, None] >= times)),
        line=_transform(times / times.std()),
    )
