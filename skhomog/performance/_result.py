"""What ``compare_performance`` returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skhomog._compat import Stored
from skhomog._data import tabulate
from skhomog._diagnostics import NEGLIGIBLE_UNCOVERED, ReportWarning
from skhomog._render import (
    ChartSection,
    Field,
    Headline,
    ListSection,
    Method,
    Paragraph,
    PlottedResult,
    Section,
    StepChart,
    TableSection,
    WarningSection,
    plain_name,
    with_plain_columns,
)
from skhomog._stats import format_pvalue
from skhomog._utils import check_fraction, count_of, list_names, shorten
from skhomog.performance._causes import LEVEL, ScoreDriver
from skhomog.performance._expectation import MAX_UNCOVERED
from skhomog.performance._figures import SUMS, StandardError

_LABELS = {
    "score_a": "on {a}",
    "from_inputs": "change from the mix of rows",
    "expected": "expected on {b}",
    "from_relation": "change from the outcomes",
    "score_b": "on {b}",
}
_TITLES = {"roc_auc": "AUC", "roc_auc_ovr": "AUC", "r2": "R squared"}


@dataclass(frozen=True)
class Segment(Stored, stored_as="Segment"):
    """Rows where the relation changed, their share of b, and their expected and actual scores."""

    rule: str
    columns: tuple[Any, ...]
    share_b: float
    pvalue: float
    expected: float
    score_b: float


@dataclass(frozen=True, repr=False, eq=False)
class PerformanceComparison(PlottedResult, stored_as="PerformanceComparison"):
    """The outcome of :func:`~skhomog.compare_performance`.

    Higher scores are better, and a change is from a to b. What needs b's outcomes is NaN without
    them. Its figure shows the steps from the score on a to that on b.

    Attributes
    ----------
    scoring : str
        The score's name.
    score_a, score_b : float
        The model's score on each sample.
    expected : float
        The score to expect on b, if outcomes depend on the inputs as they do in a. It is NaN if a
        covers under half of b.
    uncovered : float
        The share of b that is unlike any rows of a.
    pvalue : float
        Of the hypothesis that the relation between inputs and outcome is unchanged. It is
        approximate, and looks for a change that moves this score.
    warnings : tuple of ReportWarning
        Reasons for care.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from skhomog import compare_performance
    >>> rng = np.random.default_rng(0)
    >>> a, b = (pd.DataFrame({"size": rng.uniform(1, x, 2000), "guess": 0.0}) for x in (9, 5))
    >>> a["y"] = rng.normal(0, a["size"])
    >>> result = compare_performance("guess", a, b, outcome="y", random_state=0)
    >>> round(result.score_a), round(result.expected), result.drivers.column.tolist()
    (-4, -2, ['size'])
    """

    scoring: str
    score_a: float
    expected: float
    score_b: float
    uncovered: float
    pvalue: float
    warnings: tuple[ReportWarning, ...]
    _errors: dict[str, StandardError]  # by figure
    _unknown: float  # the share of the expected score that could be anything within the bounds
    _bounds: tuple[float, float]
    _n_rows: list[int]
    _n_without_outcome: list[int]
    _drivers: list[ScoreDriver]
    _segments: list[Segment]
    _library: Any
    _names: tuple[str, str]

    is_exact = False

    @property
    def from_inputs(self) -> float:
        """The change that b's inputs bring: ``expected`` less ``score_a``."""
        return self.expected - self.score_a

    @property
    def from_relation(self) -> float:
        """The rest of the change: ``score_b`` less ``expected``."""
        return self.score_b - self.expected

    @property
    def change(self) -> float:
        """The whole change: ``score_b`` less ``score_a``."""
        return self.score_b - self.score_a

    @property
    def drivers(self) -> Any:
        """A table of each ``column`` behind ``from_inputs``, and the ``change`` that it adds."""
        return tabulate(self._drivers, {"column": object, "change": float}, self._library)

    @property
    def subgroups(self) -> Any:
        """A table of the subgroups in which the relation changed more than elsewhere.

        Each ``rule`` has its ``share_b`` of the rows, their ``expected`` score and ``score_b``, and
        a ``pvalue`` from rows that had no part in finding it.
        """
        types = {"rule": object} | dict.fromkeys(
            ["share_b", "expected", "score_b", "pvalue"], float
        )
        return tabulate(self._segments, types, self._library)

    def expected_interval(self, confidence_level: float = 0.95) -> tuple[float, float]:
        """Return a confidence interval for the score on rows like b's, if the relation holds.

        Parameters
        ----------
        confidence_level : float, default=0.95
            How often such intervals should hold it.

        Returns
        -------
        low, high : float
            They allow for the best and the worst in ``uncovered`` rows, and so may be infinite.
        """
        return self.interval("expected", confidence_level)

    def interval(self, name: str, confidence_level: float = 0.95) -> tuple[float, float]:
        """Return a confidence interval for one of the figures.

        Parameters
        ----------
        name : {"score_a", "expected", "score_b", "from_inputs", "from_relation", "change"}
            The figure.
        confidence_level : float, default=0.95
            How often such intervals should hold its true value.

        Returns
        -------
        low, high : float
            The ends of the interval.
        """
        check_fraction("confidence_level", confidence_level)
        if name not in SUMS:
            raise ValueError(f"name must be one of {', '.join(SUMS)}; got {name!r}.")
        signs, scores = np.array(SUMS[name]), np.array([self.score_a, self.expected, self.score_b])
        margin = self._errors[name].margin(confidence_level)
        reach = np.full(2, self.expected)
        if self._unknown:
            reach = np.nan_to_num((1 - self._unknown) * reach) + self._unknown * np.array(
                self._bounds
            )
        others = (signs * scores)[[0, 2]].sum(where=signs[[0, 2]] != 0)
        ends = others + (np.sort(signs[1] * reach) if signs[1] else 0) + np.array([-margin, margin])
        low, high = ends.clip(*self._bounds) if signs.sum() else ends
        return float(low), float(high)

    def _entries(self) -> dict[str, Any]:
        return {
            "names": dict(zip("ab", self._names, strict=True)),
            "scoring": self.scoring,
            **{name: getattr(self, name) for name in (*SUMS, "uncovered", "pvalue", "is_exact")},
            "intervals": {name: self.interval(name) for name in SUMS},
            "n_rows": dict(zip("ab", self._n_rows, strict=True)),
            "drivers": [vars(x) | {"column": plain_name(x.column)} for x in self._drivers],
            "subgroups": list(map(with_plain_columns, self._segments)),
        }

    def _sections(self) -> list[Section]:
        names = [name for name in _LABELS if not np.isnan(getattr(self, name))]
        rows = [[self._label(x), self._write(x), self._write_interval(x)] for x in names]
        fields = [Field(self._title), Field("estimate", is_number=True), Field("95% interval")]
        drivers = [
            f"{shorten(x.column)}: {self._sign * x.change:+{self._format}}" for x in self._drivers
        ]
        segments = [
            f"{x.rule} ({x.share_b:.0%} of {self._names[1]}): "
            f"{self._sign * x.expected:{self._format}} was expected, and "
            f"{self._sign * x.score_b:{self._format}} found (p {format_pvalue(x.pvalue, 0)})"
            for x in self._segments
        ]
        headline, is_alert = self._write_headline()
        return [
            Headline(headline, is_alert),
            Paragraph(self._write_next_step()),
            Paragraph(self._write_reading()),
            WarningSection(self.warnings),
            TableSection("", fields, rows),
            ListSection("Columns behind the change from the mix of rows:", drivers),
            ListSection("The outcomes changed most in rows where:", segments),
            ChartSection([self._chart(names)]),
            Method(self._write_setting()),
        ]

    def _label(self, name: str) -> str:
        return _LABELS[name].format(a=self._names[0], b=self._names[1])

    @property
    def _title(self) -> str:
        words = self.scoring.removeprefix("neg_").replace("_", " ").replace("brier", "Brier")
        return _TITLES.get(self.scoring, words)

    @property
    def _sign(self) -> int:
        """An error is shown as people speak of it, though scikit-learn negates it."""
        return -1 if self.scoring.startswith("neg_") else 1

    @property
    def _format(self) -> str:
        """Show about three digits of the score, and the same decimals of its changes."""
        size = abs(self.score_a) or abs(np.nan_to_num(self.score_b)) or 0.1
        return f".{max(2 - int(np.floor(np.log10(size))), 0)}f"

    def _write(self, name: str) -> str:
        return f"{self._sign * getattr(self, name):{'' if sum(SUMS[name]) else '+'}{self._format}}"

    def _write_interval(self, name: str) -> str:
        ends = sorted(self._sign * end for end in self.interval(name))
        return " to ".join(f"{end:{self._format}}" for end in ends)

    def _moves(self, name: str) -> bool:
        low, high = self.interval(name)
        return low > 0 or high < 0

    def _write_headline(self) -> tuple[str, bool]:
        title, start, (a, b) = self._title, self._write("score_a"), self._names
        if np.isnan(self.score_b) and np.isnan(self.expected):
            return f"The {title} on {b} cannot be foretold: {a} has too few rows like {b}'s.", True
        if np.isnan(self.score_b):
            text = f"Expect {self._write('expected')} for the {title} on {b}, from {start} on {a}."
            return text, self._moves("from_inputs") and self.from_inputs < 0
        if not self._moves("change"):
            end = self._write("score_b")
            return f"The {title} shows no clear change: {start} on {a}, {end} on {b}.", False
        verb = "fell" if self._sign * self.change < 0 else "rose"
        sense = "worse" if self.change < 0 else "better"
        text = f"The {title} {verb} from {start} to {self._write('score_b')}, which is {sense}."
        return text, self.change < 0

    def _write_next_step(self) -> str:
        a, b = self._names
        if self.uncovered > NEGLIGIBLE_UNCOVERED:
            moved = [
                x for each in self.warnings if each.code == "poor_overlap" for x in each.columns
            ]
            return (
                f"Check {list_names(moved) if moved else 'the inputs'} in {b} for a fault, such as "
                f"new units. If all is right, the model now meets rows unlike those of {a}."
            )
        if np.isnan(self.score_b):
            return f"Compare again once the outcomes of {b} have come."
        is_worse = self.pvalue <= LEVEL and self.from_relation < 0
        if is_worse or any(x.score_b < x.expected for x in self._segments):
            return "Check how the outcomes are recorded. If they are right, retrain on recent rows."
        if self._moves("from_inputs") and self.from_inputs < 0:
            return f"Look at the rows that grew more common in {b}: the model does worse on them."
        if self._moves("change") and self.change < 0:
            return "The cause is unclear. Compare again with more rows."
        return "Nothing here calls for retraining."

    def _write_reading(self) -> str:
        a, b = self._names
        if np.isnan(self.score_b):
            return (
                "This assumes that outcomes depend on the inputs as they did. Any change in that "
                f"is invisible until {b}'s outcomes arrive."
            )
        if np.isnan(self.expected):
            return f"The change cannot be split, since {a} has too few rows like {b}'s."
        if self._moves("from_inputs"):
            inputs = f"A new mix of rows made it {'worse' if self.from_inputs < 0 else 'better'}."
        elif self.uncovered > NEGLIGIBLE_UNCOVERED:
            inputs = f"What the new mix of rows did is unknown, since so many are unlike {a}'s."
        else:
            inputs = "The mix of rows made no clear difference."
        relation = "changed" if self.pvalue <= LEVEL else "show no change"
        relation += " as a whole, but one in a subgroup" * bool(
            self._segments and self.pvalue > LEVEL
        )
        scope = f" All this is of the rows of {b} that have an outcome." * bool(
            self._n_without_outcome[1]
        )
        return (
            f"{inputs} For rows with like inputs, the outcomes {relation} "
            f"(p {format_pvalue(self.pvalue, 0)}).{scope}"
        )

    def _write_setting(self) -> str:
        a, b = self._names
        in_a, in_b = (
            count_of(n, "row")
            + f", and {n_blank:,} left out for want of an outcome" * bool(n_blank)
            for n, n_blank in zip(self._n_rows, self._n_without_outcome, strict=True)
        )
        scope = ", and the estimate is for the rest" * (
            NEGLIGIBLE_UNCOVERED < self.uncovered <= MAX_UNCOVERED
        )
        sense = (
            "Higher is better" if self._sign > 0 else "The JSON negates the error, as scorers do"
        )
        return (
            f"{a}: {in_a}; {b}: {in_b}. {self.uncovered:.0%} of {b} is unlike any rows of "
            f"{a}{scope}. {sense}. The intervals and p-values are approximate."
        )

    def _chart(self, names: list[str]) -> StepChart:
        starts = {"from_inputs": self.score_a, "from_relation": self.expected}
        bases = np.array([starts.get(name, 0) for name in names])
        ends = bases + [getattr(self, name) for name in names]
        intervals = bases[:, None] + [self.interval(name) for name in names]
        origins = np.where([name in starts for name in names], bases, ends)
        origins, ends, intervals = (self._sign * x for x in (origins, ends, intervals))
        labels = list(map(self._label, names))
        return StepChart(self._title, labels, origins, ends, np.sort(intervals), self._sign < 0)
