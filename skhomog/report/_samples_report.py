"""The object that ``compare_samples`` returns."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from skhomog._compat import Stored
from skhomog._data import as_table
from skhomog._diagnostics import ReportWarning
from skhomog._render import (
    ChartSection,
    DotPlot,
    Field,
    Headline,
    ListSection,
    Method,
    Paragraph,
    PlottedResult,
    Section,
    TableSection,
    WarningSection,
    plain_name,
)
from skhomog._utils import count_of, list_column_names, list_names, shorten, write_validity
from skhomog.homogeneity import HomogeneityResult, write_verdict
from skhomog.report._sections import write_adjusted_pvalue
from skhomog.report._sentences import write_method

_N_PRINTED_COLUMNS, _N_DRAWN_COLUMNS = 15, 30  # about a screen, and a page
_N_PRINTED_SAMPLES, _MAX_SAMPLES = 4, 10  # whose summaries fit side by side, in print and on a page
_MAX_PAIRS = 10  # that are named. A legend has no more colours.
_MAX_APART = 5  # samples that get a line each, which leaves the table room on a screen
_DIFFS = "signed_diff", "unweighted_diff"
_MAX_SUBTLE = 3  # columns whose star is explained
_USUAL_LIMIT = 0.1  # of a standardised difference, past which trial reports speak of imbalance


@dataclass(frozen=True)
class Pair(Stored, stored_as="Pair"):
    """Two samples, and the adjusted p-value of their own test."""

    a: Any
    b: Any
    pvalue: float
    differs: bool


@dataclass(frozen=True)
class Balance(Stored, stored_as="Balance"):
    """One column: its summary in each sample, and its standardised difference in each pair."""

    column: Any
    summaries: list[str]
    gaps: list[float]
    pvalue: float
    differs: bool
    change: str
    read_as: str
    # The largest difference, as the later sample less the earlier; and that pair's without weights.
    signed_diff: float
    unweighted_diff: float
    is_signed: bool  # A distance between the shares of several categories is not.

    @property
    def std_diff(self) -> float:
        """The largest of the differences."""
        return max((gap for gap in self.gaps if not math.isnan(gap)), default=math.nan)


@dataclass(frozen=True)
class SamplesSummary(Stored, stored_as="SamplesSummary"):
    """Everything that the report states."""

    result: HomogeneityResult
    alpha: float
    names: list[Any]
    n_rows: list[int]
    given: tuple[Any, ...]
    detail: str
    pairs: list[Pair]
    columns: list[Balance]


class SamplesReport(PlottedResult, stored_as="SamplesReport"):
    """Whether several samples differ, which pairs do, and how well each column is balanced.

    :func:`~skhomog.compare_samples` makes it. It prints as text, shows as HTML in a notebook, and
    can be pickled. Its tables are frames of the same library as the input, or dicts of arrays. Its
    dict is described in :ref:`several-samples`, and its figure has each column's standardised
    differences between samples.

    Examples
    --------
    >>> from skhomog import compare_samples
    >>> doses = [[0.0]] * 20 + [[1.0]] * 10
    >>> report = compare_samples(doses, by=[*"a" * 10, *"b" * 10, *"c" * 10], random_state=0)
    >>> report.pairs["differs"].tolist()
    [False, True, True]
    """

    def __init__(self, comparison: SamplesSummary, library: Any) -> None:
        self._comparison = comparison
        self._library = library

    @property
    def pvalue(self) -> float:
        """The p-value of the test that all the samples are alike."""
        return self._comparison.result.pvalue

    @property
    def reject(self) -> bool:
        """Whether ``pvalue`` is at most ``alpha``."""
        return self._comparison.result.reject

    @property
    def is_exact(self) -> bool | None:
        """Whether the p-value is valid at any size, given what it ``assumes``, or approximate."""
        return self._comparison.result.is_exact

    @property
    def assumes(self) -> str:
        """What the p-value assumes."""
        return self._comparison.result.assumes

    @property
    def pairs(self) -> Any:
        """A table of each pair of samples ``a`` and ``b``, its ``pvalue``, and ``differs``.

        The p-values are adjusted for the number of pairs, so compare them with ``alpha``.
        """
        pairs = self._comparison.pairs
        arrays = {name: np.array([getattr(x, name) for x in pairs]) for name in vars(pairs[0])}
        return as_table(arrays, self._library)

    @property
    def columns(self) -> Any:
        """The table of balance: each ``column``, and its summary under each sample's name.

        ``std_diff`` is the size of the largest standardised difference between two samples.
        ``signed_diff`` is that difference as the later sample less the earlier, though that of
        three categories or more has no sign. Under ``weights``, ``unweighted_diff`` is the same
        pair's before weighting. ``pvalue`` is adjusted for the columns and the pairs, ``differs``
        is the verdict, ``change`` describes the clearest pair, and ``read_as`` says how the column
        was read.
        """
        lines = self._comparison.columns
        types = {
            "std_diff": float,
            "pvalue": float,
            "differs": bool,
            "change": object,
            "read_as": object,
            "signed_diff": float,
            "unweighted_diff": float,
        }
        arrays = {"column": np.fromiter((each.column for each in lines), object)}
        for place, name in enumerate(map(str, self._comparison.names)):
            heading = f"sample {name}" if name in types or name in arrays else name
            arrays[heading] = np.fromiter((each.summaries[place] for each in lines), object)
        for name, dtype in types.items():
            arrays[name] = np.fromiter((getattr(each, name) for each in lines), dtype)
        return as_table(arrays, self._library)

    @property
    def warnings(self) -> list[ReportWarning]:
        """Reasons for care, each with a stable ``code``, its ``columns`` and a ``message``."""
        return list(self._comparison.result.warnings)

    def _sections(self) -> list[Section]:
        summary, result = self._comparison, self._comparison.result
        apart = _find_apart(summary)
        verdict = write_verdict(result.reject, result.pvalue, result.pvalue_floor, result.warnings)
        setting = (
            f"{len(summary.names)} samples, {sum(summary.n_rows):,} rows, "
            f"{count_of(len(summary.columns), 'column')}. "
            f"{write_method('AdaptiveTest', summary.alpha, summary.given, summary.detail)} "
            f"{write_validity(result.is_exact, result.assumes)}"
        )
        return [
            Headline(verdict, result.reject),
            Paragraph(_write_next_step(summary, apart)),
            WarningSection(result.warnings),
            _apart_section(summary, apart),
            _pairs_section(summary.pairs),
            _balance_table(summary, apart),
            _subtle_section(summary.columns),
            ChartSection([_balance_chart(summary)]),
            Method(setting),
        ]

    def _entries(self) -> dict[str, Any]:
        summary, result = self._comparison, self._comparison.result
        keys = "std_diff", "summaries", "pvalue", "differs", "change", "read_as", *_DIFFS
        return {
            "alpha": summary.alpha,
            "reject": result.reject,
            "pvalue": result.pvalue,
            "pvalue_is_bound": result.pvalue <= result.pvalue_floor,
            "is_exact": result.is_exact,
            "assumes": result.assumes,
            "given": list(map(plain_name, summary.given)),
            "samples": list(map(plain_name, summary.names)),
            "n_rows": summary.n_rows,
            "effective_size": result.effective_size,
            "pairs": [
                vars(x) | {"a": plain_name(x.a), "b": plain_name(x.b)} for x in summary.pairs
            ],
            "columns": [
                {"column": plain_name(x.column)} | {key: getattr(x, key) for key in keys}
                for x in summary.columns
            ],
        }


def _write_next_step(summary: SamplesSummary, apart: list[Any]) -> str:
    if summary.result.warnings:
        return "Read the warnings first."
    if not summary.result.reject:
        return f"To judge the balance, read the std diffs: under {_USUAL_LIMIT} is the usual aim."
    if apart:
        return f"Look first at sample {list_names(apart[:1])}."
    leaders = [summary.columns[j] for j in _least_balanced(summary.columns)[:1]]
    names = [each.column for each in leaders if each.differs]
    return f"Look first at {list_column_names(names) if names else 'the largest std diffs'}."


def _clearest_first(pairs: list[Pair]) -> list[Pair]:
    """Return the pairs that differ, from the smallest p-value."""
    return sorted((x for x in pairs if x.differs), key=lambda x: x.pvalue)


def _differs_from(summary: SamplesSummary, name: Any) -> list[Any]:
    """Return the samples that one differs from."""
    return [x.b if x.a == name else x.a for x in summary.pairs if x.differs and name in (x.a, x.b)]


def _find_apart(summary: SamplesSummary) -> list[Any]:
    """Return a few samples that account for most of the pairs that differ, the clearest first."""
    apart, pairs = [], [(x.a, x.b) for x in summary.pairs if x.differs]
    while pairs:
        ((name, n_pairs),) = Counter(name for pair in pairs for name in pair).most_common(1)
        if n_pairs == 1:  # A lone pair does not say which of its two is the odd one.
            break
        apart.append(name)
        pairs = [pair for pair in pairs if name not in pair]
    return apart


def _apart_section(summary: SamplesSummary, apart: list[Any]) -> Section:
    n_others = len(summary.names) - 1
    items = [
        f"{shorten(name)} differs from {len(_differs_from(summary, name))} of the {n_others} others"
        for name in apart
    ]
    items[_MAX_APART:] = [f"and {len(items) - _MAX_APART} more"] * (len(items) > _MAX_APART)
    # A few samples are all in the table, and all their pairs are named.
    return ListSection("Samples that stand apart:", items * (n_others >= _N_PRINTED_SAMPLES))


def _rank_samples(summary: SamplesSummary, apart: list[Any]) -> list[int]:
    """Return the samples' places: the one furthest apart, a usual one beside it, then others."""
    usual = [x for name in apart[:1] for x in _differs_from(summary, name) if x not in apart]
    paired = [name for x in _clearest_first(summary.pairs) for name in (x.a, x.b)]
    ranked = dict.fromkeys([*apart[:1], *usual[:1], *apart, *paired, *summary.names])
    return list(map(summary.names.index, ranked))


