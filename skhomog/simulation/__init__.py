"""Estimate a test's power and level by Monte Carlo."""

from skhomog.simulation._power import estimate_level, estimate_power, power_curve
from skhomog.simulation._results import PowerCurveResult, SimulationResult

__all__ = [
    "PowerCurveResult",
    "SimulationResult",
    "estimate_level",
    "estimate_power",
    "power_curve",
]
