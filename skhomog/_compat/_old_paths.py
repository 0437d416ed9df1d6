"""Releases 0.1.0 and 0.2.0 pickled a class by its module and name. Let pickle still find those."""

import sys
from collections.abc import Sequence
from functools import partial
from importlib.resources import files
from types import ModuleType

from skhomog._compat._stored import find_class

# The classes of each module. Later releases write ids, so these tables never change.
OLD_PATHS = {
    "_cautions": ["ReportWarning"],
    "_explain._aspects": ["Aspect"],
    "_explain._columns": ["ColumnFinding"],
    "_explain._drivers": ["Driver"],
    "_explain._gap": ["Gap", "Gaps", "Rule"],
    "_explain._joint": ["JointFinding"],
    "_explain._subgroups": ["Subgroup"],
    "_explain._verdict": ["Verdict"],
    "_tables._columns": ["Kind"],
    "_tables._encoding": ["TableEncoder"],
    "_tables._prose": ["Vocabulary"],
    "_tables._round_off": ["RoundOff"],
    "_views._bets": ["Common", "Dense", "Grouped", "Sparse"],
    "_views._coordinates": ["CoordinateMap"],
    "_views._discrete": ["Levels", "Repeats"],
    "_views._linear": ["Curves", "Partials", "Radius", "Residuals", "Whitened"],
    "_views._local": ["Bumps", "Neighbourhoods"],
    "_views._marginal": ["Extremes", "Location", "Shape", "Side", "Spread", "Tails", "Values"],
    "_views._pooling": ["Common", "Dense", "Sparse"],
    "_views._products": ["CurvedPairs", "FactorPairs", "Pairs", "Triples", "WavePairs"],
    "_views._words": ["Topics", "Words"],
    "comparison._auc": ["AUCComparison"],
    "comparison._results": ["ModelComparison"],
    "homogeneity._adaptive": ["AdaptiveTest"],
    "homogeneity._base": ["HomogeneityResult"],
    "homogeneity._held_out": ["ScoreBasedResult"],
    "homogeneity._kfda": ["KFDATest"],
    "homogeneity._lda_student": ["LDAStudentTest"],
    "homogeneity._mmd": ["MMDTest"],
    "homogeneity._results": ["HomogeneityResult", "Part"],
    "homogeneity._score_based": ["ScoreBasedMWWTest"],
    "metrics._scorer": ["RankAUCScorer"],
    "monitor._history": ["History"],
    "monitor._model": ["Model"],
    "monitor._monitor": ["DriftMonitor"],
    "monitor._periods": ["PeriodWatch"],
    "monitor._reader": ["Reader"],
    "monitor._rows": ["Rows"],
    "monitor._sequential": ["RowWatch"],
    "monitor._sketch": ["Sketch"],
    "monitor._status": ["DriftStatus"],
    "ranking._adaptive": ["AdaptiveRanker"],
    "ranking._blend": ["Blend"],
    "ranking._boosting": ["BoostedTrees"],
    "ranking._calibration": ["Link"],
    "ranking._classifier_leaf_rank": ["ClassifierSplits"],
    "ranking._forest": ["RankingForest"],
    "ranking._leaf_rank": ["BinnedSplits", "Layer"],
    "ranking._linear": ["LinearAUCRanker"],
    "ranking._terms": ["Term"],
    "ranking._tree": ["RankingTree"],
    "ranking._tree_rank": ["TreeRank"],
    "report._columns": ["ColumnFinding"],
    "report._comparison": ["Balance", "Comparison", "Pair"],
    "report._joint": ["JointFinding"],
    "report._panels": ["Panel"],
    "report._report": ["HomogeneityReport"],
    "report._samples_report": ["SamplesReport"],
    "report._summary": ["Summary"],
    "report._warnings": ["ReportWarning"],
    "simulation._results": ["PowerCurveResult", "SimulationResult"],
    "stats._interval": ["AUCSpread"],
    "stats._mww": ["MWWResult"],
    "stats._ranking": ["Ranking"],
    "weighting._weights": ["ImportanceWeights"],
}
_OLD_PACKAGES = ("_tables", "_views")  # that are gone, and that Python imports on the way
# Every other class has its old name as its id.
OTHER_IDS = {"Comparison": "SamplesSummary", "Levels": "Categories", "Rule": "RuleShares"}


def restore_old_paths() -> None:
    """Put a stand-in for each old module that is gone. One that remains still has its classes."""
    for module, names in (OLD_PATHS | dict.fromkeys(_OLD_PACKAGES, ())).items():
        if not files("skhomog").joinpath(f"{module.replace('.', '/')}.py").is_file():
            stand_in = ModuleType(f"skhomog.{module}", "Old names, for earlier releases' pickles.")
            vars(stand_in)["__getattr__"] = partial(_find_old_class, names)
            sys.modules[stand_in.__name__] = stand_in


def _find_old_class(names: Sequence[str], name: str) -> type:
    if name not in names:
        raise AttributeError(name)
    return find_class(OTHER_IDS.get(name, name))
