"""Tell whether two samples come from the same distribution, how far apart they are, and where."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from skhomog._compat import restore_old_paths as _restore_old_paths

if _TYPE_CHECKING:
    from skhomog._api import *  # noqa: F403

__version__ = "0.3.0"

__all__ = [
    "AdaptiveRanker",
    "AdaptiveTest",
    "DriftMonitor",
    "KFDATest",
    "LDAStudentTest",
    "LinearAUCRanker",
    "MMDTest",
    "RankAUCScorer",
    "RankingForest",
    "ScoreBasedMWWTest",
    "TreeRank",
    "best_accuracy_score",
    "brier_loss",
    "compare_auc",
    "compare_models",
    "compare_performance",
    "compare_samples",
    "estimate_level",
    "estimate_power",
    "find_changes",
    "homogeneity_test",
    "importance_weights",
    "power_curve",
    "rank_auc_score",
    "sample_size",
]
_MODULES = (
    "changepoint", "comparison", "datasets", "exceptions", "homogeneity", "metrics", "monitor",
    "performance", "plot", "ranking", "report", "simulation", "stats", "testing", "weighting",
)  # fmt: skip


def __getattr__(name: str) -> _Any:
    """Import on first use, so that the command line's help need not wait for scikit-learn."""
    if name in __all__:
        return getattr(_import_module("skhomog._api"), name)
    if name in _MODULES:
        return _import_module(f"skhomog.{name}")
    raise AttributeError(f"module 'skhomog' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, *_MODULES})


_restore_old_paths()
