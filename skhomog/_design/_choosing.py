"""Choose the design that a test's arguments describe."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from skhomog._cautions import ReportWarning
from skhomog._design._design import Adjusted, Design, Terms, Weighted
from skhomog._design._given import (
    balance_strata,
    find_copies,
    find_strata,
    fit_other_columns,
    overlap_cautions,
    regression_inputs,
    strata_overlap,
)
from skhomog._design._order import Dependence, find_dependence
from skhomog._design._subjects import draw_subjects, find_subject_column
from skhomog._design._time import MIN_BLOCKS, cut_blocks
from skhomog._tables import (
    Table,
    number_subjects,
    read_covariates,
    read_times,
    read_weights,
    steady_features,
    take_rows,
)
from skhomog._wording import count_of, list_names
from skhomog.stats import estimate_propensity

# Below these, or past the share, a weighted sum may be too far from normal.
_MIN_EFFECTIVE_ROWS = 100
_MIN_EFFECTIVE_SUBJECTS = 20
_MAX_ROW_SHARE = 0.05
_MIN_INFERRED_BLOCKS = 6  # a side, which can reach a p-value of 0.002
_SUBJECTS = Terms(assumes="independent subjects", unit="subject")


class Arguments(NamedTuple):
    """What a user says of the design, with a value for each row, or None.

    A ``time`` of False says that the order of the rows means nothing.
    """

    groups: Any = None
    given: Any = None
    time: Any = None
    weights: Any = None

    @property
    def stated(self) -> dict[str, Any]:
        """The arguments that are not None."""
        return {name: value for name, value in self._asdict().items() if value is not None}

    @property
    def passed(self) -> dict[str, Any]:
        """The arguments that have a value for each row."""
        return {name: value for name, value in self.stated.items() if value is not False}

    def take(self, rows: np.ndarray) -> "Arguments":
        """Return the arguments of some rows."""
        return self._replace(**{name: take_rows(x, rows) for name, x in self.passed.items()})

    def check(self) -> None:
        """Refuse a combination that has no valid test."""
        names = list(self.passed)
        if len(names) > 1 + ("groups" in names and "time" not in names):
            advice = (
                "Pass periods that outlast the dependence, or subjects, as groups alone."
                if "time" in names
                else "Choose one; to adjust for the columns behind the weights, add them to given."
            )
            raise ValueError(f"skhomog has no valid test for {' with '.join(names)}. {advice}")


def choose_design(
    labels: np.ndarray,
    table: Table | None,
    arguments: Arguments,
    rng: np.random.Generator,
    n_parts: int = 1,
) -> Design:
    """Return the design of rows with these labels. Only approximate ones use the table's values.

    Rows that nothing is said of are independent, unless their ids or order show otherwise.
    ``n_parts`` is how many the test will split them into.
    """
    arguments.check()
    design = _choose(labels, table, arguments, rng, n_parts)
    if not (n_unused := int(np.sum(~design.is_compared))) or design.terms.unit == "block":
        return design
    detail = f"{design.terms.detail}, without {count_of(n_unused, 'row')} that had no counterpart"
    return replace(design, terms=replace(design.terms, detail=detail))


def _choose(
    labels: np.ndarray,
    table: Table | None,
    arguments: Arguments,
    rng: np.random.Generator,
    n_parts: int,
) -> Design:
    design = Design(labels, int(labels.max()) + 1)
    if "time" in arguments.passed:
        design = _in_blocks(design, table, read_times(arguments.time, len(labels)))
    elif arguments.groups is not None:
        design = replace(
            design, terms=_SUBJECTS, clusters=number_subjects(arguments.groups, labels)
        )
    elif table and arguments.time is None:
        if (position := find_subject_column(table, labels)) is not None:
            design = _by_column(design, table, position)
        elif dependence := find_dependence(table, labels):
            design = _in_order(design, table, dependence, n_parts, has_gaps=not arguments.passed)
    if arguments.given is not None:
        return _given(design, table, arguments.given, rng)
    if arguments.weights is not None:
        weights = read_weights(arguments.weights, labels)
        # Equal weights change nothing, and leave the test exact.
        if any(np.ptp(weights[labels == sample]) for sample in range(design.n_samples)):
            return _weighted(design, weights)
    return _with_subjects(design, None, rng)


def _with_subjects(design: Design, strata: np.ndarray | None, rng: np.random.Generator) -> Design:
    if design.clusters is None:
        return replace(design, strata=strata, matches=strata)
    unit, drawn_strata, kinds, is_paired = draw_subjects(
        design.clusters, design.labels, strata, rng
    )
    is_drawn, terms = unit >= 0, design.terms
    low, high = kinds[is_drawn].min() // 2, kinds[is_drawn].max() // 2
    rows = count_of(high, "row") if low == high else f"{low:,} to {high:,} rows"
    clauses = [terms.detail, f"on {rows} of each {terms.unit}"]
    matches = strata
    if n_paired := len(np.unique(design.clusters[is_drawn & is_paired])):
        where = "both samples" if design.n_samples == 2 else "several samples"
        clauses.append(f"{n_paired:,} of them in {where}")
        matches = np.where(is_paired & is_drawn, design.clusters, -1)
        if terms.unit == "subject":
            terms = replace(terms, assumes=f"{terms.assumes}, whose sets of rows could be swapped")
    return replace(
        design,
        terms=replace(terms, detail=", ".join(filter(None, clauses))),
        unit=unit,
        strata=drawn_strata if np.ptp(drawn_strata[is_drawn]) else None,
        kinds=kinds,
        matches=matches,
    )


def _by_column(design: Design, table: Table, position: int) -> Design:
    """Take a column of the table for the rows' subjects."""
    name = table.names[position]
    message = (
        f"Values of {list_names([name])} repeat within a sample and never across, as subject ids "
        f"do, so the rows of each were kept together. Pass groups={name!r} to say so, or "
        "time=False if the rows are independent."
    )
    terms = replace(_SUBJECTS, cautions=(ReportWarning("repeated_rows", (name,), message),))
    subjects = np.unique(table.values[:, position], return_inverse=True)[1]
    return replace(design, terms=terms, clusters=subjects)


