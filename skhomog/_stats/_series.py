"""Measure a series' autocorrelation, remove its cycles, and find a stretch whose mean differs."""

import numpy as np
from scipy import fft
from scipy.special import gammaincc, ndtr, ndtri

# The length of a series' memory.
_MIN_BLOCK_MEANS = 12  # Fewer say little of their own correlation.
_MAX_CORRELATION = 0.8  # Block means more alike than this are judged at the next scale.
# The significance level at each scale. It is low since many scales are tried, and a false finding
# lengthens the blocks, which costs power.
_MEMORY_LEVEL = 0.02
# The level between neighbours for a wary caller, to whom undetected memory means false alarms.
_WARY_MEMORY_LEVEL = 0.5

# Cycles.
_MIN_CYCLES = 5  # A slower cycle cannot be told from memory.
_MAX_FREQUENCIES = 6  # Room for two cycles and some harmonics. Each costs a Fourier transform.
_PADDING = 8  # of the spectrum, which fixes a period to an eighth of a cycle over the series
_PEAK_RATIO = 40  # to the median of its neighbours; noise reaches about half of that
# Of the strongest cycle's power, for a slower one to set the period. Blocks hold whole periods, so
# a faint slow cycle would lengthen them for little gain.
_MIN_CYCLE_SHARE = 0.2
_NEGLIGIBLE_POWER = 1e-3  # of the strongest cycle's. So faint a peak may be what its removal left.

# Tests of serial dependence.
# Of a mean's variance. Less, as from rows that alternate, hardly changes the type I error rate.
MIN_INFLATION = 1.2
_ROWS_PER_LAG = 10  # Lags stay within a tenth of the series, so that each uses nearly all the rows.
_MAX_LAG = 24  # covers a day of hourly rows. Each further lag dilutes the significance level.
_FIRST_LAG_SHARE = 0.75  # of the significance level, since most dependence is strongest at lag 1

_N_ENDS = 128  # grid points for a stretch's ends. All pairs are tried, and the best is refined.


def find_memory(series: np.ndarray, is_present: np.ndarray, is_conservative: bool) -> float:
    """Return the longest memory g among the columns.

    Taking blocks of length b as independent understates a mean's variance by a share of about
    g / b. For an autoregression with lag-1 correlation r, g is 2r / (1 - r ** 2). It is also
    estimated from the means of 2, 4, 8... time points, where a slow component stands out of noise.
    """
    memory, width = 0.0, 1
    counts = is_present.astype(float)
    while (n := np.count_nonzero(counts)) >= _MIN_BLOCK_MEANS or width == 1:
        products, total = series[1:] * series[:-1], np.square(series).sum(axis=0) + 1e-30
        # Centring each sample takes about 1 / n from the correlation.
        r = products.sum(axis=0) / total + 2 / n
        n_pairs = max(int(np.count_nonzero(counts[1:] * counts[:-1])), 1)
        chance = _WARY_MEMORY_LEVEL if is_conservative and width == 1 else _MEMORY_LEVEL
        if (largest := r.max(initial=0)) > -ndtri(chance / max(len(r), 1)) * np.sqrt(n_pairs) / n:
            largest = min(largest, _MAX_CORRELATION)
            memory = max(memory, width * 2 * largest / (1 - largest**2))
        if len(series) < 2:
            break
        even = len(series) // 2 * 2
        series, counts = (x[:even:2] + x[1:even:2] for x in (series, counts))
        width *= 2
    return memory


def remove_cycles(sums: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, float | None]:
    """Return sums by sample, time point and column, less their cycles, and the longest period."""
    spans = [slice(x[0], x[-1] + 1) for x in map(np.flatnonzero, counts)]
    shortest = min(span.stop - span.start for span in spans)
    n_points = fft.next_fast_len(_PADDING * max(span.stop - span.start for span in spans), True)
    sums = sums.copy()
    found: dict[float, float] = {}
    while sums.size and len(found) < _MAX_FREQUENCIES:
        pieces = (own[span].astype(np.float32) for own, span in zip(sums, spans, strict=True))
        power = sum(np.abs(fft.rfft(piece, n_points, axis=0)) ** 2 for piece in pieces)
        if (peak := _find_peak(np.asarray(power), n_points / shortest)) is None:
            break
        frequency = peak[0] / n_points
        found[frequency] = peak[1]
        for own, n_rows, span in zip(sums, counts, spans, strict=True):
            angles = 2 * np.pi * frequency * np.arange(span.start, span.stop)
            waves = n_rows[span, None] * np.column_stack([np.cos(angles), np.sin(angles)])
            own[span] -= waves @ np.linalg.lstsq(waves, own[span])[0]
        if frequency in list(found)[:-1] or peak[1] < _NEGLIGIBLE_POWER * max(found.values()):
            break
    strong = [x for x, power in found.items() if power >= _MIN_CYCLE_SHARE * max(found.values())]
    return sums, 1 / min(strong) if strong else None


