"""
Where does feature selection go?
================================

We compare two samples of 500 columns, and want to keep the ten most promising. The selector reads
the labels. Does it matter whether it stands before the test or inside it?

Both samples come from one distribution here, so a valid test rejects 5% of the time.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from skhomog import ScoreBasedMWWTest

rng = np.random.default_rng(0)
y = np.repeat([0, 1], 50)
pvalues = {"Selector inside the test": [], "Selector before the test": []}
for seed in range(100):
    X = rng.normal(size=(100, 500))
    estimator = make_pipeline(SelectKBest(), LogisticRegression())
    inside = ScoreBasedMWWTest(estimator, random_state=seed).fit(X, y)
    selected = SelectKBest().fit_transform(X, y)
    before = ScoreBasedMWWTest(LogisticRegression(), random_state=seed).fit(selected, y)
    pvalues["Selector inside the test"].append(inside.pvalue_)
    pvalues["Selector before the test"].append(before.pvalue_)

_, ax = plt.subplots(layout="constrained")
for name, values in pvalues.items():
    print(f"{name}: {np.mean(np.array(values) <= 0.05):.0%} false alarms")
    ax.ecdf(values, label=name)
ax.plot([0, 1], [0, 1], "k:", label="A valid test, on average")
ax.set(xlabel="Level", ylabel="Share of runs that reject")
_ = ax.legend()

# %%
# Inside. There the selector sees only the training rows. Placed before the test, it picks the
# columns that happen to differ on the held-out rows too, and the test confirms its luck.
#
# A test cannot see what was done by hand, as here. After a selector in a pipeline it can, and
# reading its ``pvalue_`` raises an error that says where the step should go.
