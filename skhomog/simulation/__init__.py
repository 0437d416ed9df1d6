"""Estimate a test's power, its level and the rows that it needs, by Monte Carlo."""

from skhomog.simulation._power import estimate_level, estimate_power, power_curve
from skhomog.simulation._results import PowerCurveResult, SampleSizeResult, SimulationResult
from skhomog.simulation._sample_size import sample_size

__all__ = [
    "PowerCurveResult",
    "SampleSizeResult",
    "SimulationResult",
    "estimate_level",
    "estimate_power",
    "power_curve",
    "sample_size",
]
