"""Notice what could make a result mean something other than it seems to."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from skhomog._cautions import ReportWarning
from skhomog._design import Design, Weighted
from skhomog._explain._aspects import Aspect
from skhomog._explain._columns import ColumnFinding
from skhomog._explain._repeats import are_copies, count_occurrences
from skhomog._explain._table import Column
from skhomog._tables import Kind, are_ids, hash_rows, is_id_name
from skhomog._wording import count_of, list_names
from skhomog.homogeneity import ScoreBasedResult
from skhomog.stats import mww_test

_SUBJECT_NAME = re.compile(r"(?i)subject|patient|participant|person|customer|user|cluster")
_MIN_ID_SHARE = 0.8  # of the rows, whose value recurs in neither sample
# In each sample. Fewer unshared labels are more likely the days or the regions compared.
_MIN_SUBJECTS = 15
_MIN_SHARED_IDS = 5
_MIN_ROWS_FOR_IDS = 40
_SEPARATING_AUC = 0.99


def column_warnings(
    columns: list[Column],
    findings: list[ColumnFinding],
    design: Design,
    misread: set[Any],
) -> Iterator[ReportWarning]:
    """Warn of columns that label rows rather than describe them, and of repeated rows.

    A column in ``misread`` has its cause named already, and would only draw the wrong advice.
    """
    is_b, has_groups = design.is_b, design.clusters is not None and not design.terms.is_inferred
    suspects: dict[str, list[Any]] = {code: [] for code in _COLUMN_MESSAGES}
    ordinary = []
    for column, finding in zip(columns, findings, strict=True):
        if column.name in misread:
            continue
        code = _suspicion(column, finding, is_b, has_groups)
        if code:
            suspects[code].append(column.name)
        if not has_groups and _is_shared_id(column, is_b):
            suspects["shared_subjects"].append(column.name)
        if code in (None, "repeated_rows") or (column.has_unread_text and not column.is_id_text):
            ordinary.append(column)
    for code, names in suspects.items():
        if names:
            message = _COLUMN_MESSAGES[code].format(names=list_names(names), first=names[0])
            yield ReportWarning(code, tuple(names), message)
    if not ordinary:
        return

    repeats = count_occurrences(hash_rows([column.identity for column in ordinary]), is_b)
    # A subject that is in both samples may well be unchanged.
    if repeats.is_overlap() and not (has_groups and design.paired_share):
        yield ReportWarning(
            "overlapping_samples",
            (),
            f"The samples overlap: {count_of(repeats.n_shared, 'distinct row')} are in both, more "
            "than chance explains. Such copies hide differences. Keep each record in one sample, "
            "or pass its id as groups.",
        )
    elif (
        not has_groups
        and not suspects["repeated_rows"]
        and repeats.is_nested()
        and (repeats.is_regular() or are_copies(repeats, ordinary, is_b))
    ):
        n_copies = sum(int(np.maximum(side - 1, 0).sum()) for side in repeats)
        yield ReportWarning(
            "repeated_rows",
            (),
            f"{n_copies:,} rows repeat another of their own sample, more than chance explains. If "
            "they share subjects, the p-values are too small: pass the subject ids as groups.",
        )


_COLUMN_MESSAGES = {
    "repeated_rows": (
        "Values of {names} repeat within a sample and never across, as subject ids do. If rows "
        "share subjects, the p-values are too small: pass groups={first!r}. If it only records how "
        "the samples were chosen, list it in exclude."
    ),
    "shared_subjects": (
        "The same ids are on both sides in {names}. If they are the same subjects, this test can "
        "miss a difference: pass groups={first!r} to compare each with itself."
    ),
    "id_column": (
        "Many values of {names} never repeat, as with an id. Numeric ids can tell apart samples "
        "that are otherwise alike, and text seen only once is ignored. List ids in exclude, or "
        "extract the part that has a meaning."
    ),
    "date_column": (
        "The dates in {names} separate the samples, wholly or in part. If the samples were chosen "
        "by date, list them in exclude to see what else differs."
    ),
    "separating_column": (
        "The samples can be separated by one column alone: {names}. List in exclude any that only "
        "records how they were chosen, to see what else differs."
    ),
    "empty_column": "Neither sample has any value in {names}. That does not affect the result.",
}


def _suspicion(
    column: Column, finding: ColumnFinding, is_b: np.ndarray, has_groups: bool
) -> str | None:
    if column.kind is Kind.EMPTY:
        return "empty_column"
    if column.is_date:
        is_of_part = finding.aspect in (Aspect.HOUR, Aspect.WEEKDAY)
        return "date_column" if finding.differs and not is_of_part else None
    separates = finding.differs and finding.auc >= _SEPARATING_AUC
    if column.kind is Kind.LEVEL or column.is_whole:
        repeats = count_occurrences(column.values, is_b)
        is_named_so = is_id_name(column.name)
        if max(repeats.in_a.max(), repeats.in_b.max()) == 1 or column.is_id_text:
            if _is_id(column, is_b, is_named_so):
                return "id_column"
        elif not has_groups and not repeats.n_shared and repeats.is_nested():
            is_named_so |= bool(_SUBJECT_NAME.search(str(column.name)))
            # A count that is plainly higher in one sample has no shared values either.
            is_count = column.is_whole and separates and not repeats.is_regular()
            is_many = min(map(np.count_nonzero, repeats)) >= _MIN_SUBJECTS
            if is_named_so or (is_many and not is_count):
                return "repeated_rows"
    return "separating_column" if separates else "id_column" if column.has_unread_text else None


def holds_ids(column: Column, is_b: np.ndarray) -> bool:
    """Tell whether a column's values name people or records, by its name or by how they repeat."""
    is_whole = np.array_equal(np.rint(column.values), column.values, equal_nan=True)
    if not (column.kind is Kind.LEVEL or (column.kind is Kind.NUMBER and is_whole)):
        return False
    repeats = count_occurrences(column.values, is_b)
    n_values, n_rows = len(repeats.in_a), np.sum(repeats)
    if n_values < _MIN_SUBJECTS:
        return False
    if are_ids(column.name, n_values, column.levels):
        return True
    is_single = np.maximum(*repeats) == 1
    if column.kind is Kind.NUMBER:
        return bool(is_single.all() and _is_id(column, is_b, False))
    return bool(np.sum(repeats, axis=0) @ is_single >= _MIN_ID_SHARE * n_rows)


