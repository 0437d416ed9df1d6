"""Test one true difference and one random halving of a real table. Needs only skhomog."""

import numpy as np
from sklearn.datasets import load_breast_cancer

from skhomog import homogeneity_test

tumours = load_breast_cancer()
X, is_benign = tumours.data, tumours.target == 1

print("== Benign against malignant tumours ==")
report = homogeneity_test(X[is_benign], X[~is_benign], random_state=0)
print(report)
print(
    "The leading columns are",
    ", ".join(tumours.feature_names[x] for x in report.columns["column"][:3]),
)

print("\n== One random half of the tumours against the other ==")
halves = np.array_split(np.random.default_rng(0).permutation(X), 2)
print(homogeneity_test(*halves, random_state=0))
