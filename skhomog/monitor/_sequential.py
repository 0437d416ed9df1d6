"""The watch whose unit is the row. Each channel bets on its z, from every batch onwards.

The bets are those of Shiryaev and Roberts, with a prior weight of 1 / horizon for each start. By
Ville's inequality, the chance that a channel's wealth ever reaches a threshold is at most one over
that threshold.

References
----------
S. Roberts (1966), "A comparison of some control chart procedures", Technometrics 8.
J. Shin, A. Ramdas and A. Rinaldo (2024), "E-detectors: a nonparametric framework for sequential
    change detection", New England Journal of Statistics in Data Science 2.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import logsumexp, ndtri

from skhomog._data import Rows
from skhomog.monitor._channels import list_channels, measure_channels
from skhomog.monitor._watch import Look, Watch

# Each bet is best where the mean of z equals its slope. Doubling steps cover slow drifts and sudden
# faults with few bets.
_SLOPES = np.array([0.25, 0.5, 1, 2, 4])
_CEILING = 60.0  # caps the log wealth far beyond any alarm, and short of overflow
_NUDGE = 1e-9  # breaks ties at the ceiling for the steepest slope, and is too small to do more
_UNUSUAL_LEVEL = 0.01  # This is outside the budget, so it keeps chance flags to 1 batch in 100.
# An alarm ends once the log likelihood ratio of no change against its change exceeds this, about
# 400 to 1. Less would make it flicker, and more would delay its end.
_RECOVERY = 6.0


@dataclass(eq=False)
class RowWatch(Watch, stored_as="RowWatch"):
    """A pool of earlier rows, and the wealth by channel, side and bet."""

    alpha: float
    horizon: int
    has_numbers: list[bool]
    has_labels: list[bool]
    is_optional: list[bool]
    related: list[int]
    pool: Rows
    slopes: np.ndarray = field(default_factory=_SLOPES.copy)
    wealth: np.ndarray = field(init=False)  # in logs, summed over the starts
    best: np.ndarray = field(init=False)  # those of the best start
    starts: np.ndarray = field(init=False)
    leader: tuple[int, int, int] | None = None  # the bet that raised the alarm, while it lasts
    recovery: float = 0.0  # the evidence that its change has ended

    def __post_init__(self) -> None:
        self.owners, self.prior_weights = list_channels(
            self.has_numbers, self.has_labels, self.related
        )
        self._restart()

    def look(self, batch: Rows, number: int, rng: np.random.Generator) -> Look:
        pool = self.pool.then(batch.thin(rng))
        is_new = np.arange(len(pool)) >= len(self.pool)
        layout = self.has_numbers, self.has_labels, self.is_optional, self.related
        z = measure_channels(pool, is_new, *layout, rng)
        gains = np.nan_to_num(z[:, :, None] * self.slopes - self.slopes**2 / 2)
        if self.leader is not None:
            self.recovery = max(self.recovery - gains[self.leader], 0)
            if self.recovery > _RECOVERY:
                self._restart()
        if self.leader is None:
            # A draw that ignores the batches is still independent of all that the bets have seen.
            self.pool = pool.thin(rng)
        start = -np.log(self.horizon)
        self.starts = np.where(self.best <= start, number, self.starts)
        self.best = np.minimum(np.maximum(self.best, start) + gains, _CEILING)
        self.wealth = np.minimum(np.logaddexp(self.wealth, start) + gains, _CEILING)

        mean = logsumexp(self.wealth, axis=(1, 2)) - np.log(self.wealth[0].size)
        evidence = self.alpha * self.prior_weights * np.exp(mean)
        alone = np.nan_to_num(z).max(axis=1) / -ndtri(_UNUSUAL_LEVEL * self.prior_weights / 2)
        is_over = bool(evidence.max() >= 1) or self.leader is not None
        strength = np.log(evidence.clip(1e-300)) if is_over else np.log(alone.clip(1e-300))
        by_column = np.zeros(len(self.is_optional))
        np.maximum.at(by_column, self.owners[:, 0], alone * np.equal(*self.owners.T))
        since = int(self.starts[self._leading(evidence)]) if is_over else number
        suspects = self._suspects(strength, is_over)
        return Look(float(evidence.max()), by_column, is_over, bool(suspects), since, suspects)

    def hold(self, look: Look) -> None:
        if self.leader is None:
            evidence = np.log(self.prior_weights) + logsumexp(self.wealth, axis=(1, 2))
            self.leader = self._leading(evidence)
            earlier = np.flatnonzero(self.pool.batches < look.since)
            self.pool = self.pool.take(earlier) if len(earlier) else self.pool

    def accept(self, places: frozenset[int], baseline: Rows) -> None:
        # Old and new rows together would be like neither, and the next batch would alarm again.
        if self.leader is not None:
            self.pool = baseline
        self._restart()

    def _restart(self) -> None:
        shape = len(self.prior_weights), 2, len(self.slopes)
        self.wealth, self.best = np.full(shape, -np.inf), np.full(shape, -np.inf)
        self.starts = np.zeros(shape, dtype=int)
        self.leader, self.recovery = None, 0.0

    def _leading(self, evidence: np.ndarray) -> tuple[int, int, int]:
        channel = int(evidence.argmax())
        # Of the bets at the ceiling, the boldest will be the first to see the change end.
        side, slope = divmod(
            int((self.wealth[channel] + _NUDGE * self.slopes).argmax()), len(self.slopes)
        )
        return self.leader or (channel, side, slope)

    def _suspects(self, strength: np.ndarray, is_over: bool) -> list[tuple[int, int]]:
        order = np.argsort(-strength, kind="stable")
        found = self.owners[order[: max(np.count_nonzero(strength >= 0), is_over)]].tolist()
        suspects = [(one, other) for one, other in found if other >= 0]
        if suspects or not found:
            return suspects
        # A column that no longer fits makes its partners fit less too.
        misfits = self.owners[order[self.owners[order, 1] < 0], 0].tolist()
        return [(misfits[0], misfits[1])]
