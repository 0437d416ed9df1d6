"""
How many rows do I need?
========================

We plan to compare two clinics' diabetes patients on five measures, and would not want to miss a
difference of 7 mm Hg in blood pressure. How many patients from each give an 80% chance of finding
it? An earlier study shows how such patients vary.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_diabetes

from skhomog import AdaptiveTest, LDAStudentTest, power_curve
from skhomog.plot import PowerCurveDisplay

earlier = load_diabetes(as_frame=True, scaled=False).data[["age", "bmi", "bp", "s1", "s6"]]


def clinics(n_per_sample, random_state):
    """Draw both clinics from the one study. Noise hides the grid of the recorded values."""
    patients = earlier.sample(2 * n_per_sample, random_state=random_state)
    patients += 0.1 * earlier.std().to_numpy() * random_state.normal(size=patients.shape)
    a, b = patients[::2], patients[1::2]
    return a, b.assign(bp=b.bp + 7)


tests = {"AdaptiveTest": AdaptiveTest(n_permutations=99), "LDA-Student": LDAStudentTest()}
_, ax = plt.subplots(layout="constrained")
for name, test in tests.items():
    curve = power_curve(
        test,
        clinics,
        param_name="n_per_sample",
        param_range=[40, 80, 140, 220],
        n_runs=50,
        random_state=0,
    )
    PowerCurveDisplay(curve, name=name).plot(ax)
    low, _ = curve.interval()
    enough = [size for size, power in zip(curve.param_range, low, strict=True) if power >= 0.8]
    print(f"{name}: the whole band is above 80% at {enough} rows")
ax.axhline(0.8, color="black", linewidth=0.8)
_ = ax.set_xlabel("Patients from each clinic")

# %%
# Take the first size whose whole band clears the line. LDA-Student needs more rows, as it spends
# half of them on learning a direction. More runs narrow the bands, and ``n_jobs=-1`` shares them
# among your cores.
