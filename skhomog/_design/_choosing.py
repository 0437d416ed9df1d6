"""Choose the design that a test's arguments describe."""

from dataclasses import replace
from typing import Any

import numpy as np

from skhomog._data import (
    Arguments,
    Samples,
    Table,
    number_subjects,
    pool_samples,
    read_covariates,
    read_table,
    read_times,
    read_weights,
)
from skhomog._design._design import Design
from skhomog._design._given import (
    balance_strata,
    find_copies,
    find_strata,
    fit_other_columns,
    regression_inputs,
    strata_overlap,
)
from skhomog._design._order import Dependence, find_dependence, stationary_features
from skhomog._design._subjects import draw_subjects, find_subject_column
from skhomog._design._time import MIN_BLOCKS, cut_blocks
from skhomog._design._weighted import Adjusted, Weighted
from skhomog._stats import effective_size, estimate_propensity
from skhomog._utils import count_of

_MIN_INFERRED_BLOCKS = 6  # Of each sample. Six a side can reach a p-value of 0.002.


def choose_design(
    labels: np.ndarray,
    table: Table | None,
    arguments: Arguments,
    rng: np.random.Generator,
    n_parts: int = 1,
) -> Design:
    """Return the design of rows with these labels. Only approximate ones use the table's values.

    Without design arguments, rows count as independent unless their ids or order show otherwise.
    ``n_parts`` is the number of parts that the test will split them into.
    """
    arguments.check()
    design = _choose(labels, table, arguments, rng, n_parts)
    if not (n_unused := int(np.sum(~design.is_compared))) or design.unit_name == "block":
        return design
    unused = f"without {count_of(n_unused, 'row')} that had no counterpart"
    return replace(design, detail=f"{design.detail}, {unused}")


def choose_lazy_design(samples: Samples, rng: np.random.Generator) -> Design:
    """Return the design of rows drawn from lazy tables, and say if it fails for all the rows.

    Sums over partitions can neither join spellings nor keep neighbouring rows together.
    """
    assert samples.draws is not None
    labels, table = samples.labels, samples.require_table()
    if table.respellings:
        design = choose_design(labels, table, samples.arguments, rng)
        return replace(design, lazy_obstacle="spelling")
    first_rows, first_labels, _ = pool_samples(*samples.draws.first_rows())
    if samples.arguments.time is None and (
        find_dependence(table, labels) or find_dependence(read_table(first_rows), first_labels)
    ):
        design = choose_design(labels, table, samples.arguments, rng)
        return replace(design, is_exact=False, lazy_obstacle="order")
    return Design(labels, 2)


def _choose(
    labels: np.ndarray,
    table: Table | None,
    arguments: Arguments,
    rng: np.random.Generator,
    n_parts: int,
) -> Design:
    design = Design(labels, int(labels.max()) + 1)
    if "time" in arguments.passed:
        design = _in_blocks(design, table, read_times(arguments.time, len(labels))[0])
    elif arguments.groups is not None:
        design = _of_subjects(design, number_subjects(arguments.groups, labels))
    elif table and arguments.time is None:
        if (position := find_subject_column(table, labels)) is not None:
            # A row without an id is a subject of its own.
            subjects = np.unique(table.values[:, position], return_inverse=True, equal_nan=False)[1]
            design = replace(_of_subjects(design, subjects), id_columns=(table.names[position],))
        elif dependence := find_dependence(table, labels):
            design = _in_order(design, table, dependence, n_parts, has_gaps=not arguments.passed)
    if arguments.given is not None:
        return _given(design, table, arguments.given, rng)
    if arguments.weights is not None:
        weights = read_weights(arguments.weights, labels)
        # Equal weights change nothing, and leave the test exact.
        if any(np.ptp(weights[labels == sample]) for sample in range(design.n_samples)):
            return _weighted(design, weights)
    return _draw_units(design, None, rng)


def _of_subjects(design: Design, subjects: np.ndarray) -> Design:
    return replace(design, clusters=subjects, assumes="independent subjects", unit_name="subject")


