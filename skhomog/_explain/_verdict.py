"""Compare the gaps' confidence limits with a tolerance: within it, beyond it, or undecided."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np

from skhomog._compat import Stored
from skhomog._design import Design
from skhomog._explain._gaps import Gap, Gaps
from skhomog._utils import check_fraction, list_names

# The limits' distance from the truth is random too. This factor of unbinned rows settled most
# trials.
_SPARE_ROWS = 1.5
_MIN_PAIRED_SHARE = 0.5  # of the smaller sample. With fewer, the samples are of different people.
Tolerance: TypeAlias = float | dict[Any, float]  # a share of rows, or one for each column


@dataclass(frozen=True)
class Verdict(Stored, stored_as="Verdict"):
    """Whether the gaps are within their tolerances."""

    word: Literal["within", "beyond", "undecided"]
    tolerance: Tolerance
    exceeding: list[Gap]  # that are beyond, or else not surely within; the worst first
    growth: float | None  # the factor by which the samples should grow, if that would settle it
    obstacle: str = ""  # what no gap counts, if that leaves it open whatever the sizes

    def needed(self, n_units: tuple[int, ...]) -> tuple[int, ...]:
        """Return sizes that would settle it. A sample that is large enough need not grow."""
        assert self.growth is not None
        variance, larger = sum(1 / n for n in n_units) / self.growth, max(n_units)
        least = 1 / (variance - 1 / larger) if larger * variance > 2 else 2 / variance
        return tuple(max(n, math.ceil(least)) for n in n_units)

    def allowed(self, gap: Gap) -> float:
        """Return the tolerance of one part."""
        return _allowed(self.tolerance, gap)


def check_tolerance(tolerance: Any, is_counted: bool = False) -> Tolerance | None:
    """Return None, a share, or a dict of shares by column. Only a counted gap can be shown 0."""

    def checked(name: str, share: Any) -> float:
        if not (is_counted and isinstance(share, Real) and share == 0):
            check_fraction(name + " if not 0," * is_counted, share)
        return float(share)

    if tolerance is None:
        return None
    if not (isinstance(tolerance, Mapping) or hasattr(tolerance, "items")):
        return checked("tolerance, a share of rows such as 0.05 or a dict of them,", tolerance)
    return {
        name: checked(f"The tolerance of {name!r}, a share of rows such as 0.05,", share)
        for name, share in tolerance.items()
    }


def match_tolerance(tolerance: Any, names: list[Any], left_out: list[Any]) -> Any:
    """Refuse a dict that does not cover these columns, and drop those that were left out."""
    if not isinstance(tolerance, dict):
        return tolerance
    if unknown := [name for name in tolerance if name not in (*names, *left_out)]:
        raise ValueError(f"tolerance names {list_names(unknown)}, which the samples lack.")
    if missing := [name for name in names if name not in tolerance]:
        raise ValueError(
            f"tolerance has no share for {list_names(missing)}. Give each column one, as in "
            "dict.fromkeys(table.columns, 0.05) | tolerance, or list those in exclude."
        )
    if not names:
        raise ValueError("These rows have no columns to give a tolerance each. Pass one share.")
    return {name: tolerance[name] for name in names}


def judge_gaps(gaps: Gaps, tolerance: Tolerance, design: Design, ambiguous: list[Any]) -> Verdict:
    """Decide. Each of "within" and "beyond" is wrong with a chance of at most ``alpha / 2``.

    ``ambiguous`` columns have a second reading, by which they may not be within.
    """
    allowed = np.array([_allowed(tolerance, part) for part in gaps.parts])
    low, high = gaps.limits()

    def worst(excess: np.ndarray, exceeds: np.ndarray) -> list[Gap]:
        return [gaps.parts[j] for j in np.argsort(-excess, kind="stable") if exceeds[j]]

    if (low > allowed).any():
        return Verdict("beyond", tolerance, worst(low - allowed, low > allowed), None)
    if ambiguous:
        obstacle = (
            f"The text of {list_names(ambiguous)} can be read in two ways, as the warnings say. "
            "Write it one way in both samples, or list it in exclude."
        )
        return Verdict(
            "undecided", tolerance, [x for x in gaps.parts if x.column in ambiguous], None, obstacle
        )
    if obstacle := _find_lost_rows(gaps, design, allowed.min()):
        return Verdict("undecided", tolerance, [], None, obstacle)
    if (high < allowed).all():
        if (unmatched := _unmatched_share(design)) >= allowed.max():
            obstacle = (
                f"The shared strata are within it, but {unmatched:.0%} of one sample's rows lie in "
                "strata that the other lacks. Give coarser columns, or check those rows apart."
            )
            return Verdict("undecided", tolerance, [], None, obstacle)
        return Verdict("within", tolerance, [], None)
    growth = _growth(gaps, low, high, allowed)
    return Verdict("undecided", tolerance, worst(high - allowed, high >= allowed), growth)


def _find_lost_rows(gaps: Gaps, design: Design, allowed: float) -> str:
    """Say if samples of the same subjects differ in who or how much is there, which no gap sees."""
    if (subjects := design.subjects) is None:
        return ""
    cells, n_cells = 2 * subjects + design.labels, 2 * subjects.max() + 2
    n_rows = np.bincount(cells, minlength=n_cells).reshape(-1, 2)
    is_paired, n_subjects = n_rows.all(axis=1), np.count_nonzero(n_rows, axis=0)
    # Unchanged subjects show a copy, however few of them are left.
    unchanged = 1 - max((part.changed[0] for part in gaps.parts if part.changed), default=1)
    is_copy = unchanged * n_subjects.max() > _MIN_PAIRED_SHARE * max(is_paired.sum(), 1)
    if is_paired.sum() < _MIN_PAIRED_SHARE * n_subjects.min() and not is_copy:
        return ""
    side, names = int(n_subjects.argmax()), design.names
    if (lost := 1 - is_paired.sum() / n_subjects[side]) >= allowed:
        return (
            f"{lost:.0%} of {names[side]}'s subjects are missing from {names[1 - side]}. If that "
            "is meant, compare only those that both samples have."
        )
    in_a, in_b = n_rows[is_paired].sum(axis=0)
    if abs(in_a - in_b) >= allowed * max(in_a, in_b):
        return (
            f"The same subjects have {in_a:,} rows in {names[0]} and {in_b:,} in {names[1]}, so "
            "rows may have been duplicated or lost. If that is meant, keep equally many rows of "
            "each subject."
        )
    return ""


def _unmatched_share(design: Design) -> float:
    """Return the largest share of a sample that lies in given strata which the other lacks."""
    if design.covariates is None or design.weights is None:
        return 0.0
    counts = np.bincount(design.labels, design.weights == 0)
    return float((counts / np.bincount(design.labels)).max())


def _allowed(tolerance: Tolerance, gap: Gap) -> float:
    """Look up a tolerance. The score may use any column, so it has the largest."""
    if isinstance(tolerance, dict):
        return tolerance.get(gap.column, max(tolerance.values()))
    return tolerance


def _growth(gaps: Gaps, low: np.ndarray, high: np.ndarray, allowed: np.ndarray) -> float:
    """Guess the true gaps, and let the limits close in on them with the root of the rows."""
    sizes = np.array([part.size for part in gaps.parts])
    # A search inflates a gap. One that may be 0 is taken to be, and another to be a little less.
    guess = np.where(low > 0, (low + 2 * sizes) / 3, 0)
    margin = np.maximum(np.abs(guess - allowed), 1e-6)
    if (is_over := guess > allowed).any():
        return _SPARE_ROWS * max(float(((guess - low) / margin)[is_over].min()), 1) ** 2
    # The limit of a share of subjects that is still zero falls with the rows, not with their root.
    is_copy = np.array([x.changed is not None and not x.changed[0] for x in gaps.parts])
    return _SPARE_ROWS * max(float((((high - guess) / margin) ** (2 - is_copy)).max()), 1)
