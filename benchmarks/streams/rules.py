"""Alarm rules of drift dashboards, written from their documentation.

Each takes the reference periods and returns a function from a batch to the columns that it flags.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import jensenshannon

Monitor = Callable[[pd.DataFrame], list[str]]


def _is_number(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and values.nunique() > 5


def _distance_from(reference: pd.Series, scaled: bool) -> Callable[[pd.Series], float]:
    if _is_number(reference):
        known = np.sort(reference.dropna().to_numpy(float))
        known = known[:: max(len(known) // 4000, 1)]
        if scaled:
            return lambda x: stats.wasserstein_distance(known, x.dropna()) / known.std()
        return lambda x: stats.ks_2samp(known, x.dropna(), method="asymp").statistic
    shares = reference.value_counts()
    return lambda x: jensenshannon(*shares.align(x.value_counts(), fill_value=0))


def fixed_threshold(periods: list[pd.DataFrame]) -> Monitor:
    """Scaled Wasserstein or Jensen-Shannon distance of 0.1, as Evidently does on large samples."""
    reference = pd.concat(periods)
    distances = {name: _distance_from(reference[name], scaled=True) for name in reference}
    return lambda batch: [name for name, far in distances.items() if far(batch[name]) >= 0.1]


def three_sigma(periods: list[pd.DataFrame]) -> Monitor:
    """The reference periods' mean distance plus three standard deviations, as NannyML does."""
    reference = pd.concat(periods)
    distances = {name: _distance_from(reference[name], scaled=False) for name in reference}
    usual = {name: [far(each[name]) for each in periods] for name, far in distances.items()}
    limits = {name: np.mean(seen) + 3 * np.std(seen) for name, seen in usual.items()}
    return lambda batch: [
        name for name, far in distances.items() if far(batch[name]) > limits[name]
    ]


RULES = {rule.__name__: rule for rule in (fixed_threshold, three_sigma)}
