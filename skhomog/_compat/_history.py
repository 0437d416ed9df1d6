"""How the attributes of stored classes have changed. Entries are only ever added.

Each table is by the state version that made the change, and then by the class's id. An older object
goes through the three in turn, a version at a time.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

State: TypeAlias = dict[str, Any]

# Release 0.1.0 wrote no version, which is read as 1.
STATE_VERSION = 3

# Each attribute's old name, and its new one.
RENAMED: dict[int, dict[str, dict[str, str]]] = {
    2: {"FeatureMap": {"poolings": "bets"}},
    3: {
        "BoostedTrees": {"last_level_": "last_category_"},
        "Categories": {"n_levels": "n_categories"},
        "CoordinateMap": {"_levels": "_categories"},
        "Dense": {"emphasis": "weights"},
        "FeatureMap": {"bets": "statistics", "traits": "properties"},
        "Grouped": {"trust": "shrinkage"},
        "RoundOff": {"twins": "near_duplicates"},
        "Sparse": {"emphasis": "weights"},
        "TableEncoder": {"levels": "categories", "stray_words": "special_values"},
        "Term": {"view": "feature_map"},
        "Verdict": {"culprits": "exceeding"},
    },
}

# New attributes, with the values that make an older object behave as it did. A new constructor
# argument needs an entry only if its default does not.
ADDED: dict[int, dict[str, State]] = {
    2: {
        "BoostedTrees": {"last_level_": 253},
        "CalibratedRanker": {"_link": None},
        "ColumnFinding": {
            "read_as": "not recorded",
            "aspect": None,
            "a": "",
            "b": "",
            "std_diff": float("nan"),
            "gap": float("nan"),
        },
        "Common": {"name": "not recorded"},
        "CoordinateMap": {"_reach": 6.0},
        "Dense": {"name": "not recorded"},
        "Extremes": {"onset": 4},
        "HomogeneityResult": {
            "warnings": (),
            "is_exact": None,
            "assumes": "not recorded",
            "pvalue_floor": 0.0,
            "parts": (),
            "effective_size": None,
        },
        "MWWResult": {"_designed_spread": None},
        "Radius": {"min_width": 0.01},
        "RankWaves": {"rank_curve": (0.8, 0.036)},
        "Residuals": {"cap": 9, "log_offset": 0.05},
        "ScoreBasedMWWTest": {"_predicts_codes": False, "_scores_oddness": False},
        "Sparse": {"name": "not recorded"},
        "Summary": {
            "telling_rows": None,
            "is_exact": None,
            "assumes": "not recorded",
            "effective_size": None,
            "parts": (),
            "given": (),
            "is_paired": False,
            "gaps": None,
            "sign_off": None,
            "drivers": [],
            "subgroups": [],
            "n_units": None,
            "n_drawn": None,
        },
        "TableEncoder": {"round_off": {}, "rare_code": None, "stray_words": {}, "vocabularies": {}},
        "Tails": {"cap": 1.5},
    },
    3: {
        "Balance": {
            "signed_diff": float("nan"),
            "unweighted_diff": float("nan"),
            "is_signed": False,
        },
        "DriftStatus": {
            "warnings": (),
            "batch_change": "",
            "drifted": [],
            "loss": None,
            "loss_change": None,
            "expected_loss": None,
        },
        "Gap": {"chi_square": None},
        "ImportanceWeights": {"_names": ("a", "b")},
        "ModelComparison": {"_scorings": None},
        "Summary": {
            "names": ("a", "b"),
            "near_copies": None,
            "has_sought_subgroups": None,
            "takes_tolerance": True,
        },
        "Reader": {"notations": {}, "centres": {}, "private": frozenset(), "ambiguities": {}},
        "TableEncoder": {"notations": {}, "calendar": []},
    },
}


def _note_exactness(state: State) -> None:
    if "pvalue_" in state:  # An unfitted test must not look fitted.
        state["is_exact_"] = None


def _word_rows_per_subject(state: State) -> None:
    n = state.pop("rows_per_subject")
    state["unit"] = "subject" if state["n_subjects"] else "row"
    state["detail"] = f"on {n:,} row{'s' * (n != 1)} of each subject" if state["n_subjects"] else ""


def _word_unmatched_share(state: State) -> None:
    share = state.pop("unmatched")
    state["obstacle"] = (
        f"The shared strata are within it, but {share:.0%} of one sample's rows lie in strata that "
        "the other lacks. Give coarser columns, or check those rows apart."
    ) * bool(share)


def _rename_form(state: State) -> None:
    state["form"] = state["form"].replace("levels", "categories")


def _date_columns(state: State) -> None:
    state["period"], state["reason"] = state["batch"], "drift" if state["alarm"] else None
    state["column_since"] = dict.fromkeys(state["columns"], state["since"])


# Functions that edit an older state in place, where a fixed value will not do.
REWRITTEN: dict[int, dict[str, Callable[[State], None]]] = {
    2: {
        "BaseHomogeneityTest": _note_exactness,
        "Summary": _word_rows_per_subject,
    },
    3: {"DriftStatus": _date_columns, "Panel": _rename_form, "Verdict": _word_unmatched_share},
}