def _pairs_section(pairs: list[Pair]) -> Section:
    differing = _clearest_first(pairs)
    if not differing:
        return Paragraph("No single pair of samples stands out.")
    parts = [f"{shorten(x.a)} and {shorten(x.b)} (p = {x.pvalue:.2g})" for x in differing]
    parts[_MAX_PAIRS:] = ["more in report.pairs"] * (len(parts) > _MAX_PAIRS)
    return ListSection(f"Pairs that differ ({len(differing)} of {len(pairs)}):", ["; ".join(parts)])


def _balance_table(summary: SamplesSummary, apart: list[Any]) -> TableSection:
    ranked = _rank_samples(summary, apart)
    shown = sorted(ranked[:_MAX_SAMPLES])
    samples = [
        Field(
            f"{shorten(summary.names[j], 18)} (n={summary.n_rows[j]:,})",
            is_printed=j in ranked[:_N_PRINTED_SAMPLES],
        )
        for j in shown
    ]
    is_weighted = any(not math.isnan(x.unweighted_diff) for x in summary.columns)
    names = ["std diff before", "std diff after"] if is_weighted else ["std diff"]
    numbers = [Field(name, is_number=True) for name in (*names, "adj. p")]
    rows = [
        [
            shorten(x.column, 60),
            *(x.summaries[j] for j in shown),
            *[_write_diff(x.unweighted_diff, x.is_signed)] * is_weighted,
            _write_diff(x.signed_diff if x.is_signed else x.std_diff, x.is_signed),
            write_adjusted_pvalue(x.pvalue, len(summary.pairs)) + "*" * x.differs,
        ]
        for x in summary.columns
    ]
    first, second, *others = map(shorten, summary.names)
    pair = f"{second} less {first}"
    if others:
        pair = "the two samples furthest apart, the later less the earlier"
    unit = f"in standard deviations{', before and after weighting' * is_weighted}"
    notes = [f"A signed std diff is of {pair}, {unit}."] * any(x.is_signed for x in summary.columns)
    notes += ["* The column differs."] * any(x.differs for x in summary.columns)
    notes += ["report.columns has every sample."] * (len(summary.names) > _N_PRINTED_SAMPLES)
    return TableSection(
        "Each column in each sample:",
        [Field("column", width=14), *samples, *numbers],
        rows,
        "report.columns",
        _N_PRINTED_COLUMNS,
        priority=_least_balanced(summary.columns),
        note=" ".join(notes),
    )