def _draw_units(design: Design, strata: np.ndarray | None, rng: np.random.Generator) -> Design:
    """Choose the rows that represent each cluster, and the strata that it is permuted in."""
    if design.clusters is None:
        return replace(design, strata=strata, matches=strata)
    unit_ids, drawn_strata, kinds, is_paired = draw_subjects(
        design.clusters, design.labels, strata, rng
    )
    is_drawn = unit_ids >= 0
    low, high = kinds[is_drawn].min() // 2, kinds[is_drawn].max() // 2
    rows = count_of(high, "row") if low == high else f"{low:,} to {high:,} rows"
    clauses = [design.detail, f"on {rows} of each {design.unit_name}"]
    matches, assumes = strata, design.assumes
    if n_paired := len(np.unique(design.clusters[is_drawn & is_paired])):
        where = "both samples" if design.n_samples == 2 else "several samples"
        clauses.append(f"{n_paired:,} of them in {where}")
        matches = np.where(is_paired & is_drawn, design.clusters, -1)
        if design.subjects is not None:
            assumes += ", each compared with itself where it can be"
    return replace(
        design,
        unit_ids=unit_ids,
        strata=drawn_strata if np.ptp(drawn_strata[is_drawn]) else None,
        kinds=kinds,
        matches=matches,
        assumes=assumes,
        detail=", ".join(filter(None, clauses)),
    )


def _in_order(
    design: Design, table: Table, dependence: Dependence, n_parts: int, has_gaps: bool
) -> Design:
    """Treat the row order as time. Weights and regressions need every row, so leave no gaps."""
    # Enough blocks to find a plain difference, since nobody asked for any. A split halves them.
    fewest = _MIN_INFERRED_BLOCKS if n_parts == 1 else max(2 * MIN_BLOCKS, n_parts)
    design = _in_blocks(design, table, dependence.times, dependence.positions, fewest)
    clusters, order = design.cluster_ids.copy(), np.argsort(dependence.times, kind="stable")
    if not has_gaps:
        clusters[order] = np.maximum.accumulate(clusters[order]).clip(0)
    return replace(
        design,
        clusters=clusters,
        detail=design.detail.replace("of time", "of neighbouring rows"),
        dependent_columns=tuple(table.names[position] for position in dependence.positions),
    )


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
    features = stationary_features(table, times, columns)
    for sample in range(design.n_samples):
        features[design.labels == sample] -= features[design.labels == sample].mean(axis=0)
    blocks, are_short = cut_blocks(times, design.labels, features, fewest)
    used = blocks >= 0
    counts = [len(np.unique(blocks[used & (design.labels == k)])) for k in range(design.n_samples)]
    return replace(
        design,
        clusters=blocks,
        is_exact=False,
        assumes="a stationary process with short memory",
        unit_name="block",
        detail=f"in {count_of(len(np.unique(blocks[used])), 'block')} of time",
        fewest_blocks=min(counts),
        has_short_blocks=are_short,
    )


def _given(design: Design, table: Table | None, given: Any, rng: np.random.Generator) -> Design:
    covariates, is_category = read_covariates(given, design.labels)
    copies = find_copies(table, covariates)
    design = replace(design, covariates=covariates, is_category=is_category, copies=copies)
    strata = find_strata(covariates, is_category, design.labels, design.cluster_ids)
    if strata is not None:
        design = replace(
            design,
            weights=balance_strata(strata, design.is_b) if design.n_samples == 2 else None,
            detail=f"within {strata.max() + 1:,} {'strata' if strata.any() else 'stratum'}",
            overlap=strata_overlap(strata, design.labels),
        )
        return _draw_units(design, strata, rng)
    adjusted = replace(
        Adjusted(**vars(design)),
        is_exact=False,
        assumes=f"{design.assumes}, and that regression captures what is given",
        detail="adjusted by regression",
    )
    if design.n_samples > 2:  # Such a design is tested a pair of samples at a time.
        return adjusted
    inputs = regression_inputs(covariates, is_category)
    fitted = fit_other_columns(table, copies, inputs, design.clusters, rng)
    propensity = estimate_propensity(inputs, fitted, design.is_b, design.clusters, rng)
    return replace(
        adjusted,
        weights=np.where(design.is_b, 1 - propensity, propensity),
        overlap=np.mean(propensity * (1 - propensity)) / design.is_b.var(),
        inputs=inputs,
        fitted=fitted,
        propensity=propensity,
    )


def _weighted(design: Design, weights: np.ndarray) -> Design:
    # However alike a subject's rows are, it counts at least as one row of their whole weight.
    sides = [design.labels == sample for sample in range(design.n_samples)]
    sizes = tuple(effective_size(np.bincount(design.cluster_ids[x], weights[x])) for x in sides)
    listed = " and ".join(f"{size:,.0f}" for size in sizes)
    return replace(
        Weighted(**vars(design)),
        unit_ids=None if weights.all() else np.where(weights > 0, np.arange(len(design)), -1),
        weights=weights,
        is_exact=False,
        assumes=f"{design.assumes}, with weights that are not extreme",
        detail=f"weighted, with effective sample sizes of {listed} {design.unit_name}s",
        effective_size=sizes,
    )
