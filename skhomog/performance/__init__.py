"""Tell what a shift does to a model's score, and why."""

from skhomog.performance._compare import compare_performance
from skhomog.performance._expectation import expect_loss
from skhomog.performance._model import LOSS, SCORE, Model, Prediction, check_estimator, find_inputs
from skhomog.performance._result import PerformanceComparison

__all__ = ["PerformanceComparison", "compare_performance"]
