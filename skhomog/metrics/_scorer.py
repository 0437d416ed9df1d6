"""The AUC as a ``scoring=`` argument."""

from dataclasses import dataclass
from typing import Any, NoReturn

from numpy.typing import ArrayLike
from sklearn.utils.metadata_routing import MetadataRequest

from skhomog._compat import Stored
from skhomog._utils import RESPONSE_METHODS, check_option, response_scores
from skhomog.metrics._scores import rank_auc_score


@dataclass(frozen=True, kw_only=True)
class RankAUCScorer(Stored, stored_as="RankAUCScorer"):
    """Score any model by AUC in a search or a cross-validation.

    Unlike ``scoring="roc_auc"``, it also takes regressors and rankers that have only ``predict``.
    It uses the sample weights it is given, and asks for them when metadata routing is on.

    An AUC does not depend on a threshold, so it cannot be the ``scoring`` of
    :class:`~sklearn.model_selection.TunedThresholdClassifierCV`. Use ``"balanced_accuracy"`` there.

    Parameters
    ----------
    response_method : {"auto", "decision_function", "predict_proba", "predict"}, default="auto"
        The method that scores rows. ``"auto"`` takes the first of those that the model has.
    pos_label : label, default=None
        The positive label. By default, the greater of the two.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn.model_selection import cross_val_score
    >>> from skhomog import RankAUCScorer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> print(cross_val_score(Ridge(), X, y, scoring=RankAUCScorer()).mean().round(2))
    0.99
    """

    response_method: str = "auto"
    pos_label: Any = None

    def __post_init__(self) -> None:
        check_option("response_method", self.response_method, ("auto", *RESPONSE_METHODS))

    def __call__(
        self, estimator: Any, X: Any, y_true: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the AUC of a fitted estimator on the rows ``X`` with labels ``y_true``."""
        # A model without classes scores the greater label higher, whichever is called positive.
        pos_label = self.pos_label if hasattr(estimator, "classes_") else None
        scores = response_scores(estimator, X, self.response_method, pos_label)
        return rank_auc_score(y_true, scores, pos_label=pos_label, sample_weight=sample_weight)

    def get_metadata_routing(self) -> MetadataRequest:
        """Request ``sample_weight``, which routing would otherwise leave out silently."""
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=True)
        return request

    def __getattr__(self, name: str) -> NoReturn:
        # A threshold tuner reads the private parts of make_scorer's objects without a check.
        advice = (
            " It is not made by make_scorer, and cannot tune a threshold, on which an AUC does not "
            'depend. In TunedThresholdClassifierCV, use scoring="balanced_accuracy".'
        )
        message = f"{type(self).__name__} has no attribute {name!r}."
        raise AttributeError(message + advice if name.startswith("_") else message)

    def _accept_sample_weight(self) -> bool:
        # With routing off, a search calls this on every scorer in a scoring dict.
        return True
