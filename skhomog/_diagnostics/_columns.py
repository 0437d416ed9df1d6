"""Notice columns that label rows rather than describe them, and rows that repeat."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import bdtr, bdtrc

from skhomog._data import Column, Kind, are_ids, hash_rows, is_id_name, tally
from skhomog._design import Design
from skhomog._diagnostics._warning import ReportWarning
from skhomog._utils import count_of, list_names

# The significance level of the tests of repeats. It is strict, since every column is tested.
_LEVEL = 1e-3
# Of the rows that repeat. If more recur in the other sample, they repeat by nature, as a timetable.
_MAX_SHARED_COPIES = 0.02

_SUBJECT_NAME = re.compile(r"(?i)subject|patient|participant|person|customer|user|cluster")
# The share of rows whose value recurs in neither sample. It is under 1, since a column of ids may
# hold a few duplicates or a placeholder.
_MIN_ID_SHARE = 0.8
# In each sample. Fewer unshared labels are more likely the days or the regions compared.
_MIN_SUBJECTS = 15
_MIN_SHARED_IDS = 5  # Fewer may coincide by chance, and would be too few pairs to gain from.
_MIN_ROWS_FOR_IDS = 40  # In fewer rows, the values of an ordinary column may all be distinct.
_MIN_REPEATED = 8  # values. Fewer say too little about whether repeats keep to one sample.
_SEPARATING_AUC = 0.99  # Just under 1, so that a few ties or odd rows do not hide a separation.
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


class Occurrences(NamedTuple):
    """How often each distinct value, or row, occurs in each sample."""

    in_a: np.ndarray
    in_b: np.ndarray

    @property
    def n_shared(self) -> int:
        """The number of values found in both samples."""
        return int(np.count_nonzero((self.in_a > 0) & (self.in_b > 0)))

    def is_overlap(self) -> bool:
        """Tell whether more values are in both samples than a random split would give."""
        return self.n_shared > 0 and bdtrc(self.n_shared - 1, *self.sharing_law()) < _LEVEL

    def is_nested(self) -> bool:
        """Tell whether repeated values keep to one sample, as a subject's do."""
        n_repeated, chance = self.sharing_law()
        is_rare = self.n_shared < n_repeated * chance / 2
        return (
            n_repeated >= _MIN_REPEATED
            and is_rare
            and bdtr(self.n_shared, n_repeated, chance) < _LEVEL
        )

    def is_regular(self) -> bool:
        """Tell whether, in each sample, values repeat more evenly than random draws would."""
        counts = [side[side > 0] for side in self]
        return all(len(x) >= 4 and x.var() <= (x.mean() - 1) / 4 for x in counts)

    def sharing_law(self) -> tuple[int, float]:
        """Return n and p of a binomial law with the null mean of ``n_shared``, and wider tails."""
        sizes = self.in_a + self.in_b
        share = self.in_b.sum() / sizes.sum()
        sizes = sizes[sizes > 1]
        chances = 1 - share**sizes - (1 - share) ** sizes
        return len(sizes), float(chances.mean()) if len(sizes) else 0.0


def diagnose_columns(
    columns: list[Column], shifted: dict[Any, float], design: Design, misread: Collection[Any] = ()
) -> Iterator[ReportWarning]:
    """Warn of columns that label rows rather than describe them, and of repeated rows.

    ``shifted`` has the AUC of each column whose values differ. One in ``misread`` has its cause
    named already, and would only draw the wrong advice.
    """
    is_b, has_groups = design.is_b, design.clusters is not None and not design.dependent_columns
    suspects: dict[str, list[Any]] = {code: [] for code in _COLUMN_MESSAGES}
    ordinary = []
    for column in columns:
        if column.name in misread:
            continue
        code = _warning_code(column, shifted.get(column.name), is_b, has_groups)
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

    repeats = _count_occurrences(hash_rows([column.identity for column in ordinary]), is_b)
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
        and (repeats.is_regular() or _are_copies(repeats, ordinary, is_b))
    ):
        n_copies = sum(int(np.maximum(side - 1, 0).sum()) for side in repeats)
        yield ReportWarning(
            "repeated_rows",
            (),
            f"{n_copies:,} rows repeat another of their own sample, more than chance explains. If "
            "they share subjects, the p-values are too small: pass the subject ids as groups.",
        )


def holds_ids(column: Column, is_b: np.ndarray) -> bool:
    """Tell whether a column's values name people or records, by its name or by how they repeat."""
    is_whole = np.array_equal(np.rint(column.values), column.values, equal_nan=True)
    if not (column.kind is Kind.CATEGORY or (column.kind is Kind.NUMBER and is_whole)):
        return False
    repeats = _count_occurrences(column.values, is_b)
    n_values, n_rows = len(repeats.in_a), np.sum(repeats)
    if n_values < _MIN_SUBJECTS:
        return False
    if are_ids(column.name, n_values, column.categories):
        return True
    is_single = np.maximum(*repeats) == 1
    if column.kind is Kind.NUMBER:
        return bool(is_single.all() and _is_id(column, is_b, False))
    return bool(np.sum(repeats, axis=0) @ is_single >= _MIN_ID_SHARE * n_rows)


def _count_occurrences(values: np.ndarray, is_b: np.ndarray) -> Occurrences:
    """Count each value that is not missing."""
    ranking = tally(values, is_b)[1]
    return Occurrences(ranking.negatives, ranking.positives)


def _are_copies(repeats: Occurrences, columns: list[Column], is_b: np.ndarray) -> bool:
    """Tell whether rows repeat far more than their sample's own coarse values would make them."""
    if repeats.n_shared > _MAX_SHARED_COPIES * repeats.sharing_law()[0]:
        return False
    sizes = np.array([repeats.in_a.sum(), repeats.in_b.sum()])
    expected = sizes * (sizes - 1) / 2
    observed = np.array([side @ (side - 1) / 2 for side in repeats])
    for column in columns:
        counts = _count_occurrences(np.nan_to_num(column.identity, nan=np.inf), is_b)
        expected *= [side @ side for side in counts] / sizes**2
        # The margin is wide because the expectation takes the columns to be independent.
        if (observed > 10 * expected + 4).any():
            return True
    return False


def _warning_code(
    column: Column, auc: float | None, is_b: np.ndarray, has_groups: bool
) -> str | None:
    if column.kind is Kind.EMPTY:
        return "empty_column"
    if column.is_date:
        return None if auc is None else "date_column"
    separates = auc is not None and auc >= _SEPARATING_AUC
    if column.kind is Kind.CATEGORY or column.is_whole:
        repeats = _count_occurrences(column.values, is_b)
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


def _is_shared_id(column: Column, is_b: np.ndarray) -> bool:
    """Tell whether a column names subjects that each have their rows in both samples."""
    is_named_so = is_id_name(column.name) or _SUBJECT_NAME.search(str(column.name))
    if not (column.kind is Kind.CATEGORY or (is_named_so and column.is_whole)):
        return False
    repeats = _count_occurrences(column.values, is_b)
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
    return column.kind is Kind.CATEGORY or all(x.max() < x.min() + 2 * len(x) for x in sides)