def _write_diff(diff: float, is_signed: bool) -> str:
    return "" if math.isnan(diff) else f"{diff:{'+' * is_signed}z.2f}"


def _subtle_section(columns: list[Balance]) -> Section:
    """Say why columns are starred whose means hardly differ."""
    subtle = [x for x in columns if x.differs and _imbalance(x) < 2 * _USUAL_LIMIT]
    heading = (
        "Starred despite a small std diff. That compares only means, while the test also sees "
        "spreads, shapes and blanks, and on many rows even a slight shift:"
    )
    return ListSection(heading, [f"{shorten(x.column)}: {x.change}" for x in subtle[:_MAX_SUBTLE]])


def _balance_chart(summary: SamplesSummary) -> DotPlot:
    shown = sorted(_least_balanced(summary.columns)[:_N_DRAWN_COLUMNS])
    columns = sorted((summary.columns[j] for j in shown), key=_imbalance)
    pairs = [f"{shorten(x.a, 16)} and {shorten(x.b, 16)}" for x in summary.pairs]
    return DotPlot(
        "Absolute standardised difference" + "; * differs" * any(x.differs for x in columns),
        [shorten(x.column) + " *" * x.differs for x in columns],
        np.reshape([x.gaps for x in columns], (len(columns), len(pairs))),
        pairs if len(pairs) <= _MAX_PAIRS else [],
        _USUAL_LIMIT,
    )


def _least_balanced(columns: list[Balance]) -> list[int]:
    """Return the columns' places, first of those that differ."""
    return sorted(
        range(len(columns)), key=lambda j: (not columns[j].differs, -_imbalance(columns[j]))
    )


def _imbalance(column: Balance) -> float:
    return 0.0 if math.isnan(column.std_diff) else column.std_diff
