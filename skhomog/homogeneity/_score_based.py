"""The test of Clémençon, Depecker and Vayatis, around any model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import ClassifierMixin, MetaEstimatorMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import (
    MetadataRequest,
    MetadataRouter,
    MethodMapping,
    process_routing,
)
from sklearn.utils.metaestimators import available_if
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data

from skhomog._data import Arguments, Samples, check_readable, check_sparse_size, read_labelled
from skhomog._design import Design, Split, choose_design, forward_splits
from skhomog._diagnostics import diagnose_design, diagnose_frozen, diagnose_reading
from skhomog._stats import PVALUE_METHODS, auc_interval, variance_of
from skhomog._utils import (
    RESPONSE_METHODS,
    RandomStateLike,
    binary_target,
    check_count,
    check_fraction,
    check_option,
    choose_method,
    predicts_labels,
    response_scores,
    seeded_clone,
    spawn_seeds,
)
from skhomog.homogeneity._base import BaseHomogeneityTest, Run
from skhomog.homogeneity._held_out import judge_splits, resolve_transform
from skhomog.homogeneity._learning import check_estimator, fit_estimator
from skhomog.homogeneity._scoring import score_split
from skhomog.homogeneity._special_models import is_detector, is_query_ranker, oddness_method
from skhomog.metrics import rank_auc_score
from skhomog.ranking import AdaptiveRanker, calibrate, lacks_probabilities


def _has_probabilities(test: "ScoreBasedMWWTest") -> bool:
    return hasattr(getattr(test, "estimator_", test._estimator()), "predict_proba")


class ScoreBasedMWWTest(
    ClassifierMixin, MetaEstimatorMixin, BaseHomogeneityTest, stored_as="ScoreBasedMWWTest"
):
    """Learn a score on some rows, and rank-test it on the others.

    Put searches and supervised steps inside the test, as its ``estimator``: there any model gives a
    valid p-value at any size. A search around the test multiplies ``pvalue_`` by its number of
    candidates. After a supervised step in a pipeline no p-value is valid, so reading one raises an
    error, though the test still predicts; see :doc:`/pitfalls`.

    The fitted test is also a binary classifier, which predicts with the last split's model.

    Parameters
    ----------
    estimator : estimator, default=None
        Any model with ``decision_function``, ``predict_proba`` or ``predict``. It gets
        rows in the form you gave them. A learning-to-rank model is given random query groups.
        An outlier detector or a mixture learns the first sample alone, and scores how odd a row is.
        A frozen step is refused if it is known to be supervised, and otherwise draws a warning.
        None is :class:`~skhomog.AdaptiveRanker`.
    n_splits : int, default=1
        1 is the paper's test. With more, the rows are split into ``n_splits + 1`` blocks, and each
        after the first is tested with a model of those before it. That costs more fits and gains
        power, as long as every block has four or more rows of each sample.
    train_size : float or int, default=None
        The share, or the number, of rows in the first block; of subjects, under ``groups``.
        None is ``1 / (n_splits + 1)``.
    alpha : float, default=0.05
        The level of the test.
    rank_transform : {"wilcoxon", "van_der_waerden", "top"} or callable, default="wilcoxon"
        What is summed over the positive rows: their ranks, the normal quantiles of those, or only
        the ranks in the top fifth, which suits a small new cluster. A callable maps an array of
        mid-ranks, divided by one more than their number, to the values to sum.
    pvalue_method : {"auto", "exact", "asymptotic"}, default="auto"
        As in :func:`~skhomog.stats.mww_test`.
    response_method : {"auto", "decision_function", "predict_proba", "predict"}, default="auto"
        The method that scores rows. ``"auto"`` takes the first of those that the model has.
    n_jobs : int, default=None
        The number of splits to fit at once.
    random_state : int, RandomState, Generator or None, default=None
        Fixes the split, and each unset ``random_state`` in the estimator. It cannot reach draws
        from NumPy's global state, such as a plain function's; see :ref:`seeds`.

    Attributes
    ----------
    statistic_ : float
        The rank statistic, standardised.
    pvalue_ : float
        The p-value. One of 1e-300 is an upper bound.
    reject_ : bool
        Whether ``pvalue_ <= alpha``.
    is_exact_ : bool
        Whether the p-value is valid at any size, or only approximately; see :ref:`designs`.
    auc_ : float
        The weighted mean of the splits' held-out AUCs, among the rows that the design compares.
    estimator_ : estimator
        The last split's model. A classifier that refuses the labels has learned 0 and 1.
    estimators_ : list of estimators
        Each split's model.
    splits_ : list of MWWResult
        Each split's plain :func:`~skhomog.stats.mww_test`, whatever the ``rank_transform``.
    classes_ : ndarray of shape (2,)
        The labels. The second is the positive one.
    n_features_in_ : int
        The number of columns, if the rows have columns.
    feature_names_in_ : ndarray of str
        The column names, if they are all strings.

    References
    ----------
    S. Clémençon, M. Depecker and N. Vayatis, "AUC optimization and the two-sample problem",
    Advances in Neural Information Processing Systems 22, 2009.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> from sklearn.svm import SVC
    >>> from skhomog import ScoreBasedMWWTest
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> test = ScoreBasedMWWTest(make_pipeline(StandardScaler(), SVC()), random_state=0)
    >>> test.fit(X, y).reject_, test.auc_ > 0.98
    (True, True)
    >>> test.test(X[::2], X[1::2]).reject
    False
    """

    __metadata_request__fit: ClassVar = dict.fromkeys(Arguments._fields, True)

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_splits: int = 1,
        train_size: float | None = None,
        alpha: float = 0.05,
        rank_transform: str | Callable = "wilcoxon",
        pvalue_method: str = "auto",
        response_method: str = "auto",
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
    ) -> None:
        self.estimator = estimator
        self.n_splits = n_splits
        self.train_size = train_size
        self.alpha = alpha
        self.rank_transform = rank_transform
        self.pvalue_method = pvalue_method
        self.response_method = response_method
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        given: Any = None,
        time: Any = None,
        weights: Any = None,
        **params: Any,
    ) -> Self:
        """Run the test.

        Parameters
        ----------
        X : array-like, data frame, sparse matrix or list
            The rows of both samples, in any form that the estimator takes.
        y : array-like of shape (n_rows,)
            The sample that each row is from.
        groups : array-like of shape (n_rows,), default=None
            The subject of each row. Subjects are then split and ranked whole, and an inner search
            with a group splitter gets them too.
        given : array-like or data frame of shape (n_rows,) or (n_rows, n_given), default=None
            Test whether ``X`` differs between rows that are alike in these columns.
        time : array-like of shape (n_rows,) or False, default=None
            When each row was taken, if rows close in time are alike. Without it, rows that
            resemble their neighbours are compared in blocks. False says that they are independent.
        weights : array-like of shape (n_rows,), default=None
            Each row's sampling weight. The weighted distributions are compared.
        **params : dict
            For the estimator's ``fit``, by metadata routing if that is on. ``sample_weight``
            affects only the learning.

        Returns
        -------
        self
            The fitted test.
        """
        classes, positive = binary_target(y)
        arguments = Arguments(groups, given, time, weights)
        return self._fit(read_labelled(X, classes, 1 * positive, arguments), **params)

    def _choose_design(self, samples: Samples, rng: np.random.Generator) -> Design:
        self._check_params()
        binary_target(samples.labels)
        if isinstance(self._estimator(), AdaptiveRanker):
            check_sparse_size(samples.rows)  # The estimator itself meets only one block at a time.
            if samples.table is not None:
                check_readable(samples.table)
        n_blocks = self.n_splits + 1
        return choose_design(samples.labels, samples.table, samples.arguments, rng, n_blocks)

    def _run(
        self, samples: Samples, design: Design, rng: np.random.Generator, /, **params: Any
    ) -> Run:
        transform = resolve_transform(self.rank_transform)
        validate_data(self, samples.rows, skip_check_array=True)
        if get_config()["enable_metadata_routing"]:
            params = dict(process_routing(self, "fit", **params).estimator.fit)
        share = self._train_share(design.cluster_ids.max() + 1)
        splits, sizes = forward_splits(design, share, self.n_splits, rng)
        scores = self._fit_splits(samples, design, splits, params, rng)
        held_out = judge_splits(
            design, splits, sizes, scores, self.alpha, rng, transform, self.pvalue_method
        )
        result, has_read_text = held_out.result, isinstance(self._estimator(), AdaptiveRanker)
        self.auc_, self.splits_ = result.auc, list(result.splits)
        self._split_weights = held_out.weights
        diagnostics = diagnose_frozen(self._estimator())
        if samples.table is not None:
            diagnostics += diagnose_reading(samples.table, design, has_read_text)
        result = replace(
            result,
            is_exact=design.is_exact and self.pvalue_method != "asymptotic",
            warnings=(*diagnostics, *result.warnings, *diagnose_design(design)),
        )
        held_out = held_out._replace(result=result, score=self._scores)
        return Run(result, design, held_out, has_read_text=has_read_text)

    def _fit_splits(
        self,
        samples: Samples,
        design: Design,
        splits: list[Split],
        params: dict[str, Any],
        rng: np.random.Generator,
    ) -> list[np.ndarray]:
        """Fit and keep a model for each split, and return their held-out scores."""
        rows, table = samples.rows, samples.table
        given = [] if table is None else [table.names[j] for j in design.copies if j >= 0]
        groups = design.clusters if design.unit_name == "block" else samples.arguments.groups
        estimator, method = self._estimator(), self.response_method
        shared = estimator, rows, given, design, samples.classes, groups, params, method
        jobs = list(zip(splits, spawn_seeds(rng, self.n_splits), strict=True))
        if self.n_splits > 1 and effective_n_jobs(self.n_jobs) > 1:
            fits = Parallel(self.n_jobs)(delayed(_fit_and_score)(*shared, *job) for job in jobs)
        else:  # scikit-learn's workers swap the warning filters, which other threads would feel.
            fits = [_fit_and_score(*shared, *job) for job in jobs]
        self.estimators_ = [estimator for estimator, _, _ in fits]
        self.estimator_, _, self._predicts_codes = fits[-1]
        self._scores_oddness = is_detector(self._estimator())
        return [scores for _, scores, _ in fits]

    def auc_interval(self, confidence_level: float = 0.95) -> tuple[float, float]:
        """Return a confidence interval for the weighted mean of the learned scores' true AUCs.

        Parameters
        ----------
        confidence_level : float, default=0.95
            How often such intervals should hold that value.

        Returns
        -------
        low, high : float
            The ends of the interval.
        """
        check_is_fitted(self)
        spreads = list(map(variance_of, self.splits_))
        return auc_interval(self.auc_, spreads, self._split_weights, confidence_level)

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the last model's scores, higher for the second class and centred on zero.

        A probability or a 0/1 label has 0.5 taken off. An outlier detector's score is negated.
        """
        scores = self._scores(X)
        method = choose_method(self.estimator_, self.response_method)
        is_centred = method == "decision_function" or is_query_ranker(self.estimator_)
        return scores if is_centred or self._scores_oddness else scores - 0.5

    def predict(self, X: Any) -> np.ndarray:
        """Return the sample that the last model assigns each row to."""
        check_is_fitted(self)
        if predicts_labels(self.estimator_):
            labels = self.estimator_.predict(X)
            return self.classes_[np.asarray(labels, dtype=int)] if self._predicts_codes else labels
        return self.classes_[(self.decision_function(X) > 0).astype(int)]

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the last model's probability of each sample, if it has any."""
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the last model's AUC on the rows ``X`` with labels ``y``."""
        scores = self._scores(X)
        return rank_auc_score(y, scores, pos_label=self.classes_[1], sample_weight=sample_weight)

    def get_metadata_routing(self) -> MetadataRouter:
        """Route the arguments of ``fit`` to the estimator's."""
        mapping = MethodMapping().add(caller="fit", callee="fit")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        if self.estimator is not None:
            return router.add(estimator=self.estimator, method_mapping=mapping)
        # The user has no default estimator to call set_fit_request on.
        request = MetadataRequest(owner=AdaptiveRanker.__name__)
        request.fit.add_request(param="sample_weight", alias=True)
        return router.add(estimator=request, method_mapping=mapping)

    def _estimator(self) -> Any:
        return AdaptiveRanker() if self.estimator is None else self.estimator

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return _score_rows(self.estimator_, X, self.response_method, self._scores_oddness)

    def _check_params(self) -> None:
        check_estimator(self._estimator())
        check_count("n_splits", self.n_splits)
        check_fraction("alpha", self.alpha)
        check_option("pvalue_method", self.pvalue_method, PVALUE_METHODS)
        check_option("response_method", self.response_method, ("auto", *RESPONSE_METHODS))

    def _train_share(self, n_units: int) -> float:
        if self.train_size is None:
            return 1 / (self.n_splits + 1)
        if isinstance(self.train_size, Integral) and 0 < self.train_size < n_units:
            return self.train_size / n_units
        check_fraction(f"train_size, unless it is a count below {n_units},", self.train_size)
        return self.train_size

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_split_weights")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        if hasattr(self._estimator(), "__sklearn_tags__"):
            tags.input_tags = get_tags(self._estimator()).input_tags
        return tags


def _fit_and_score(
    estimator: Any,
    X: Any,
    given: list[Any],
    design: Design,
    classes: np.ndarray,
    groups: ArrayLike | None,
    params: dict[str, Any],
    response_method: str,
    split: Split,
    seed: int,
) -> tuple[Any, np.ndarray, bool]:
    """Return a model, its held-out scores, and whether it predicts 0 and 1 for the classes."""
    model, predicts_codes = fit_estimator(
        seeded_clone(estimator, seed), X, design, classes, split.train, groups, params, seed
    )
    score = partial(
        _score_rows, model, response_method=response_method, by_oddness=is_detector(model)
    )
    if not lacks_probabilities(model):
        return model, score_split(score, X, design, split, given), predicts_codes
    # Our own rankers take their probabilities, which keep the scores' order, from these rows.
    scores = score_split(model.decision_function, X, design, split, given)
    calibrate(model, scores[0], design.is_b[split.test])
    if response_method == "predict":
        scores = score_split(score, X, design, split, given)
    return model, scores, predicts_codes


def _score_rows(model: Any, X: Any, response_method: str, by_oddness: bool) -> np.ndarray:
    if by_oddness:
        return -response_scores(model, X, oddness_method(model, response_method))
    return response_scores(model, X, response_method)
