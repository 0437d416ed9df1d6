"""The full report on the two sides of a change."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skhomog._compat import Stored
from skhomog._data import Arguments, library_of, read_samples, take_rows
from skhomog._design import choose_design
from skhomog._diagnostics import diagnose_design, diagnose_reading
from skhomog._explain import ColumnFinding, Streams, explain
from skhomog.changepoint._describing import N_LOOKS, Sides
from skhomog.homogeneity import AdaptiveTest, HomogeneityResult, Run
from skhomog.report import HomogeneityReport, Summary

_NAMES = "before", "after"


@dataclass(frozen=True)
class Source(Stored, stored_as="Source"):
    """The rows in the order of time, which a result keeps for its reports."""

    rows: Any
    left_out: list[Any]  # an array's columns that are not compared
    times: np.ndarray | None  # of the rows, unless they are independent
    seed: int

    def compare(
        self, sides: Sides, outcome: HomogeneityResult, findings: list[ColumnFinding], alpha: float
    ) -> HomogeneityReport:
        """Explain a change whose ``outcome`` and ``findings`` the search has given already."""
        places = [np.arange(each.start, each.stop) for each in (sides.before, sides.after)]
        time = False if self.times is None else [self.times[each] for each in places]
        a, b = (take_rows(self.rows, each) for each in places)
        samples = read_samples(a, b, Arguments(time=time), self.left_out)
        table, rng = samples.require_table(), np.random.default_rng(self.seed)
        design = replace(choose_design(samples.labels, table, samples.arguments, rng), names=_NAMES)
        warnings = (*diagnose_reading(table, design), *diagnose_design(design))
        run = Run(replace(outcome, warnings=warnings), design)
        found = explain(samples, run, alpha / N_LOOKS, None, Streams.spawn(self.seed))

        summary = Summary.of(AdaptiveTest(alpha=alpha), samples, run, found)
        gaps = {each.column: each.gap for each in summary.columns}
        summary = replace(
            summary,
            test_name="find_changes",
            takes_tolerance=False,
            detail=", ".join(filter(None, [design.detail, "allowing for the choice of the cut"])),
            columns=[replace(each, gap=gaps[each.column]) for each in findings],
            subgroups=[replace(each, pvalue=N_LOOKS * each.pvalue) for each in summary.subgroups],
        )
        return HomogeneityReport(summary, found.scores, found.panels, library_of(samples.rows))
