"""What a report on several samples states."""

import math
from dataclasses import dataclass
from typing import Any

from skhomog._compat import Stored
from skhomog._wording import count_of, shorten
from skhomog.homogeneity import HomogeneityResult
from skhomog.report._summary import write_method, write_validity, write_verdict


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

    @property
    def std_diff(self) -> float:
        """The largest of the differences."""
        return max((gap for gap in self.gaps if not math.isnan(gap)), default=math.nan)


@dataclass(frozen=True)
class Comparison(Stored, stored_as="SamplesSummary"):
    """Everything that the report states."""

    result: HomogeneityResult
    alpha: float
    names: list[Any]
    n_rows: list[int]
    given: tuple[Any, ...]
    detail: str
    pairs: list[Pair]
    columns: list[Balance]

    def verdict(self) -> str:
        """State the outcome."""
        result = self.result
        return write_verdict(result.reject, result.pvalue, result.pvalue_floor, result.warnings)

    def setting(self) -> str:
        """State what was compared, and how."""
        sizes = f"{len(self.names)} samples, {sum(self.n_rows):,} rows"
        method = write_method("AdaptiveTest", self.alpha, self.given, self.detail)
        validity = write_validity(self.result.is_exact, self.result.assumes)
        return f"{sizes}, {count_of(len(self.columns), 'column')}. {method}{validity}"

    def pairs_sentence(self, most: int) -> str:
        """Name the first pairs that differ."""
        differing = sorted((x for x in self.pairs if x.differs), key=lambda x: x.pvalue)
        if not differing:
            return "No single pair of samples stands out."
        parts = [
            f"{shorten(x.a)} and {shorten(x.b)} (p = {x.pvalue:.2g})" for x in differing[:most]
        ]
        parts += ["more in report.pairs"] * (len(differing) > most)
        return f"Pairs that differ ({len(differing)} of {len(self.pairs)}): {'; '.join(parts)}."

    def leading(self, most: int) -> list[Balance]:
        """Return the least balanced columns, in the table's order."""
        ranked = sorted(
            self.columns, key=lambda x: (not x.differs, -(x.std_diff > 0 and x.std_diff))
        )
        kept = set(map(id, ranked[:most]))
        return [each for each in self.columns if id(each) in kept]
