"""Split rows, or whole clusters, into blocks that keep the samples' proportions."""

from typing import NamedTuple

import numpy as np

from skhomog._design._design import Design, check_smallest

_MIN_PER_BLOCK = 4  # A stratum that would give a block fewer units is kept whole, if others are.


class Split(NamedTuple):
    """Rows to learn from and rows to score, each in random order."""

    train: np.ndarray
    test: np.ndarray


def check_sample_sizes(labels: np.ndarray, minimum: int, unit: str = "row") -> None:
    """Refuse a sample with fewer than ``minimum`` rows or subjects."""
    check_smallest(int(np.bincount(labels, minlength=2).min()), minimum, unit)


def split_rows(
    positive: np.ndarray, train_size: float, n_splits: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Return the positions in a training block and in ``n_splits`` equal blocks after it.

    Every block has some of each sample, in random order: a row's place must not give it away.
    """
    check_sample_sizes(positive, n_splits + 1)
    shares = []
    for members in map(np.flatnonzero, (positive, ~positive)):
        rng.shuffle(members)
        n_train = _count_training(len(members), train_size, n_splits)
        shares.append([members[:n_train], *np.array_split(members[n_train:], n_splits)])
    return [rng.permutation(np.concatenate(pair)) for pair in zip(*shares, strict=True)]


def forward_splits(
    design: Design, train_size: float, n_splits: int, rng: np.random.Generator
) -> tuple[list[Split], list[int]]:
    """Return splits that test each block after those before it, and the blocks' sizes."""
    if design.clusters is None and design.strata is None and design.unit_ids is None:
        blocks = split_rows(design.is_b, train_size, n_splits, rng)
        sizes = list(map(len, blocks))
    else:
        blocks, sizes = _split_clusters(design, train_size, n_splits, rng)
    return [Split(np.concatenate(blocks[:j]), blocks[j]) for j in range(1, n_splits + 1)], sizes


def _split_clusters(
    design: Design, train_size: float, n_splits: int, rng: np.random.Generator
) -> tuple[list[np.ndarray], list[int]]:
    """Assign whole clusters, or whole small strata, to blocks. Return the rows and the sizes."""
    clusters = design.cluster_ids
    strata = np.zeros(len(design), dtype=int) if design.strata is None else design.strata
    drawn = design.drawn
    # A cluster's drawn rows are in one stratum.
    strata_of = np.full(clusters.max() + 1, -1)
    strata_of[clusters[drawn]] = strata[drawn]
    is_small = np.bincount(strata_of[strata_of >= 0]) < _MIN_PER_BLOCK * (n_splits + 1)
    groups = np.arange(len(strata_of))
    if is_small.sum() >= _MIN_PER_BLOCK * (n_splits + 1):
        groups = np.where(is_small[strata_of] & (strata_of >= 0), len(groups) + strata_of, groups)
    groups = groups[clusters]

    holds = np.zeros((2, groups.max() + 1), dtype=bool)
    holds[design.labels[drawn], groups[drawn]] = True
    group_strata = np.zeros(holds.shape[1], dtype=int)
    group_strata[groups[drawn]] = strata[drawn]
    classes = [holds[0] & holds[1], holds[1] & ~holds[0], holds[0] & ~holds[1]]
    check_sample_sizes(np.nonzero(holds)[0], n_splits + 1, design.unit_name)

    block_of = np.full(holds.shape[1], -1)
    n_mixed = classes[0].sum()
    for members in map(np.flatnonzero, classes):
        members = rng.permutation(members)
        members = members[np.argsort(group_strata[members], kind="stable")]
        # A few groups of one sample fill the blocks that a few mixed ones have not reached.
        first = 0 if classes[0][members].all() else n_mixed
        block_of[members] = _assign_blocks(len(members), train_size, n_splits, first)
    in_block = np.where(clusters >= 0, block_of[groups], -1)
    blocks = [rng.permutation(np.flatnonzero(in_block == j)) for j in range(n_splits + 1)]
    return blocks, np.bincount(block_of[block_of >= 0]).tolist()


def _assign_blocks(n: int, train_size: float, n_splits: int, first: int) -> np.ndarray:
    """Return a block for each of ``n`` groups, interleaved so that strata are spread evenly."""
    if n <= n_splits:
        return (first + np.arange(n)) % (n_splits + 1)
    n_train = _count_training(n, train_size, n_splits)
    sizes = [n_train, *map(len, np.array_split(np.arange(n - n_train), n_splits))]
    positions = np.concatenate([(np.arange(size) + 0.5) / size for size in sizes])
    return np.repeat(np.arange(n_splits + 1), sizes)[np.argsort(positions, kind="stable")]


def _count_training(n: int, train_size: float, n_splits: int) -> int:
    return min(max(round(train_size * n), 1), n - n_splits)
