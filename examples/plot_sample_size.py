"""
How many rows do I need?
========================

We expect a shift of half a standard deviation, spread over five columns. How many rows in each
sample give an 80% chance of detecting it?
"""

from functools import partial

import matplotlib.pyplot as plt

from skhomog import LDAStudentTest, MMDTest, power_curve
from skhomog.datasets import sample_shifted_gaussians
from skhomog.plot import PowerCurveDisplay

sampler = partial(sample_shifted_gaussians, n_features=5, shift=0.5)
tests = {"MMD": MMDTest(n_permutations=99), "LDA-Student": LDAStudentTest()}

_, ax = plt.subplots(layout="constrained")
for name, test in tests.items():
    curve = power_curve(
        test,
        sampler,
        param_name="n_per_sample",
        param_range=[25, 75, 150, 225, 300],
        n_runs=60,
        random_state=0,
    )
    PowerCurveDisplay(curve, name=name).plot(ax)
    low, _ = curve.interval()
    enough = [size for size, power in zip(curve.param_range, low, strict=True) if power >= 0.8]
    print(f"{name}: the whole band is above 80% at {enough} rows")
ax.axhline(0.8, color="black", linewidth=0.8)
_ = ax.set_xlabel("Rows in each sample")

# %%
# Take the first size whose whole band clears the line. LDA-Student needs more rows, as it spends
# half of them on learning a direction. More runs narrow the bands, and ``n_jobs=-1`` shares them
# among your cores.
