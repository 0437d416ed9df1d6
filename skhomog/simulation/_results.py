"""Rejection rates and their intervals."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.stats import binomtest

from skhomog._render import (
    ChartSection,
    Field,
    Headline,
    Histogram,
    Paragraph,
    PlottedResult,
    RateCurve,
    Section,
    TableSection,
)
from skhomog._utils import check_fraction, count_of, shorten


@dataclass(frozen=True, eq=False)
class SimulationResult(PlottedResult, stored_as="SimulationResult"):
    """How often a test rejected, as :func:`estimate_power` and :func:`estimate_level` return it.

    Attributes
    ----------
    rate : float
        The share of runs whose p-value is at most ``alpha``.
    alpha : float
        The level of the test.
    pvalues : ndarray of shape (n_runs,)
        The p-value of each run, from which the rate at any other level follows.

    Examples
    --------
    >>> from functools import partial
    >>> from skhomog import MMDTest, estimate_power
    >>> from skhomog.datasets import sample_shifted_gaussians
    >>> sampler = partial(sample_shifted_gaussians, 20, shift=5)
    >>> result = estimate_power(MMDTest(), sampler, n_runs=20, random_state=0)
    >>> result
    SimulationResult(rate=1.0, alpha=0.05)
    >>> result.interval()
    (0.83..., 1.0)
    """

    rate: float
    alpha: float
    pvalues: np.ndarray = field(repr=False)

    warnings = ()  # Each run issues its own.

    def interval(self, confidence_level: float = 0.95) -> tuple[float, float]:
        """Return the Clopper-Pearson interval of the rate.

        Parameters
        ----------
        confidence_level : float, default=0.95
            The least chance that the interval covers the true rate.

        Returns
        -------
        low, high : float
            The ends of the interval.
        """
        return _clopper_pearson(self.pvalues <= self.alpha, confidence_level)

    def _sections(self) -> list[Section]:
        (low, high), runs = self.interval(), count_of(len(self.pvalues), "run")
        chart = Histogram("The runs' p-values", "p-value", [self.pvalues], [""], guide=self.alpha)
        return [
            Headline(f"The test rejected in {self.rate:.1%} of {runs}, at level {self.alpha:g}."),
            Paragraph(f"The 95% interval is {low:.1%} to {high:.1%}."),
            ChartSection([chart]),
        ]

    def _entries(self) -> dict[str, Any]:
        return super()._entries() | {"interval": self.interval()}


@dataclass(frozen=True, eq=False)
class PowerCurveResult(PlottedResult, stored_as="PowerCurveResult"):
    """How often a test rejected at each value of an argument, as :func:`power_curve` returns it.

    Attributes
    ----------
    param_name : str
        The sampler's argument that varies.
    param_range : tuple of length n_values
        Its values.
    rate : ndarray of shape (n_values,)
        The share of runs whose p-value is at most ``alpha``, at each value.
    alpha : float
        The level of the test.
    pvalues : ndarray of shape (n_values, n_runs)
        The p-value of each run.

    Examples
    --------
    >>> from functools import partial
    >>> from skhomog import MMDTest, power_curve
    >>> from skhomog.datasets import sample_shifted_gaussians
    >>> curve = power_curve(
    ...     MMDTest(), partial(sample_shifted_gaussians, 20), param_name="shift",
    ...     param_range=[4, 5], n_runs=20, random_state=0,
    ... )
    >>> low, high = curve.interval()
    >>> low.round(2)
    array([0.83, 0.83])
    """

    param_name: str
    param_range: tuple[Any, ...]
    rate: np.ndarray
    alpha: float
    pvalues: np.ndarray = field(repr=False)

    warnings = ()  # Each run issues its own.

    def interval(self, confidence_level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """Return the Clopper-Pearson interval of each rate.

        Parameters
        ----------
        confidence_level : float, default=0.95
            The least chance that an interval covers its own true rate.

        Returns
        -------
        low, high : ndarray of shape (n_values,)
            The ends of the intervals.
        """
        rejections = self.pvalues <= self.alpha
        low, high = np.transpose([_clopper_pearson(row, confidence_level) for row in rejections])
        return low, high

    def _chart(self, confidence_level: float = 0.95, name: str | None = None) -> RateCurve:
        interval = self.interval(confidence_level)
        return RateCurve(self.param_name, self.param_range, self.rate, interval, self.alpha, name)

    def _sections(self) -> list[Section]:
        runs = count_of(self.pvalues.shape[1], "run")
        names = shorten(self.param_name), "power", "95% interval"
        rows = [
            [shorten(value), f"{rate:.1%}", f"{low:.1%} to {high:.1%}"]
            for value, rate, low, high in zip(
                self.param_range, self.rate, *self.interval(), strict=True
            )
        ]
        return [
            Headline(f"Power at level {self.alpha:g}, from {runs} at each value:"),
            TableSection("", [Field(name, is_number=True) for name in names], rows, "its rate"),
            ChartSection([self._chart()]),
        ]

    def _entries(self) -> dict[str, Any]:
        return super()._entries() | {"interval": self.interval()}


def _clopper_pearson(rejections: np.ndarray, confidence_level: float) -> tuple[float, float]:
    check_fraction("confidence_level", confidence_level)
    low, high = binomtest(int(rejections.sum()), len(rejections)).proportion_ci(confidence_level)
    return float(low), float(high)
