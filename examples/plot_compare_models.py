"""
Which model is best, and by which measure?
==========================================

We predict which diabetes patients progress more than the median, and cross-validate five models by
AUC, Brier loss and accuracy. Which differences are more than the luck of the folds?
"""

from sklearn.datasets import load_diabetes
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skhomog import AdaptiveRanker, RankingForest, TreeRank, compare_models

X, progression = load_diabetes(return_X_y=True, as_frame=True)
models = {
    "Logistic regression": make_pipeline(StandardScaler(), LogisticRegression()),
    "Naive Bayes": GaussianNB(),
    "AdaptiveRanker": AdaptiveRanker(),
    "RankingForest": RankingForest(),
    "TreeRank": TreeRank(),
}
comparison = compare_models(models, X, progression > progression.median(), random_state=0)
print(comparison)
_ = comparison.plot()

# %%
# The folds' own values, in grey, overlap for every model. But a hard fold is hard for all, so the
# differences vary less than the values, and it is the differences that the bars show. Each bar
# stands alone, while the printed list allows for all ten pairs, and so is shorter.
#
# The AUC judges only the order of the scores. The Brier loss also judges their size, so it marks
# down naive Bayes for being overconfident. A test needs only the order: choose its model by AUC.
