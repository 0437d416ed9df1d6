"""What a test returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from skhomog._cautions import ReportWarning
from skhomog._compat import Stored, store_as
from skhomog._design import Terms
from skhomog.stats import result_repr


@store_as("Part")
class Part(NamedTuple):
    """One of several tests that share the level."""

    name: str
    pvalue: float
    share: float


@dataclass(frozen=True, repr=False)
class HomogeneityResult(Stored, stored_as="HomogeneityResult"):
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
        None in a result that release 0.1.0 stored.
    assumes : str
        What the p-value assumes.
    pvalue_floor : float
        The smallest p-value that the test could give, or 0. A p-value that equals it is a bound.
    parts : tuple
        If the level was shared between tests, the ``name``, ``pvalue`` and ``share`` of each.
        The result's p-value is then the least of their ``pvalue / share``. Once one is far lower
        than another could go, that other is cut short, or skipped and given a p-value of 1.
    effective_size : tuple of float or None
        Under ``weights``, how many equally weighted rows each sample is worth, or how many
        subjects if there are ``groups``.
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


def join_parts(parts: Sequence[Part]) -> float:
    """Return Bonferroni's p-value, which is valid however the parts depend on each other."""
    return min(1.0, *(part.pvalue / part.share for part in parts))


def stated_terms(terms: Terms) -> dict[str, Any]:
    """Return what a result repeats of its design."""
    return {name: getattr(terms, name) for name in ("is_exact", "assumes", "effective_size")}
