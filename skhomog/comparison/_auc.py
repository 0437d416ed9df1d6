"""DeLong's test of two AUCs on the same rows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from skhomog._data import number_subjects
from skhomog._diagnostics import (
    ReportWarning,
    diagnose_auc_error,
    diagnose_reversal,
    issue_warnings,
)
from skhomog._render import Headline, Method, Paragraph, Result, Section, WarningSection
from skhomog._stats import SMALLEST_PVALUE, format_pvalue, placements, result_repr
from skhomog._utils import check_fraction, check_scores, positive_mask, write_validity


@dataclass(frozen=True, repr=False)
class AUCComparison(Result, stored_as="AUCComparison"):
    """The outcome of :func:`~skhomog.compare_auc`.

    Attributes
    ----------
    auc_a, auc_b : float
        The two AUCs.
    difference : float
        ``auc_a - auc_b``.
    statistic : float
        The difference over its ``standard_error``.
    pvalue : float
        The two-sided chance of so large a statistic if the true AUCs are equal.
    standard_error : float
        Of the difference.
    is_exact : bool
        False: the p-value is approximate.
    assumes : str
        What it assumes.
    warnings : tuple of ReportWarning
        The reasons for care that were warned of.

    Examples
    --------
    >>> from skhomog import compare_auc
    >>> compare_auc([0, 1] * 10, range(20), range(20))
    AUCComparison(auc_a=0.55, auc_b=0.55, difference=0.0, statistic=0.0, pvalue=1.0)
    """

    auc_a: float
    auc_b: float
    difference: float
    statistic: float
    pvalue: float
    standard_error: float = field(repr=False)
    assumes: str = field(repr=False)
    warnings: tuple[ReportWarning, ...] = field(repr=False)
    is_exact: bool = field(default=False, repr=False)

    __repr__ = result_repr

    def interval(self, confidence_level: float = 0.95) -> tuple[float, float]:
        """Return a confidence interval for the true difference.

        Parameters
        ----------
        confidence_level : float, default=0.95
            How often such intervals should hold it.

        Returns
        -------
        low, high : float
            The ends of the interval.
        """
        check_fraction("confidence_level", confidence_level)
        margin = float(ndtri((1 + confidence_level) / 2)) * self.standard_error
        return max(self.difference - margin, -1.0), min(self.difference + margin, 1.0)

    def _sections(self) -> list[Section]:
        low, high = self.interval()
        aucs = f"AUC {self.auc_a:.3f} against {self.auc_b:.3f} (p {format_pvalue(self.pvalue)})"
        answer, advice = "Neither clearly ranks better", "Choose on other grounds, or add rows."
        if low > 0 or high < 0:
            answer = f"The {'first' if low > 0 else 'second'} score ranks better"
            advice = "Prefer it, if a gain of this size matters."
        if self.warnings:
            advice = "Read the warnings before you choose."
        return [
            Headline(f"{answer}: {aucs}."),
            Paragraph(
                f"{advice} The first less the second is {self.difference:.3f} "
                f"(95% interval {low:.3f} to {high:.3f})."
            ),
            WarningSection(self.warnings),
            Method(write_validity(self.is_exact, self.assumes)),
        ]

    def _entries(self) -> dict[str, Any]:
        return super()._entries() | {"interval": self.interval()}


def compare_auc(
    y_true: ArrayLike,
    score_a: ArrayLike,
    score_b: ArrayLike,
    *,
    pos_label: Any = None,
    groups: ArrayLike | None = None,
) -> AUCComparison:
    """Test whether two scores of the same rows have the same AUC.

    Neither model may have learned from these rows. Scores pooled from the folds of a
    cross-validation are not valid here: use :func:`compare_models`.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
        Any two labels.
    score_a, score_b : array-like of shape (n_rows,)
        Each model's scores, higher for the positive label. Ties count half. Rows are matched by
        position, and not by index.
    pos_label : label, default=None
        The positive label. By default, the greater of the two.
    groups : array-like of shape (n_rows,), default=None
        The subject of each row, if subjects have several rows.

    Returns
    -------
    AUCComparison
        The ``difference`` of a's AUC less b's, its ``pvalue`` and its ``interval()``.

    References
    ----------
    E. DeLong, D. DeLong and D. Clarke-Pearson (1988), "Comparing the areas under two or more
    correlated receiver operating characteristic curves", Biometrics 44. For ``groups``,
    N. Obuchowski (1997), "Nonparametric analysis of clustered ROC curve data", Biometrics 53.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from skhomog import compare_auc
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> result = compare_auc(y, X["worst radius"], X["mean radius"], pos_label=0)
    >>> print("{:.3f} ({:.3f} to {:.3f})".format(result.difference, *result.interval()))
    0.033 (0.021 to 0.045)
    """
    scores = check_scores(score_a, "score_a"), check_scores(score_b, "score_b")
    if len(scores[0]) != len(scores[1]):
        raise ValueError(
            f"score_a has {len(scores[0])} values and score_b has {len(scores[1])}. Score the same "
            "rows, in the same order, with both models."
        )
    positive = positive_mask(y_true, pos_label, len(scores[0]))
    unit = "row" if groups is None else "subject"
    units = np.arange(len(positive)) if groups is None else number_subjects(groups, 1 * positive)
    n_units = min(np.count_nonzero(np.bincount(units[side])) for side in (positive, ~positive))
    if n_units < 2:
        raise ValueError(f"y_true needs at least two {unit}s of each of two labels. Pass more.")

    wins = [placements(each, positive) for each in scores]
    auc_a, auc_b = (float(each[positive].mean()) for each in wins)
    error = _standard_error(wins[0] - wins[1], positive, units)
    difference = auc_a - auc_b if abs(auc_a - auc_b) > 1e-14 else 0.0
    statistic = difference / error if error else difference and float(np.sign(difference) * np.inf)
    diagnostics = (
        *diagnose_auc_error(int(n_units), unit, is_degenerate=not error and bool(difference)),
        *diagnose_reversal(max(auc_a, auc_b), positive, y_true),
    )
    issue_warnings(diagnostics)
    pvalue = max(float(2 * ndtr(-abs(statistic))), SMALLEST_PVALUE)
    assumes = f"many independent {unit}s, from which neither model learned"
    return AUCComparison(auc_a, auc_b, difference, statistic, pvalue, error, assumes, diagnostics)


def _standard_error(differences: np.ndarray, positive: np.ndarray, units: np.ndarray) -> float:
    """Sum each unit's part in the error. With a row in each unit, this is DeLong's formula."""
    parts = np.zeros(units.max() + 1)
    for side in positive, ~positive:
        own, n_units = differences[side], np.count_nonzero(np.bincount(units[side]))
        scale = np.sqrt(n_units / (n_units - 1)) / len(own)
        parts += np.bincount(units[side], own - own.mean(), len(parts)) * scale
    error = float(np.linalg.norm(parts))
    return error if error > 1e-14 else 0.0