def _in_order(
    design: Design, table: Table, dependence: Dependence, n_parts: int, has_gaps: bool
) -> Design:
    """Take the order of the rows for their time. Weights and regressions need every row."""
    # Enough blocks to find a plain difference, since nobody asked for any. A split halves them.
    fewest = _MIN_INFERRED_BLOCKS if n_parts == 1 else max(2 * MIN_BLOCKS, n_parts)
    design = _in_blocks(design, table, dependence.times, dependence.positions, fewest)
    assert design.clusters is not None
    clusters, order = design.clusters.copy(), np.argsort(dependence.times, kind="stable")
    if not has_gaps:
        clusters[order] = np.maximum.accumulate(clusters[order]).clip(0)
    names = [table.names[position] for position in dependence.positions]
    message = (
        f"Rows resemble their neighbours in column {list_names(names)}, and sorting "
        "does not explain it. So they were compared in blocks, as a series is, and the p-value is "
        "approximate. Pass time or groups if they have any, or time=False if they are independent."
    )
    if design.terms.cautions:
        message += " The blocks are few, so a trend or a slow cycle can count as a difference."
    terms = replace(
        design.terms,
        detail=design.terms.detail.replace("of time", "of neighbouring rows"),
        cautions=(ReportWarning("dependent_rows", (), message),),
        is_inferred=True,
    )
    return replace(design, terms=terms, clusters=clusters)


def _in_blocks(
    design: Design,
    table: Table | None,
    times: np.ndarray,
    columns: list[int] | None = None,
    fewest: int = MIN_BLOCKS,
) -> Design:
    if table is None:
        raise ValueError(
            "time needs a table, from whose columns it chooses blocks. For other rows, pass "
            "periods that outlast the dependence as groups."
        )
    channels = steady_features(table, times, columns)
    for sample in range(design.n_samples):
        channels[design.labels == sample] -= channels[design.labels == sample].mean(axis=0)
    clusters, detail, cautions = cut_blocks(times, design.labels, channels, fewest)
    terms = Terms(False, "a steady process with short memory", "block", detail, cautions=cautions)
    return replace(design, terms=terms, clusters=clusters)


