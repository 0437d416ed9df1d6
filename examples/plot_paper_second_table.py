"""
The paper's second table
========================

On shifted Gaussians, Clémençon, Depecker and Vayatis (2009) report that their test beats the
kernel tests. Does it? They give neither the covariance nor the sample size; we take the identity
and 1,000 rows a side. This is a quick setting, with six runs of one line of the table.
:doc:`/papers` has all eight lines at the paper's 150 runs.
"""

# %%
# How far apart are the samples?
# ------------------------------
# The best score projects on the shift, and its ROC curve is known.

from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import norm

from skhomog import KFDATest, MMDTest, ScoreBasedMWWTest, TreeRank, estimate_power
from skhomog.datasets import sample_shifted_gaussians

false_positives = np.linspace(0, 1, 200)
_, ax = plt.subplots(figsize=(5.5, 5.5), layout="constrained")
for shift, color in {0.2: "black", 0.1: "blue", 0.08: "green", 0.05: "red"}.items():
    label = f"Shift {shift}: AUC {norm.cdf(shift / 2**0.5):.3f}"
    true_positives = norm.cdf(norm.ppf(false_positives) + shift)
    ax.plot(false_positives, true_positives, color=color, linewidth=1, label=label)
ax.plot([0, 1], [0, 1], ":", color="grey")
ax.set(xlabel="False positive rate", ylabel="True positive rate", aspect="equal")
_ = ax.legend()

# %%
# How often does each test reject?
# --------------------------------
# The shift is 0.2, in ten columns.

sampler = partial(sample_shifted_gaussians, 1000, n_features=10, shift=0.2)
for name, test, printed in [
    ("MMD, bootstrap", MMDTest(pvalue_method="bootstrap", n_permutations=99), 0.86),
    ("MMD, Pearson", MMDTest(pvalue_method="pearson"), 0.86),
    ("KFDA", KFDATest(n_permutations=99), 0.64),
    ("MWW, TreeRank", ScoreBasedMWWTest(TreeRank()), 0.90),
]:
    result = estimate_power(test, sampler, n_runs=6, random_state=0)
    low, high = result.interval()
    print(f"{name:15}{result.rate:5.0%} ({low:.0%} to {high:.0%}), printed {printed:.0%}")

# %%
# Could a better ranker reach the printed figures?
# ------------------------------------------------
# No test on 500 held-out rows a side beats a z test that is told the true direction.

for shift, printed in {0.2: 0.90, 0.1: 0.58, 0.08: 0.42, 0.05: 0.18}.items():
    ceiling = norm.sf(norm.isf(0.05) - shift * np.sqrt(500 / 2))
    print(f"Shift {shift:4}: at most {ceiling:.0%}, printed {printed:.0%}")

# %%
# At this size the kernel tests come near their printed power, and the rank test does not. Two of
# its printed figures are above what any ranker could reach.
