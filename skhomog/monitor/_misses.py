"""How far each period lay from what was expected of it, and how far is too far."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtri, stdtrit

from skhomog.monitor._forecast import forecast
from skhomog.monitor._labels import Label, count_steps, find_month_twins
from skhomog.monitor._series import MAX_SIZE, NOVELTIES, WHOLE, Measure, Series

# A broken batch misses by so many times the largest earlier miss. Real misses have longer tails
# than Student's law, and a column that has jumped before will jump again.
_MARGIN = 1.5
_N_RECENT = 8  # If so many of the last misses were larger than usual, they set the unit.
RESTLESS_SHARE = 0.8  # The series at this quantile speaks for a stream: a lone wild one does not.
# A series borrows so many misses for each of its own after the first, up to a limit. Its own are
# needed to show that it is not the wild one.
_BORROWING, _MAX_BORROWED = 5, 15
_FADING = 5  # After so many misses, the limit that was assumed before any has doubled.
# After an accepted change, the old level is no surprise for two weeks of days.
_RETURN_PERIODS = 14


@dataclass(frozen=True, eq=False)
class Misses:
    """Arrays with a line for each series. The last period is the one that is judged."""

    series: Series
    expected: np.ndarray  # by period
    levels: np.ndarray  # the same without the cycle
    errors: np.ndarray  # by period, shrunk in one with fewer rows than usual; NaN if not known
    is_calm: np.ndarray  # by period: it has a miss, which no alarm has answered
    newest: np.ndarray  # the last period's error, less all that could excuse it
    noise: np.ndarray  # of sampling, in a usual period
    spread: np.ndarray  # of the past misses
    largest: np.ndarray  # of them
    limit: np.ndarray  # beyond which a period is broken

    @classmethod
    def of(
        cls,
        series: Series,
        labels: list[Label],
        is_calm: np.ndarray,
        is_sound: np.ndarray,
        restarts: np.ndarray,
        level: float,
    ) -> Self:
        """Forecast some series. The masks are by column, and only sound periods teach."""
        values, noise, trust = weigh_periods(series, is_calm[WHOLE])
        is_novelty, is_loss = series.is_any(*NOVELTIES), series.is_any(Measure.LOSS)
        one, other = series.owners.T
        restarts = restarts[one] | restarts[other]
        is_sound = is_sound[one] & is_sound[other] & ~np.isnan(values)
        teaches = is_sound & ~(restarts & is_novelty[:, None])
        restarts[is_novelty] = False
        groups = np.where(series.is_relation, len(is_calm), one)
        weights = teaches * trust**2
        expected, smooth = forecast(
            values, weights, restarts, count_steps(labels), groups, noise / 2
        )

        low, high = _widen(expected, values, is_sound, restarts, find_month_twins(labels))
        errors = (values - values.clip(low, high)) * trust
        is_past = teaches & ~restarts & ~np.isnan(errors)
        past = np.where(is_past, errors, 0)
        past[is_novelty] = np.maximum(past[is_novelty], 0)

        excuses = [low[:, -1], high[:, -1], _last(values, teaches)]
        if labels[-1].moment is None:  # A missing period would have shifted the phase unseen.
            offsets = expected - smooth
            excuses += [smooth[:, -1] + x.reduce(offsets, 1, initial=0) for x in (np.fmin, np.fmax)]
        nearest = values[:, -1].clip(np.min(excuses, axis=0), np.max(excuses, axis=0))
        newest = (values[:, -1] - nearest) * trust[:, -1]

        # A loss is measured from its anchor, however slowly it has moved away.
        expected[is_loss], smooth[is_loss], errors[is_loss] = 0, 0, (values * trust)[is_loss]
        newest[is_loss] = errors[is_loss, -1]
        is_one_sided = is_novelty | is_loss
        newest[is_one_sided] = newest[is_one_sided].clip(0)
        is_calm = is_calm[one] & is_calm[other] & ~restarts & ~np.isnan(errors)
        spread, largest = _spread(past, is_past), np.abs(past).max(axis=1)
        limit = find_limits(series, noise, spread, _MARGIN * largest, is_past.sum(axis=1), level)
        return cls(
            series,
            expected,
            smooth,
            errors,
            is_calm,
            np.nan_to_num(newest),
            noise,
            spread,
            largest,
            limit,
        )

    @cached_property
    def ratios(self) -> np.ndarray:
        """The last period's misses, in multiples of their limits."""
        return np.abs(self.newest) / self.limit

    def lead(self, place: int) -> int:
        """Return the line of the series in which a column missed furthest in the last period."""
        return int(np.argmax(np.where(self.series.is_about(place), self.ratios, -1)))


