"""Compare the monitor's delay, without periods, with its peers' at an equal false-alarm rate.

    python benchmarks/decisions/monitor_delay.py

It needs river, and writes results/monitor_delay.csv. A stream has ten normal columns, a reference
of 1,000 rows and 100 batches of 50. The first column changes at batch 81. Each peer watches every
column, at the most sensitive setting that alarms on no more clean streams than the monitor did.
"""

from copy import deepcopy

import numpy as np
from river import drift
from running import main, repeat
from scipy import stats

from skhomog import DriftMonitor

N_CALM, N_LATE, SIZE, N_COLUMNS = 80, 20, 50, 10
CHANGES = {
    "No change": lambda x: x,
    "0.5 sd": lambda x: x + 0.5,
    "0.25 sd": lambda x: x + 0.25,
    "Spread times 1.5": lambda x: 1.5 * x,
}
NEVER = np.inf
N_HALVINGS = 8  # of the range of a peer's setting


def draw(rng):
    """Return the reference, the calm batches, and the late ones under each change."""
    reference = rng.normal(size=(1000, N_COLUMNS))
    calm, late = np.split(rng.normal(size=(N_CALM + N_LATE, SIZE, N_COLUMNS)), [N_CALM])
    endings = [np.dstack([change(late[..., :1]), late[..., 1:]]) for change in CHANGES.values()]
    return reference, calm, endings


def first(alarms):
    return next((1 + j for j, alarm in enumerate(alarms) if alarm), NEVER)


def ours(rng):
    """Return the delay under each change, which is 0 after an early alarm."""
    reference, calm, endings = draw(rng)
    monitor = DriftMonitor(random_state=rng).fit(reference)
    if any(monitor.update(batch).alarm for batch in calm):
        return [0] * len(endings)
    return [first(x.alarm for x in map(deepcopy(monitor).update, late)) for late in endings]


def kolmogorov(rng, setting, n_endings):
    """With equal sizes throughout, a Bonferroni level is a limit on the largest statistic."""
    reference, calm, endings = draw(rng)
    ordered, steps = np.sort(reference, axis=0).T, (np.arange(SIZE) + 0.5) / SIZE

    def alarms(batches):
        values = np.sort(batches, axis=1).transpose(2, 0, 1)
        shares = np.array(list(map(np.searchsorted, ordered, values))) / len(reference)
        return np.abs(shares - steps).max(axis=(0, 2)) + 0.5 / SIZE > setting

    statistic = stats.ks_2samp(reference, calm[0], axis=0).statistic.max()
    assert alarms(calm[:1])[0] == (statistic > setting)
    if alarms(calm).any():
        return [0] * n_endings
    return [first(alarms(late)) for late in endings[:n_endings]]


def row_by_row(make):
    def delays(rng, setting, n_endings):
        reference, calm, endings = draw(rng)

        def fires(detectors, rows):
            for detector, values in zip(detectors, rows.T.tolist(), strict=True):
                for value in values:
                    detector.update(value)
                    if detector.drift_detected:
                        return True
            return False

        detectors = [make(setting) for _ in range(N_COLUMNS)]
        for detector, values in zip(detectors, reference.T.tolist(), strict=True):
            for value in values:
                detector.update(value)
        if fires(detectors, np.vstack(calm)):
            return [0] * n_endings
        branches = ((deepcopy(detectors), late) for late in endings[:n_endings])
        return [first(fires(own, batch) for batch in late) for own, late in branches]

    return delays


# Each with a range of settings, from too sensitive to too dull.
PEERS = {
    "Kolmogorov-Smirnov, Bonferroni": (kolmogorov, 0.25, 0.45),
    "river's ADWIN": (row_by_row(lambda x: drift.ADWIN(delta=np.exp(-x))), 0, 20),
    "river's Page-Hinkley, set for 0.5 sd": (
        row_by_row(lambda x: drift.PageHinkley(delta=0.25, threshold=x)),
        15,
        45,
    ),
}


def describe(name, delays):
    medians = np.median(delays[delays[:, 0] > 0, 1:], axis=0)
    texts = (f"{x:g}" if x < NEVER else f"over {N_LATE}" for x in medians)
    return name, f"{np.mean(delays[:, 0] < NEVER):.1%}", *texts


def delay(options):
    yield "Monitor", "Any false alarm", *[*CHANGES][1:]
    delays = repeat(ours, options)
    yield describe("DriftMonitor", delays)
    n_false = np.sum(delays[:, 0] < NEVER)
    for name, (peer, low, high) in PEERS.items():
        for _ in range(N_HALVINGS):
            middle = (low + high) / 2
            is_dull = np.sum(repeat(peer, options, middle, 1) < NEVER) <= n_false
            low, high = (low, middle) if is_dull else (middle, high)
        yield describe(name, repeat(peer, options, high, len(CHANGES)))


if __name__ == "__main__":
    main(__doc__, {"monitor_delay": (delay, 200)})
