"""
How many rows do I need?
========================

We plan to compare two clinics' diabetes patients on five measures, and would not want to miss a
difference of 7 mm Hg in blood pressure. How many patients from each give an 80% chance of finding
it? An earlier study shows how such patients vary.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_diabetes

from skhomog import AdaptiveTest, power_curve, sample_size
from skhomog.plot import PowerCurveDisplay

earlier = load_diabetes(as_frame=True, scaled=False).data[["age", "bmi", "bp", "s1", "s6"]]


def clinics(n_per_sample, random_state):
    """Draw both clinics from the one study. Noise hides the grid of the recorded values."""
    patients = earlier.sample(2 * n_per_sample, random_state=random_state)
    patients += 0.1 * earlier.std().to_numpy() * random_state.normal(size=patients.shape)
    a, b = patients[::2], patients[1::2]
    return a, b.assign(bp=b.bp + 7)


test = AdaptiveTest(n_permutations=99)
needed = sample_size(test, clinics, size_range=(20, len(earlier) // 2), n_runs=200, random_state=0)
print(needed)

# %%
# A power curve shows what fewer patients would give. More runs narrow its band, and ``n_jobs=-1``
# shares them among your cores.

curve = power_curve(
    test,
    clinics,
    param_name="n_per_sample",
    param_range=[20, 60, 110, 200],
    n_runs=40,
    random_state=0,
)
_, ax = plt.subplots(layout="constrained")
PowerCurveDisplay(curve, name="Power curve").plot(ax)
ax.plot(needed.size, needed.power, "*", color="black", ms=12, label="Patients needed for 80%")
ax.set_xlabel("Patients from each clinic")
_ = ax.legend()
