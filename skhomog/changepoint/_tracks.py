"""One column's course over time, as a chart shows it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skhomog._compat import Stored
from skhomog._data import Column, Kind, name_of, write_exactly
from skhomog._rules import Aspect
from skhomog.changepoint._describing import Sides

_BAND = (0.1, 0.9)  # the quantiles around a mean, which show a change of spread
_MIN_BAND_ROWS = 3  # in a usual bin. The band of fewer would only repeat the points.
_TRIMMED = (0.001, 0.999)  # Values beyond these are pulled in, so that one cannot flatten a chart.
_HUGE = 1e150  # Sums of larger values could overflow.


@dataclass(frozen=True)
class Track(Stored, stored_as="Track"):
    """A mean or a share in each bin of rows."""

    title: str
    values: np.ndarray
    band: np.ndarray  # a row of lower limits and one of upper limits, or NaN
    is_share: bool

    @classmethod
    def of(cls, column: Column, aspect: Aspect | None, sides: Sides, bins: np.ndarray) -> Self:
        """Follow what changed in a column between two sides, given the edges of the bins."""
        name, is_known = name_of(column), np.isfinite(column.values)
        if aspect is Aspect.MISSING or column.is_private or not is_known.any():
            return cls._of_share(f"{name}: share missing", column.is_missing, bins)
        if column.kind is Kind.CATEGORY:
            code = _most_moved(column.values, sides)
            title = f"{name}: share of {write_exactly(column, [code])[0]}"
            return cls._of_share(title, column.values == code, bins)
        limits = np.quantile(column.values[is_known], _TRIMMED, method="nearest").clip(
            -_HUGE, _HUGE
        )
        parts = np.split(column.values[: bins[-1]].clip(*limits), bins[1:-1])
        known = [x[~np.isnan(x)] for x in parts]
        means = np.array([x.mean() if len(x) else np.nan for x in known])
        name += {Kind.PROSE: ", in characters"}.get(column.kind, ", in seconds" * column.is_timed)
        if np.median(np.diff(bins)) < _MIN_BAND_ROWS:
            return cls(name, means, np.full((2, len(means)), np.nan), False)
        places = [(np.multiply(_BAND, len(x) - 1)).round().astype(int) for x in known]
        band = [
            np.sort(x)[y] if len(x) else [np.nan] * 2 for x, y in zip(known, places, strict=True)
        ]
        return cls(
            f"{name}: mean, and the middle 80% of the rows", means, np.transpose(band), False
        )

    @classmethod
    def _of_share(cls, title: str, is_met: np.ndarray, bins: np.ndarray) -> Self:
        shares = np.add.reduceat(is_met[: bins[-1]], bins[:-1], dtype=float) / np.diff(bins)
        return cls(title, shares, np.full((2, len(shares)), np.nan), True)


def _most_moved(codes: np.ndarray, sides: Sides) -> float:
    """Return the category whose share moved most, for its noise. Square roots even that out."""
    parts = (codes[each.start : each.stop] for each in (sides.before, sides.after))
    n_codes = int(np.nanmax(codes)) + 1
    shares = [np.bincount(x[x >= 0].astype(int), minlength=n_codes) / len(x) for x in parts]
    return float(np.ptp(np.sqrt(shares), axis=0).argmax())
