"""Notice where a design was inferred, or has too few units for its p-value."""

from collections.abc import Iterator

import numpy as np

from skhomog._design import Design, Units
from skhomog._diagnostics._warning import ReportWarning
from skhomog._stats import effective_size, mww_test
from skhomog._utils import count_of, list_names

# Three rules of thumb: below either effective sample size, or where one row exceeds this share of
# the weight, a weighted sum may be too far from normal for its p-value to hold.
MIN_EFFECTIVE_ROWS = 100
_MIN_EFFECTIVE_SUBJECTS = 20
_MAX_ROW_SHARE = 0.05
_SAFE_BLOCKS = 10  # a side. Fewer say little of the memory that their length was chosen by.
_MIN_OVERLAP = 0.25  # Two normal samples reach it at about 2.8 standard deviations apart.
_UNEQUAL_SIZES_LEVEL = 0.005  # Unequal sizes do no harm, so only plain ones are worth a word.

# By the design's obstacle: the code, and the cause.
_LAZY_OBSTACLES = {
    "order": (
        "dependent_rows",
        "have rows that resemble their neighbours (if independent, pass time=False)",
    ),
    "spelling": ("drawn_rows", "spell some categories in their own ways"),
}


def diagnose_design(design: Design) -> list[ReportWarning]:
    """Return what any test under this design should warn of."""
    return [*_inferred(design), *_few_blocks(design), *_poor_overlap(design), *_weights(design)]


def diagnose_group_sizes(design: Design) -> Iterator[ReportWarning]:
    """Warn if one sample's subjects have more rows than the other's."""
    if (subjects := design.subjects) is None or not design.is_permutable:
        return
    a, b = (np.unique(subjects[x], return_counts=True)[1] for x in (~design.is_b, design.is_b))
    is_apart = min(a.min(), b.min()) < max(a.min(), b.min()) and not (np.ptp(a) or np.ptp(b))
    pvalue = mww_test(positive=b, negative=a, alternative="two-sided").pvalue
    if is_apart or pvalue < _UNEQUAL_SIZES_LEVEL:
        yield ReportWarning(
            "unequal_group_sizes",
            (),
            f"Group sizes differ: a subject has {a.mean():.3g} rows on average in "
            f"{design.names[0]} and {b.mean():.3g} in {design.names[1]}. The test stays valid, and "
            "does not count that as a difference.",
        )


def diagnose_floor(smallest_pvalue: float, alpha: float, remedy: str) -> list[ReportWarning]:
    """Warn if even the strongest evidence would not reject."""
    if smallest_pvalue <= alpha * (1 + 1e-9):
        return []
    message = (
        f"No outcome could reject at alpha={alpha:g}: the smallest possible p-value is "
        f"{smallest_pvalue:.3g}. {remedy}"
    )
    return [ReportWarning("too_few_rows", (), message)]


def diagnose_permutations(units: Units, floor: float, alpha: float) -> list[ReportWarning]:
    """Warn if the number of units, or the ``floor`` that the permutations set, bars rejection."""
    remedy = "Raise n_permutations." if floor > units.smallest_pvalue else "Collect more rows."
    return diagnose_floor(max(floor, units.smallest_pvalue), alpha, remedy)


def diagnose_pair_floor(smallest_pvalue: float, alpha: float) -> list[ReportWarning]:
    """Warn if no pair among several samples could be named, however far apart they were."""
    if smallest_pvalue <= alpha:
        return []
    message = (
        f"No pair of samples could be named at alpha={alpha:g}: the smallest possible adjusted "
        f"p-value is {smallest_pvalue:.3g}. Collect more rows, or compare fewer samples."
    )
    return [ReportWarning("too_few_rows", (), message)]


def _inferred(design: Design) -> Iterator[ReportWarning]:
    if design.lazy_obstacle:
        code, cause = _LAZY_OBSTACLES[design.lazy_obstacle]
        message = f"The lazy tables {cause}, so only {len(design):,} rows were tested."
        yield ReportWarning(code, (), message)
    for name in design.id_columns:
        yield ReportWarning(
            "repeated_rows",
            (name,),
            f"Values of {list_names([name])} repeat within a sample and never across, as subject "
            f"ids do, so the rows of each were kept together. Pass groups={name!r} to say so, or "
            "time=False if the rows are independent.",
        )
    if design.dependent_columns:
        message = (
            f"Rows resemble their neighbours in column {list_names(design.dependent_columns)}, and "
            "sorting does not explain it. So they were compared in blocks, as a series is, and the "
            "p-value is approximate. Pass time or groups if they have any, or time=False if they "
            "are independent."
        )
        if _has_few_blocks(design):
            message += " The blocks are few, so a trend or a slow cycle can count as a difference."
        yield ReportWarning("dependent_rows", (), message)


def _has_few_blocks(design: Design) -> bool:
    return design.fewest_blocks is not None and design.fewest_blocks < _SAFE_BLOCKS


def _few_blocks(design: Design) -> Iterator[ReportWarning]:
    if design.dependent_columns or not _has_few_blocks(design):
        return
    cause = "leave its memory uncertain"
    if design.has_short_blocks:
        cause = "may be too short for its memory"
    yield ReportWarning(
        "few_blocks",
        (),
        f"One sample spans only {count_of(design.fewest_blocks or 0, 'block')} of time, which "
        f"{cause}. The p-value can be too small, and a trend or a slow cycle counts as a "
        "difference. Compare longer periods; if the series has seasons or a trend, that helps only "
        "once you subtract them.",
    )


def _poor_overlap(design: Design) -> Iterator[ReportWarning]:
    if design.overlap < _MIN_OVERLAP:
        yield ReportWarning(
            "poor_overlap",
            (),
            f"The samples hardly overlap in the given columns: {design.overlap:.0%} of the "
            "information is left. The result speaks only of the rows where they do, and an "
            "approximate p-value is less sure. Give fewer columns, or keep the range that both "
            "samples cover.",
        )


def _weights(design: Design) -> Iterator[ReportWarning]:
    if design.effective_size is None or design.weights is None:
        return
    sides = [design.weights[design.labels == sample] for sample in range(design.n_samples)]
    n_rows, n_units = min(map(effective_size, sides)), min(design.effective_size)
    share = max(side.max() / side.sum() for side in sides)
    if n_rows < MIN_EFFECTIVE_ROWS:
        cause = f"One sample has an effective sample size of only {n_rows:.0f} rows"
    elif n_units < _MIN_EFFECTIVE_SUBJECTS:
        cause = f"One sample has an effective sample size of only {n_units:.0f} {design.unit_name}s"
    elif share > _MAX_ROW_SHARE:
        cause = f"One row has {share:.0%} of its sample's weight"
    else:
        return
    remedy = "so the p-value can be too small. Collect more, or trim the largest weights."
    yield ReportWarning("small_effective_size", (), f"{cause}, {remedy}")
