"""The report that ``homogeneity_test`` returns when it is given a key."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from skhomog._compat import Stored
from skhomog._data import as_names, as_table, is_lazy, is_polars
from skhomog._diagnostics import ReportWarning
from skhomog._explain import (
    Fault,
    Tolerance,
    check_tolerance,
    compare_records,
    diagnose_keys,
    list_faults,
    list_keys,
    match_tolerance,
    write_cell,
    write_keys,
)
from skhomog._render import (
    BarChart,
    ChartSection,
    Field,
    Headline,
    Method,
    Paragraph,
    PlottedResult,
    Section,
    TableSection,
    WarningSection,
    plain_name,
)
from skhomog._utils import RandomStateLike, count_of, list_names, shorten, spawn_seeds
from skhomog.report._sentences import write_approval
from skhomog.report._summary import tolerance_entry

_MAX_ENTRIES = 10_000  # of each fault in the dict, which is meant for logs and messages
_N_PRINTED = 11  # faults: the three of whole records, and eight columns


@dataclass(frozen=True, repr=False, eq=False)
class Records(Stored, stored_as="Records"):
    """The records that differ, by their keys. A key of several columns is a tuple.

    Examples
    --------
    >>> import pandas as pd
    >>> from skhomog import homogeneity_test
    >>> old = pd.DataFrame({"id": [1, 2, 3], "price": [10, 20, 30]})
    >>> new = pd.DataFrame({"id": [4, 3, 2], "price": [40, 33, 20]})
    >>> records = homogeneity_test(old, new, key="id").records
    >>> records.dropped, records.added, records.duplicated
    ([1], [4], [])
    >>> print(records.changed)
       key column   a   b
    0    3  price  30  33
    """

    _faults: list[Fault]
    _library: Literal["pandas", "polars"]

    @property
    def dropped(self) -> list[Any]:
        """The keys that only ``a`` has."""
        return self._list("dropped")

    @property
    def added(self) -> list[Any]:
        """The keys that only ``b`` has."""
        return self._list("added")

    @property
    def duplicated(self) -> list[Any]:
        """The keys of ``b`` that repeat in either table, and not equally often in both."""
        return self._list("duplicated")

    @property
    def changed(self) -> Any:
        """A table of each changed cell's ``key`` and ``column``, and its value in ``a`` and ``b``.

        In polars, values of several types are all written as text.
        """
        entries: dict[str, list[Any]] = {"key": [], "column": [], "a": [], "b": []}
        for fault in (each for each in self._faults if each.kind == "changed"):
            entries["key"] += list_keys(fault.keys)
            entries["column"] += [fault.column] * len(fault.keys[0])
            entries["a"] += fault.cells[0].tolist()
            entries["b"] += fault.cells[1].tolist()
        return as_table({k: _as_array(x) for k, x in entries.items()}, self._library)

    def __repr__(self) -> str:
        counts = dict.fromkeys(("dropped", "added", "duplicated", "changed"), 0)
        for fault in self._faults:
            counts[fault.kind] += fault.n_records
        return f"<Records: {', '.join(f'{n:,} {kind}' for kind, n in counts.items())} cells>"

    def _list(self, kind: str) -> list[Any]:
        return next((list_keys(each.keys) for each in self._faults if each.kind == kind), [])


@dataclass(frozen=True, repr=False, eq=False)
class RecordReport(PlottedResult, stored_as="RecordReport"):
    """Which records of two tables differ, and what those have in common.

    :func:`~skhomog.homogeneity_test` makes it when it is given a ``key``; see :doc:`/records`.
    Every record is compared, so its figures are counts and hold no chance.

    Attributes
    ----------
    records : Records
        The keys that were ``dropped``, ``added`` and ``duplicated``, and the cells ``changed``.
    gap : float
        The share of all the records that are among those.
    verdict : {"within", "beyond"} or None
        Whether the gap is at most ``tolerance``, if there was one.
    warnings : list of ReportWarning
        Any keys that are blank, repeat in ``a``, or are spelled another way in ``b``.

    Examples
    --------
    >>> import pandas as pd
    >>> from skhomog import homogeneity_test
    >>> old = pd.DataFrame({"id": range(100), "price": range(100, 200)})
    >>> report = homogeneity_test(old, old.assign(price=1.01 * old.price), key="id", tolerance=0)
    >>> report.verdict, report.gap, report.columns.change[0]
    ('beyond', 1.0, 'a factor of 1.01')
    """

    records: Records
    gap: float
    verdict: Literal["within", "beyond"] | None
    warnings: list[ReportWarning]
    _names: tuple[str, str]
    _key: list[Any]
    _tolerance: Tolerance | None
    _exceeding: list[Any]  # the columns that are beyond a tolerance of their own
    _counts: dict[
        str, int
    ]  # of "a"'s rows, "b"'s, "paired" and "changed" ones; "records", "faulty"
    _gaps: dict[Any, float]  # by column

    @property
    def reject(self) -> bool:
        """Whether any record differs."""
        return self.gap > 0

    @property
    def pvalue(self) -> float:
        """0 if any record differs, since that cannot happen in a true copy, and else 1."""
        return float(not self.reject)

    @property
    def is_exact(self) -> bool:
        """Always true."""
        return True

    @property
    def columns(self) -> Any:
        """A table of every ``column``, with the most changed first.

        It has whether each ``differs``, its ``n_changed`` cells, the ``change`` that they have in
        common, and the ``rule`` that they are confined to. Its ``gap`` is the share of the records
        that changed in it, or were dropped, added or duplicated.
        """
        entries = list(self._list_columns())
        types = {"column": object, "differs": bool, "n_changed": int, "gap": float}
        types |= {"change": object, "rule": object}
        columns: dict[str, np.ndarray] = {
            k: np.fromiter((x[k] for x in entries), dtype) for k, dtype in types.items()
        }
        return as_table(columns, self.records._library)

    def gap_interval(self, confidence_level: float | None = None) -> tuple[float, float]:
        """Return the gap twice, since it is a count.

        Parameters
        ----------
        confidence_level : float, default=None
            It makes no difference.

        Returns
        -------
        low, high : float
            The gap.
        """
        return self.gap, self.gap

    def _list_columns(self) -> Iterator[dict[str, Any]]:
        faults = {x.column: x for x in self.records._faults if x.kind == "changed"}
        for name in dict.fromkeys([*faults, *self._gaps]):
            fault = faults.get(name)
            yield {
                "column": name,
                "differs": fault is not None,
                "n_changed": fault.n_records if fault else 0,
                "gap": self._gaps[name],
                "change": fault.pattern if fault else "",
                "rule": fault.confinement.rule if fault and fault.confinement else "",
            }

    def _entries(self) -> dict[str, Any]:
        faults = self.records._faults
        return {
            "names": dict(zip("ab", self._names, strict=True)),
            "key": list(map(plain_name, self._key)),
            **{x: getattr(self, x) for x in ("reject", "pvalue", "is_exact", "gap", "verdict")},
            "tolerance": tolerance_entry(self._tolerance),
            "verdict_columns": list(map(plain_name, self._exceeding)),
            "n_rows": {side: self._counts[side] for side in "ab"},
            "n_records": self._counts["records"],
            "n_faulty": self._counts["faulty"],
            "columns": [x | {"column": plain_name(x["column"])} for x in self._list_columns()],
            "faults": list(map(_fault_entry, faults)),
            "records": {
                kind: [x for fault in faults if fault.kind == kind for x in _list_entries(fault)]
                for kind in ("dropped", "added", "duplicated", "changed")
            },
        }

    def _sections(self) -> list[Section]:
        faults, counts, (a, b) = self.records._faults, self._counts, self._names
        setting = (
            f"{a}: {count_of(counts['a'], 'row')}; {b}: {count_of(counts['b'], 'row')}; "
            f"{count_of(len(self._gaps), 'column')}, matched by {list_names(self._key)}. Every "
            "record was compared, and round-off from storage is no change."
        )
        if any(len(each.keys[0]) < each.n_records for each in faults):
            setting += " The counts are whole, but not all the records of lazy tables are listed."
        fields = [Field("fault", width=26), Field("records", is_number=True)]
        fields += [Field("what they have in common"), Field("such as")]
        rows = list(map(_write_fault, faults))
        heading = f"From {a} to {b}:" * bool(rows)
        return [
            Headline(
                self._write_verdict(), self.verdict == "beyond" if self.verdict else self.reject
            ),
            Paragraph(self._write_next_step()),
            WarningSection(self.warnings),
            TableSection(heading, fields, rows, "report.columns", _N_PRINTED, may_shrink=True),
            ChartSection([self._chart()]),
            Method(setting),
        ]

    def _write_next_step(self) -> str:
        if self.reject and self.verdict != "within":
            return "Mend the faults below, and compare again. The JSON lists their keys."
        return write_approval(is_plain=not (self.reject or self.warnings))

    def _write_verdict(self) -> str:
        n_faulty, n_records = self._counts["faulty"], count_of(self._counts["records"], "record")
        share = (
            f"{100 * self.gap:.2g}%" if self.gap < 0.1 else f"{self.gap:.1%}".replace(".0%", "%")
        )
        text = f"{n_faulty:,} of {n_records} ({share}) differ{'s' * (n_faulty == 1)}."
        text = text if n_faulty else f"every record matches, of {self._counts['records']:,}."
        if self._tolerance is None or self.verdict is None:
            return text.capitalize()
        if not isinstance(self._tolerance, dict):
            allowed = f"{100 * self._tolerance:.10g}%"
            return f"{self.verdict.capitalize()} the tolerance of {allowed}: {text}"
        if self._exceeding:
            return f"Beyond the tolerance of {list_names(self._exceeding)}: {text}"
        return f"Within each column's tolerance: {text}"

    def _chart(self) -> BarChart:
        paired, changed = self._counts["paired"], self._counts["changed"]
        a, b = (
            np.array([paired - changed, changed, n_rows - paired]) / max(n_rows, 1)
            for n_rows in (self._counts["a"], self._counts["b"])
        )
        labels = ["unchanged", "changed", "without a partner"]
        return BarChart("The rows of each table", labels, a, b, self._names, has_legend=True)


def report_records(
    a: Any,
    b: Any,
    key: Any,
    tolerance: Any,
    exclude: Any,
    names: tuple[str, str],
    random_state: RandomStateLike,
) -> RecordReport:
    """Compare two tables record by record, explain the differences, and judge them."""
    table = None if is_lazy(a) else a  # A polars LazyFrame warns of any look at its columns.
    key, exclude = as_names(key, table, "key"), as_names(exclude, table)
    tolerance = check_tolerance(tolerance, is_counted=True)
    diff = compare_records(a, b, key, exclude, spawn_seeds(random_state or 0, 1)[0])
    tolerance = match_tolerance(tolerance, diff.columns, [*key, *exclude])

    counts = {x: diff.counts[x, None] for x in ("a", "b", "paired", "changed", "records", "faulty")}
    gap = counts["faulty"] / counts["records"]
    gaps = {name: diff.counts["faulty", name] / counts["records"] for name in diff.columns}
    exceeding = [x for x in gaps if gaps[x] > tolerance[x]] if isinstance(tolerance, dict) else []
    is_beyond = exceeding or (isinstance(tolerance, float) and gap > tolerance)
    return RecordReport(
        records=Records(list_faults(diff, key), "polars" if is_polars(a) else "pandas"),
        gap=gap,
        verdict=None if tolerance is None else "beyond" if is_beyond else "within",
        warnings=list(diagnose_keys(diff, key, names)),
        _names=names,
        _key=key,
        _tolerance=tolerance,
        _exceeding=exceeding,
        _counts=counts,
        _gaps=gaps,
    )


def _write_fault(fault: Fault) -> list[str]:
    shared = [fault.pattern] * bool(fault.pattern)
    if rule := fault.confinement:
        most = (
            "only"
            if rule.n_examined >= fault.n_records
            else f"all {rule.n_examined:,} examined are"
        )
        most = most if rule.covered == 1 else f"{np.floor(100 * rule.covered):.0f}%"
        share = f"{rule.share:.0%}" if rule.share >= 0.01 else "under 1%"
        shared.append(f"{most} in rows where {rule.rule} ({share} of rows)")
    name, example = fault.kind, write_keys(fault.keys)
    if fault.kind == "changed":
        name = f"{shorten(fault.column, 60)} changed"
        if not fault.is_private:
            cells = " -> ".join(write_cell(each[0]) for each in fault.cells)
            example = f"{write_keys(fault.keys, 1)}: {cells}"
    return [name, f"{fault.n_records:,}", "; ".join(shared), example]


def _fault_entry(fault: Fault) -> dict[str, Any]:
    rule = fault.confinement
    return {
        "kind": fault.kind,
        "column": plain_name(fault.column) if fault.kind == "changed" else None,
        "n_records": fault.n_records,
        "change": fault.pattern,
        "rule": rule and rule.rule,
        "rule_covers": rule and rule.covered,
        "rule_share": rule and rule.share,
    }


def _list_entries(fault: Fault) -> list[Any]:
    keys = list_keys(fault.keys, _MAX_ENTRIES)
    if fault.kind != "changed":
        return keys
    sides = [
        [None] * len(keys) if fault.is_private else x[: len(keys)].tolist() for x in fault.cells
    ]
    return [
        {"key": key, "column": plain_name(fault.column), "a": a, "b": b}
        for key, a, b in zip(keys, *sides, strict=True)
    ]


def _as_array(values: list[Any]) -> np.ndarray:
    """Keep the values as they are, in a type of NumPy's if they all have the same."""
    types = set(map(type, values))
    is_typed = types == {float} or (types == {int} and max(map(abs, values)) < 2**63)
    return np.array(values) if is_typed else np.fromiter(values, object)