def weigh_periods(series: Series, is_usual: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the values that rest on rows, a usual period's noise, and each period's trust."""
    sizes = np.fmax(series.sizes, 0).clip(max=MAX_SIZE)
    values = np.where(sizes > 0, series.values, np.nan)
    # The lower median: of a whole reference and a first batch, that is the batch's size.
    ordered = np.sort(sizes * is_usual)
    usual = ordered[np.arange(len(sizes)), -1 - np.count_nonzero(ordered, axis=1) // 2].clip(1)
    trust = np.sqrt(sizes / usual[:, None]).clip(max=1)
    return values, usual**-0.5, trust


def find_limits(
    series: Series,
    noise: np.ndarray,
    spread: np.ndarray,
    least: np.ndarray,
    n_past: np.ndarray,
    level: float,
) -> np.ndarray:
    """Return the miss beyond which a period is broken, which is never under ``least``.

    Normal misses would pass Student's quantile with the chance ``level``, in any of the series.
    """
    tail = level / (2 * len(series))
    # A few misses say little alone, so a series may borrow from the stream's restless ones.
    n_borrowed = np.clip(_BORROWING * (n_past - 1), 0, _MAX_BORROWED)
    borrowed = noise * max(1, np.quantile(spread / noise, RESTLESS_SHARE))
    pooled = (n_past * spread**2 + n_borrowed * borrowed**2) / (n_past + n_borrowed).clip(1)
    quantiles = -stdtrit(np.arange(n_past.max() + _MAX_BORROWED + 1).clip(1), tail)
    own, shared = quantiles[n_past] * spread, np.maximum(spread, np.sqrt(pooled))
    learned = np.where(n_past > 0, np.minimum(own, quantiles[n_past + n_borrowed] * shared), np.inf)
    learned = np.minimum(learned, series.first_limits * (1 + n_past / _FADING))
    return np.max([learned, least, -ndtri(tail) * noise, series.negligible], axis=0)


def _widen(
    expected: np.ndarray,
    values: np.ndarray,
    is_sound: np.ndarray,
    restarts: np.ndarray,
    twins: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the range from each forecast to the other values that would be no surprise."""
    low, high, places = expected.copy(), expected.copy(), np.arange(values.shape[1])
    lines = np.flatnonzero(restarts.any(axis=1))
    latest = np.maximum.accumulate(np.where(restarts[lines], places, -_RETURN_PERIODS), axis=1)
    before = expected[lines[:, None], np.where(places - latest < _RETURN_PERIODS, latest, places)]
    low[lines], high[lines] = np.minimum(low[lines], before), np.maximum(high[lines], before)
    for twin in twins:
        other = np.where(is_sound[:, twin] & (twin >= 0), values[:, twin], expected)
        low, high = np.minimum(low, other), np.maximum(high, other)
    return low, high


def _last(values: np.ndarray, teaches: np.ndarray) -> np.ndarray:
    return values[np.arange(len(values)), -1 - teaches[:, ::-1].argmax(axis=1)]


def _spread(past: np.ndarray, is_past: np.ndarray) -> np.ndarray:
    n_later = is_past[:, ::-1].cumsum(axis=1, dtype=np.int16)[:, ::-1]
    squares, n_past = past**2, n_later[:, 0].clip(1)
    recent = np.sum(squares * (n_later <= _N_RECENT), axis=1) / n_past.clip(max=_N_RECENT)
    return np.sqrt(np.maximum(squares.sum(axis=1) / n_past, recent))