def _given(design: Design, table: Table | None, given: Any, rng: np.random.Generator) -> Design:
    covariates, is_level = read_covariates(given, design.labels)
    copies = find_copies(table, covariates)
    design = replace(design, covariates=covariates, is_level=is_level, copies=copies)
    clusters = np.arange(len(design)) if design.clusters is None else design.clusters
    strata = find_strata(covariates, is_level, design.labels, clusters)
    if strata is not None:
        terms = replace(
            design.terms,
            detail=f"within {strata.max() + 1:,} {'strata' if strata.any() else 'stratum'}",
            cautions=(
                *design.terms.cautions,
                *overlap_cautions(strata_overlap(strata, design.labels)),
            ),
        )
        weights = balance_strata(strata, design.is_b) if design.n_samples == 2 else None
        return _with_subjects(replace(design, terms=terms, weights=weights), strata, rng)

    assumes = f"{design.terms.assumes}, and that regression captures what is given"
    terms = replace(design.terms, is_exact=False, assumes=assumes, detail="adjusted by regression")
    adjusted = replace(Adjusted(**vars(design)), terms=terms)
    if design.n_samples > 2:  # Such a design is tested a pair of samples at a time.
        return adjusted
    inputs = regression_inputs(covariates, is_level)
    fitted = fit_other_columns(table, copies, inputs, design.clusters, rng)
    propensity = estimate_propensity(inputs, fitted, design.is_b, design.clusters, rng)
    overlap = np.mean(propensity * (1 - propensity)) / design.is_b.var()
    return replace(
        adjusted,
        terms=replace(terms, cautions=(*terms.cautions, *overlap_cautions(overlap))),
        weights=np.where(design.is_b, 1 - propensity, propensity),
        inputs=inputs,
        fitted=fitted,
        propensity=propensity,
    )


def _weighted(design: Design, weights: np.ndarray) -> Design:
    sides = [design.labels == sample for sample in range(design.n_samples)]
    # However alike a subject's rows are, it is worth at least one row of their whole weight.
    clusters = np.arange(len(design)) if design.clusters is None else design.clusters
    sizes = tuple(_effective_size(np.bincount(clusters[side], weights[side])) for side in sides)
    worth = " and ".join(f"{size:,.0f}" for size in sizes)
    unit = None if weights.all() else np.where(weights > 0, np.arange(len(design)), -1)
    terms = replace(
        design.terms,
        is_exact=False,
        assumes=f"{design.terms.assumes}, with weights that are not extreme",
        detail=f"weighted, with effective sample sizes of {worth} {design.terms.unit}s",
        effective_size=sizes,
        cautions=(*design.terms.cautions, *_weight_cautions(weights, sides, design)),
    )
    return Weighted(design.labels, design.n_samples, terms, design.clusters, unit, weights=weights)


def _weight_cautions(
    weights: np.ndarray, sides: list[np.ndarray], design: Design
) -> Iterator[ReportWarning]:
    n_rows = min(_effective_size(weights[side]) for side in sides)
    share = max(weights[side].max() / weights[side].sum() for side in sides)
    n_subjects = np.inf
    if (subjects := design.clusters) is not None:
        n_subjects = min(_effective_size(np.bincount(subjects[x], weights[x])) for x in sides)
    if n_rows < _MIN_EFFECTIVE_ROWS:
        cause = f"One sample's weights leave it worth only {n_rows:.0f} rows"
    elif n_subjects < _MIN_EFFECTIVE_SUBJECTS:
        cause = f"One sample's weights leave it worth only {n_subjects:.0f} {design.terms.unit}s"
    elif share > _MAX_ROW_SHARE:
        cause = f"One row has {share:.0%} of its sample's weight"
    else:
        return
    remedy = "so the p-value can be too small. Collect more, or trim the largest weights."
    yield ReportWarning("small_effective_size", (), f"{cause}, {remedy}")


def _effective_size(weights: np.ndarray) -> float:
    """Return the effective size of L. Kish (1965), "Survey Sampling"."""
    return float(weights.sum() ** 2 / (weights @ weights))
