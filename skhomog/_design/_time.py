"""Cut time into blocks, with gaps between them, that are nearly independent.

The series that matters is the *contrast*: at each moment, what its rows add to a difference between
the samples. For two stretches that is the series itself. For two sensors read together it is their
difference, and for days assigned at random it has no memory, however much the weather has.
"""

import numpy as np
from scipy import sparse

from skhomog._stats import find_memory, remove_cycles

# Both lengths are multiples of the estimated memory, which errs on the long side. Longer blocks
# would be nearer to independent but fewer, and these gaps cost a fifth of the rows.
_BLOCK_LENGTH = 4
_GAP_LENGTH = 1
MIN_BLOCKS = 4  # a side, the fewest that can reject at 0.05
_AMPLE_BLOCKS = 60  # More add little power, and longer ones guard against memory that went unseen.
_MAX_MOMENTS = 20_000  # steps of the time grid, which bounds the cost of estimating the memory
_MAX_MOMENTS_PER_TIME = 8  # A finer grid would be mostly empty, with few neighbours to correlate.
_MAX_PAUSE = 0.05  # of the distinct times: a longer pause is as good as an endless one
_MIN_PAUSE_CAP = 7  # steps, so that a short daily series keeps its weekends and its weekly cycle


def cut_blocks(
    times: np.ndarray, labels: np.ndarray, features: np.ndarray, fewest: int
) -> tuple[np.ndarray, bool]:
    """Return each row's block, or -1 in a gap, and whether the series was too short for them.

    The blocks' length is chosen from ``features``, which must be centred within each sample.
    """
    moments = number_moments(times)
    n_moments, n_samples = moments.max() + 1, labels.max() + 1
    cells = labels * n_moments + moments
    counts = np.bincount(cells, minlength=n_samples * n_moments).reshape(n_samples, -1)
    entries = np.ones(len(cells)), (cells, np.arange(len(cells)))
    sums = sparse.csr_array(entries, (counts.size, len(cells))) @ features
    sums, period = remove_cycles(sums.reshape(n_samples, n_moments, -1), counts)

    shares = counts.sum(axis=1) / counts.sum()
    contrasts = (sums - shares[:, None, None] * sums.sum(axis=0))[int(n_samples == 2) :]
    runs = _find_runs(counts)
    is_interleaved = len(runs) >= np.count_nonzero(counts.sum(axis=0)) / 3
    # Between stretches, a memory too faint to prove would still add false alarms.
    memory = find_memory(
        np.hstack(contrasts), counts.sum(axis=0) > 0, is_conservative=not is_interleaved
    )
    gap, length = round(_GAP_LENGTH * memory), max(round(_BLOCK_LENGTH * memory), 1)
    span = min(int(np.ptp(np.flatnonzero(each))) + 1 for each in counts)
    if needs_blocks := memory > 0 or not is_interleaved:
        length = max(length, span // _AMPLE_BLOCKS)
    if period and needs_blocks:
        length = round(max(round(length / period), 1) * period)
        # Gaps of whole cycles keep blocks in step, which matters where rows come in bursts.
        gap = round(np.ceil(gap / period) * period) if gap > period / 2 else gap

    is_stretched = len(runs) <= 2 * n_samples and not (np.count_nonzero(counts, axis=0) > 1).any()
    runs = runs if is_stretched else np.array([[0, n_moments]])
    room = span // (fewest if is_stretched else 2 * fewest)
    if is_cramped := length + gap > max(room, 1):
        gap = room // (_BLOCK_LENGTH + _GAP_LENGTH)
        length = max(room - gap, 1)
    return _lay_blocks(runs, n_moments, length, gap)[moments], bool(is_cramped)


def number_moments(times: np.ndarray) -> np.ndarray:
    """Put times on a grid of equal steps. Rows that share a time share a moment."""
    distinct, places = np.unique(times, return_inverse=True)
    gaps = np.diff(distinct)
    if not len(gaps):
        raise ValueError("time has one value. Pass each row's own time, or leave time out.")
    step = np.median(gaps)
    if np.mean(np.abs(gaps / step - 1) < 0.15) >= 0.5:  # as even as months are
        steps = np.where(gaps < step / 2, gaps / step, np.rint(gaps / step))
    else:
        steps = gaps / gaps.clip(max=np.quantile(gaps, 0.99)).mean()
    longest = max(_MAX_PAUSE * len(distinct), _MIN_PAUSE_CAP)
    positions = np.append(0, steps.clip(max=longest).cumsum())
    n_moments = min(_MAX_MOMENTS_PER_TIME * len(distinct), _MAX_MOMENTS)
    return (positions // np.ceil((positions[-1] + 1) / n_moments)).astype(int)[places]


def _find_runs(counts: np.ndarray) -> np.ndarray:
    """Return the start and stop of each run of moments that one sample has to itself."""
    occupied = np.flatnonzero(counts.any(axis=0))
    owners = counts.argmax(axis=0)[occupied]
    is_shared = np.count_nonzero(counts, axis=0)[occupied] > 1
    breaks = np.flatnonzero((np.diff(owners) != 0) | is_shared[1:] | is_shared[:-1])
    return np.column_stack(
        [occupied[np.append(0, breaks + 1)], occupied[np.append(breaks, -1)] + 1]
    )


def _lay_blocks(runs: np.ndarray, n_moments: int, length: int, gap: int) -> np.ndarray:
    """Lay whole blocks in each run. What is left over widens the gaps."""
    blocks, n_laid = np.full(n_moments, -1), 0
    for start, stop in runs.tolist():
        n_blocks = (stop - start) // (length + gap)
        for first in np.linspace(start, stop, n_blocks, endpoint=False).astype(int).tolist():
            blocks[first : first + length] = n_laid
            n_laid += 1
    return blocks
