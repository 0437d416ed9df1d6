"""Rejection rates, sample sizes and their intervals."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.stats import binomtest

from skhomog._render import (
    ChartSection,
    Field,
    Headline,
    Histogram,
    Method,
    Paragraph,
    PlottedResult,
    RateCurve,
    Result,
    Section,
    TableSection,
)
from skhomog._utils import check_fraction, count_of, shorten
from skhomog.simulation._crossing import Trials, find_crossing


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
            Paragraph(f"The 95% interval is {low:.1%} to {high:.1%}. To narrow it, raise n_runs."),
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
        span = " to ".join(dict.fromkeys(f"{x:.1%}" for x in (self.rate.min(), self.rate.max())))
        return [
            Headline(f"The power is {span} over these values of {names[0]}."),
            Paragraph("Choose a value whose whole interval lies above the power that you need."),
            TableSection("", [Field(name, is_number=True) for name in names], rows, "its rate"),
            ChartSection([self._chart()]),
            Method(f"Each power is the rate of rejection in {runs}, at level {self.alpha:g}."),
        ]

    def _entries(self) -> dict[str, Any]:
        return super()._entries() | {"interval": self.interval()}


@dataclass(frozen=True, eq=False)
class SampleSizeResult(Result, stored_as="SampleSizeResult"):
    """The size that gives a test some power, as :func:`sample_size` returns it.

    Attributes
    ----------
    size : int
        The estimate of the smallest size in ``size_range`` that reaches the power.
    power : float
        The power that was asked for.
    alpha : float
        The level of the test.
    size_range : pair of int
        The smallest and the largest size that could be tried.
    sizes, n_runs, n_rejections : ndarray of shape (n_sizes,)
        The sizes that the estimate rests on, the runs at each, and how many of those rejected.

    Examples
    --------
    >>> from functools import partial
    >>> from skhomog import MMDTest, sample_size
    >>> from skhomog.datasets import sample_shifted_gaussians
    >>> result = sample_size(MMDTest(), partial(sample_shifted_gaussians, shift=5), random_state=0)
    >>> print(result)
    A size of 20 is enough for a power of 80% at level 0.05.
    No smaller size was tried: lower size_range for that.
    ...
    """

    size: int
    power: float
    alpha: float
    size_range: tuple[int, int] = field(repr=False)
    sizes: np.ndarray = field(repr=False)
    n_runs: np.ndarray = field(repr=False)
    n_rejections: np.ndarray = field(repr=False)

    warnings = ()  # Each run issues its own.

    def interval(self, confidence_level: float = 0.95) -> tuple[int, float]:
        """Return the profile likelihood interval of the size. It is approximate.

        Parameters
        ----------
        confidence_level : float, default=0.95
            The chance that the interval covers the true size.

        Returns
        -------
        low, high : int
            The ends of the interval, neither under ``size_range``. The second is ``math.inf`` if
            the runs cannot show that any size in that range is enough.
        """
        check_fraction("confidence_level", confidence_level)
        trials = Trials(self.sizes, self.n_runs, self.n_rejections)
        _, *ends = find_crossing(trials, self.power, confidence_level)
        low, high = (max(end, self.size_range[0]) for end in ends)
        return math.ceil(low), math.ceil(high) if high <= self.size_range[1] else math.inf

    def _sections(self) -> list[Section]:
        low, high = self.interval()
        goal = f"a power of {100 * self.power:g}% at level {self.alpha:g}"
        if math.isinf(high):
            answer = f"The runs do not settle which size gives {goal}."
            advice = (
                f"The best guess is {self.size:,}, but no size up to {self.size_range[1]:,} is "
                "shown to be enough. Raise n_runs, or see by power_curve if the power still rises."
            )
        elif high == self.size_range[0]:
            answer = f"A size of {self.size:,} is enough for {goal}."
            advice = "No smaller size was tried: lower size_range for that."
        else:
            answer = f"A size of about {self.size:,} gives {goal}."
            advice = f"The 95% interval is {low:,} to {high:,}. Take {high:,} to be safe."
        runs = count_of(int(self.n_runs.sum()), "run")
        return [
            Headline(answer),
            Paragraph(advice),
            Method(f"A probit curve was fitted to {runs} near that size."),
        ]

    def _entries(self) -> dict[str, Any]:
        return super()._entries() | {"interval": self.interval()}


def _clopper_pearson(rejections: np.ndarray, confidence_level: float) -> tuple[float, float]:
    check_fraction("confidence_level", confidence_level)
    low, high = binomtest(int(rejections.sum()), len(rejections)).proportion_ci(confidence_level)
    return float(low), float(high)
