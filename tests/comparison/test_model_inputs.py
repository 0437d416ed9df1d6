"""The tables, splits and groups that compare_models takes."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    StratifiedKFold,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skhomog import compare_models

Y = np.repeat([0, 1], 60)
X = np.random.default_rng(0).normal(0.3 * Y[:, None], size=(120, 12))
MODELS = [LogisticRegression(), GaussianNB()]


def pvalues(models, X, **options):
    return list(compare_models(models, X, Y, random_state=0, **options).pairs["pvalue"])


def test_splits_as_masks():
    splits = list(StratifiedKFold(5).split(X, Y))
    masks = [[np.isin(np.arange(120), rows) for rows in split] for split in splits]
    assert pvalues(MODELS, X, cv=masks) == pvalues(MODELS, X, cv=splits)


def test_an_arrow_table_and_a_precomputed_kernel():
    frame = pd.DataFrame(X).add_prefix("x")
    assert pvalues(MODELS, pa.table(frame)) == pytest.approx(pvalues(MODELS, frame))
    linear, precomputed = (
        [SVC(kernel=k, C=c) for c in (0.01, 9)] for k in ("linear", "precomputed")
    )
    np.testing.assert_allclose(pvalues(precomputed, X @ X.T), pvalues(linear, X))


def test_groups_keep_folds_stratified_and_reach_an_inner_search():
    search = GridSearchCV(LogisticRegression(), {"tol": [0.1, 1e-4]}, cv=GroupKFold(2))
    models = [search, make_pipeline(StandardScaler(), search)]
    assert len(pvalues(models, X, groups=np.arange(120) // 6)) == 3