def _is_shared_id(column: Column, is_b: np.ndarray) -> bool:
    """Tell whether a column names subjects that each have their rows in both samples."""
    is_named_so = is_id_name(column.name) or _SUBJECT_NAME.search(str(column.name))
    if not (column.kind is Kind.LEVEL or (is_named_so and column.is_whole)):
        return False
    repeats = count_occurrences(column.values, is_b)
    if repeats.n_shared < max(_MIN_SHARED_IDS, min(map(np.count_nonzero, repeats)) / 3):
        return False
    if not is_named_so:
        return repeats.n_shared >= _MIN_SUBJECTS and repeats.is_overlap()
    return max(map(np.max, repeats)) == 1 or repeats.is_regular() or repeats.is_overlap()


def _is_id(column: Column, is_b: np.ndarray, is_named_so: bool) -> bool:
    """Tell an id from a measurement, given that hardly any value repeats within a sample."""
    if is_named_so or np.count_nonzero(~np.isnan(column.values)) < _MIN_ROWS_FOR_IDS:
        return is_named_so
    sides = column.values[~is_b], column.values[is_b]
    return column.kind is Kind.LEVEL or all(x.max() < x.min() + 2 * len(x) for x in sides)


def auc_warnings(held_out: ScoreBasedResult, design: Design) -> Iterator[ReportWarning]:
    """Warn if the model ranks held-out rows the wrong way round, beyond doubt."""
    if held_out.auc_interval(0.999)[1] < 0.5:
        remedy = "pass the pairs' ids as groups"
        if design.terms.unit == "subject":
            remedy = "check that groups gives partners the same id"
        yield ReportWarning(
            "auc_below_half",
            (),
            f"The AUC of {held_out.auc:.2f} is well below 0.5, which happens when rows of a have "
            "copies or close partners in b. The test assumes independent samples, and can miss a "
            f"difference between paired ones: {remedy}.",
        )


def group_warnings(design: Design) -> Iterator[ReportWarning]:
    """Warn if one sample's subjects have more rows than the other's."""
    subjects, is_b = design.clusters, design.is_b
    if subjects is None or design.terms.unit != "subject" or isinstance(design, Weighted):
        return
    a, b = (np.unique(subjects[side], return_counts=True)[1] for side in (~is_b, is_b))
    is_apart = min(a.min(), b.min()) < max(a.min(), b.min()) and not (np.ptp(a) or np.ptp(b))
    if is_apart or mww_test(positive=b, negative=a, alternative="two-sided").pvalue < 0.005:
        yield ReportWarning(
            "unequal_group_sizes",
            (),
            f"Group sizes differ: a subject has {a.mean():.3g} rows on average in a and "
            f"{b.mean():.3g} in b. The test stays valid, and does not count that as a difference.",
        )
