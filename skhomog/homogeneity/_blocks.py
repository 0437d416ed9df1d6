"""Deal rows, or whole subjects, into blocks that keep the samples' proportions."""

from typing import NamedTuple

import numpy as np


class Split(NamedTuple):
    """Rows to learn from and rows to score, each in random order."""

    train: np.ndarray
    test: np.ndarray
    ranked: np.ndarray | None  # with subjects: a line for each, of positions in ``test``


def check_sample_sizes(positive: np.ndarray, minimum: int, unit: str = "row") -> None:
    """Refuse a sample with fewer than ``minimum`` rows or subjects."""
    smaller = int(np.bincount(positive, minlength=2).min())
    if smaller < minimum:
        raise ValueError(
            f"One sample has only {smaller} {unit}{'s' * (smaller != 1)}, and this test needs at "
            f"least {minimum} in each. Collect more{', or lower n_splits' * bool(minimum > 2)}."
        )


def deal_blocks(
    positive: np.ndarray, train_size: float, n_splits: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Return the positions in a training block and in ``n_splits`` equal blocks after it.

    Every block has some of each sample, in random order: a row's place must not give it away.
    """
    check_sample_sizes(positive, n_splits + 1)
    shares = []
    for members in map(np.flatnonzero, (positive, ~positive)):
        rng.shuffle(members)
        n_train = min(max(round(train_size * len(members)), 1), len(members) - n_splits)
        shares.append([members[:n_train], *np.array_split(members[n_train:], n_splits)])
    return [rng.permutation(np.concatenate(pair)) for pair in zip(*shares, strict=True)]


def rows_per_subject(subjects: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a matrix with the same number of random rows for each subject.

    A summary of ten rows varies less than one of two, so subjects are exchangeable only when
    each is seen through as many rows as the smallest has.
    """
    shuffled = rng.permutation(len(subjects))
    by_subject = shuffled[np.argsort(subjects[shuffled], kind="stable")]
    sizes = np.bincount(subjects)
    return by_subject[(np.cumsum(sizes) - sizes)[:, None] + np.arange(sizes.min())]


def forward_splits(
    positive: np.ndarray,
    subjects: np.ndarray | None,
    train_size: float,
    n_splits: int,
    rng: np.random.Generator,
) -> tuple[list[Split], list[int]]:
    """Return splits that test each block after those before it, and the blocks' sizes."""
    if subjects is None:
        dealt = blocks = deal_blocks(positive, train_size, n_splits, rng)
        ranked: list[np.ndarray | None] = [None] * len(blocks)
    else:
        chosen = rows_per_subject(subjects, rng)
        check_sample_sizes(positive[chosen[:, 0]], n_splits + 1, "subject")
        dealt = deal_blocks(positive[chosen[:, 0]], train_size, n_splits, rng)
        blocks = [rng.permutation(np.flatnonzero(np.isin(subjects, each))) for each in dealt]
        place_in_block = np.empty(len(subjects), dtype=int)
        for block in blocks:
            place_in_block[block] = np.arange(len(block))
        ranked = [place_in_block[chosen[each]] for each in dealt]
    splits = [
        Split(np.concatenate(blocks[:j]), blocks[j], ranked[j]) for j in range(1, n_splits + 1)
    ]
    return splits, [len(each) for each in dealt]
