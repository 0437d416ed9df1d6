"""What a test returns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from skhomog._compat import store_as
from skhomog._diagnostics import ReportWarning, list_unread
from skhomog._render import (
    ChartSection,
    Headline,
    Method,
    Paragraph,
    PlottedResult,
    Result,
    RocCurves,
    Section,
    WarningSection,
)
from skhomog._stats import (
    MWWResult,
    auc_interval,
    format_pvalue,
    ranking_of,
    result_repr,
    variance_of,
)
from skhomog._utils import list_names, write_validity


@store_as("Part")
class Part(NamedTuple):
    """One of several tests that share the level."""

    name: str
    pvalue: float
    share: float


@dataclass(frozen=True, repr=False)
class HomogeneityResult(Result, stored_as="HomogeneityResult"):
    """The outcome of a test.

    Attributes
    ----------
    statistic : float
        The test's statistic. Larger is more evidence of a difference.
    pvalue : float
        The chance of so large a statistic if the samples came from one distribution.
    reject : bool
        Whether ``pvalue`` is at most the test's ``alpha``.
    is_exact : bool
        Whether the p-value is valid at any size, given what it assumes, or only approximately.
        None in a stored result that did not record it.
    assumes : str
        What the p-value assumes.
    pvalue_floor : float
        The smallest p-value that the test could give, or 0. A p-value that equals it is a bound.
    parts : tuple
        If the level was shared between tests, the ``name``, ``pvalue`` and ``share`` of each.
        The result's p-value is then the least of their ``pvalue / share``. Once one is far lower
        than another could go, that other is cut short, or skipped and given a p-value of 1.
    effective_size : tuple of float or None
        Under ``weights``, each sample's effective sample size: in rows, or in subjects if there are
        ``groups``.
    warnings : tuple of ReportWarning
        The reasons for care that the test warned of.

    Examples
    --------
    >>> from skhomog import AdaptiveTest
    >>> result = AdaptiveTest(random_state=0).test([0.0] * 20, [1.0] * 20)
    >>> result
    HomogeneityResult(statistic=..., pvalue=0.001, reject=True)
    >>> result.is_exact, result.assumes
    (True, 'independent rows')
    """

    statistic: float
    pvalue: float
    reject: bool
    is_exact: bool | None = field(default=None, repr=False, kw_only=True)
    assumes: str = field(default="not recorded", repr=False, kw_only=True)
    pvalue_floor: float = field(default=0.0, repr=False, kw_only=True)
    parts: tuple[Part, ...] = field(default=(), repr=False, kw_only=True)
    effective_size: tuple[float, ...] | None = field(default=None, repr=False, kw_only=True)
    warnings: tuple[ReportWarning, ...] = field(default=(), repr=False, kw_only=True)

    __repr__ = result_repr

    def _sections(self) -> list[Section]:
        verdict = write_verdict(self.reject, self.pvalue, self.pvalue_floor, self.warnings)
        advice = "To see how large the difference is and where it lies, call homogeneity_test."
        if not self.reject:
            codes = {each.code for each in self.warnings}
            advice = write_caveat(codes, "pass a tolerance to homogeneity_test")
        return [
            Headline(verdict, self.reject),
            Paragraph(advice),
            WarningSection(self.warnings),
            Method(write_validity(self.is_exact, self.assumes)),
        ]


def join_parts(parts: Sequence[Part]) -> float:
    """Return Bonferroni's p-value, which is valid however the parts depend on each other."""
    return min(1.0, *(part.pvalue / part.share for part in parts))


@dataclass(frozen=True, repr=False)
class ScoreBasedResult(HomogeneityResult, PlottedResult, stored_as="ScoreBasedResult"):
    """The outcome of :class:`~skhomog.ScoreBasedMWWTest`.

    Attributes
    ----------
    statistic : float
        The rank statistic, standardised.
    pvalue : float
        The chance of so large a statistic if both samples came from one distribution.
    reject : bool
        Whether ``pvalue`` is at most the test's ``alpha``.
    auc : float
        The weighted mean of the splits' held-out AUCs.
    splits : tuple of MWWResult
        The plain Mann-Whitney-Wilcoxon test of each held-out block.

    See Also
    --------
    HomogeneityResult : The other attributes, such as ``is_exact`` and ``warnings``.

    Examples
    --------
    >>> from skhomog import ScoreBasedMWWTest
    >>> result = ScoreBasedMWWTest(random_state=0).test([0.0] * 20, [1.0] * 20)
    >>> result.reject, result.auc
    (True, 1.0)
    """

    auc: float
    splits: tuple[MWWResult, ...] = field(repr=False)
    _split_weights: tuple[float, ...] = field(repr=False)

    def auc_interval(self, confidence_level: float = 0.95) -> tuple[float, float]:
        """Return a confidence interval for the weighted mean of the learned scores' true AUCs.

        Parameters
        ----------
        confidence_level : float, default=0.95
            How often such intervals should hold that value.

        Returns
        -------
        low, high : float
            The ends of the interval.
        """
        spreads = list(map(variance_of, self.splits))
        return auc_interval(self.auc, spreads, self._split_weights, confidence_level)

    def _roc_curves(self) -> RocCurves:
        """Return a curve for each split, from the very ranks that gave the AUC."""
        low, high = self.auc_interval()
        counts = [(each.negatives, each.positives) for each in map(ranking_of, self.splits)]
        return RocCurves(f"Held-out AUC {self.auc:.3f} ({low:.3f} to {high:.3f})", counts)

    def _sections(self) -> list[Section]:
        (headline, advice, *rest), (low, high) = super()._sections(), self.auc_interval()
        size = Paragraph(f"Held-out AUC {self.auc:.3f} (95% interval {low:.3f} to {high:.3f}).")
        return [headline, advice, size, ChartSection([self._roc_curves()]), *rest]

    def _entries(self) -> dict[str, Any]:
        return super()._entries() | {"auc_interval": self.auc_interval()}


def write_verdict(
    reject: bool, pvalue: float, floor: float, warnings: Sequence[ReportWarning]
) -> str:
    """State a test's outcome."""
    outcome = "The samples differ" if reject else "There is no evidence of a difference"
    if (unread := list_unread(warnings)) and not reject:
        outcome = f"{list_names(unread)} could not be read, and the rest shows no difference"
    return f"{outcome} (p {format_pvalue(pvalue, floor)})."


def write_caveat(codes: Collection[str], remedy: str) -> str:
    """Say what to make of a test that did not reject, given its warnings' codes."""
    if "too_few_rows" in codes:
        return "Collect more rows, since no difference could have been shown with these."
    advice = f" To show that they are close, {remedy}." if remedy else ""
    return f"That does not show that the samples are the same.{advice}"