def serial_dependence(series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's p-value for autocorrelation, and the variance inflation of its mean.

    Under permutation a lagged sum of products is near normal. A gamma law with as much skew as the
    column's kurtosis allows keeps rare values from being mistaken for runs.
    """
    n = len(series)
    centred = np.asfortranarray(series - series.mean(axis=0))
    centred /= np.sqrt(np.square(centred).mean(axis=0)) + 1e-30
    r = np.array([np.vecdot(centred[k:].T, centred[:-k].T) for k in _list_lags(n)]) / n
    shape = 4 * n / (np.square(np.square(centred)).mean(axis=0) + 1e-9) ** 2
    z = np.array([r[0], r.max(axis=0)]).clip(0) * np.sqrt(n)
    width = max(int(np.sqrt(n) / 2), 2)
    means = centred[: n // width * width].reshape(-1, width, centred.shape[1]).mean(axis=1)
    # Sensors that take turns are alike only at their own lag, which short blocks would miss.
    summed = 1 + 2 * np.take_along_axis(r.cumsum(axis=0), r.argmax(axis=0)[None], 0)[0]
    inflations = np.maximum(width * np.square(means).mean(axis=0), summed)
    return _join_lags(gammaincc(shape, shape + z * np.sqrt(shape)), len(r)), inflations


def residual_dependence(series: np.ndarray) -> np.ndarray:
    """Return p-values for autocorrelation that also hold if the variance changes along the rows."""
    products = (series[lag:] * series[:-lag] for lag in _list_lags(len(series)))
    z = np.array([x.sum(axis=0) / np.sqrt(np.square(x).sum(axis=0) + 1e-30) for x in products])
    own = _join_lags(ndtr(-np.array([z[0], z.max(axis=0)])), len(z))
    pvalues, inflations = serial_dependence(series)
    return np.where(inflations > MIN_INFLATION, np.maximum(own, pvalues), 1)


def most_unusual_stretch(residuals: np.ndarray) -> list[int]:
    """Return the start and stop of the run of rows whose own mean explains the most variance."""
    n, sums = len(residuals), np.append(0, residuals.cumsum())

    def best(ends: np.ndarray, others: np.ndarray) -> tuple[int, int]:
        lengths = np.abs(ends[:, None] - others)
        gains = np.square(sums[ends, None] - sums[others]) / np.maximum(lengths * (n - lengths), 1)
        line, place = divmod(int(gains.argmax()), len(others))
        return int(others[place]), int(ends[line])

    # On a grid at first, and then each end in turn among all the rows.
    grid, everywhere = np.linspace(0, n, min(n + 1, _N_ENDS)).astype(int), np.arange(n + 1)
    ends = best(grid, grid)
    for _ in ends:
        ends = best(np.array(ends[:1]), everywhere)
    return sorted(ends)


def _find_peak(power: np.ndarray, resolution: float) -> tuple[int, float] | None:
    """Return the index and power of the highest spectral peak that is far above both its sides."""
    lowest = int(_MIN_CYCLES * resolution)
    if lowest >= len(power) - 1:
        return None
    offsets = np.rint(np.arange(2, 12) * resolution).astype(int)
    peaks = []
    for column in power.T:
        place = lowest + int(column[lowest:].argmax())
        around = place - offsets, place + offsets
        sides = [column[x[(x >= resolution) & (x < len(column))]] for x in around]
        background = max((np.median(side) for side in sides if len(side)), default=np.inf)
        if column[place] > _PEAK_RATIO * background:
            peaks.append((float(column[place]), place))
    return max(peaks)[::-1] if peaks else None


def _list_lags(n_rows: int) -> range:
    return range(1, min(n_rows // _ROWS_PER_LAG, _MAX_LAG) + 1)


def _join_lags(pvalues: np.ndarray, n_lags: int) -> np.ndarray:
    """Combine the p-values of lag 1 and of the strongest lag, by a weighted Bonferroni bound."""
    return np.minimum(pvalues[0] / _FIRST_LAG_SHARE, pvalues[1] * n_lags / (1 - _FIRST_LAG_SHARE))
