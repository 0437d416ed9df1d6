"""Cross-fitted regressions that adjust for covariates, and small logistic regressions.

In the cross-fitted ones, no row is predicted by a model that was fitted on its own cluster.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize, nnls
from scipy.special import expit, log_expit, logit
from sklearn.tree import DecisionTreeRegressor

# The ridge regression and its basis.
_N_FOLDS = 5  # Each fit sees 80% of the clusters. More folds add little to that, and cost solves.
_PENALTIES = (0.3, 10, 300)  # on nonlinear terms: wide steps, from nearly free to strongly shrunk
_KNOTS = (0.5, 0.2, 0.8, 0.05, 0.95)  # quantiles, the most useful first, as a basis may be cut
_MAX_CURVED = 40  # inputs with nonlinear terms. Each adds six, and a solve's cost is cubic in them.
_MAX_PAIRED = 16  # inputs with pairwise products, whose number grows as the square: 120 here
_N_SCREENED_ROWS = 200  # enough to tell most inputs from binary ones, without sorting every row

# The trees.
_N_TREES = 24  # Each row averages half of them. More would be smoother, but slower in proportion.
_MAX_TREE_ROWS = 10_000  # for each tree. It bounds the time, at the price of a coarser fit.
_MAX_TREE_TARGETS = 30  # One tree serves them all, and with more it fits none.
_SPLIT_INPUT_SHARE = 0.6  # tried at each split: below 1 so that the trees differ, as in a forest

# Residuals and propensities.
_CLUSTERS_PER_TERM = 10  # The mean leverage stays within a tenth, so the residuals keep the signal.
_MAX_PREDICTED_TERMS = 8  # features whose predictions join the basis. More crowd out the inputs.
_MAX_SCORE = 8  # standard deviations: far beyond normal data, yet no outlier can dominate a fit
_MIN_PROPENSITY = 1e-3  # keeps the log odds and the inverse of a propensity bounded

# Newton's method for the logistic regression.
_MAX_NEWTON_STEPS = 12  # It converges quadratically, so this mainly stops a separable fit.
_TOLERANCE = 1e-4  # A gain this small in the log likelihood is far below its sampling noise.


def predict_out_of_sample(
    inputs: np.ndarray, targets: np.ndarray, clusters: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    """Predict each column of ``targets`` by stacking a ridge regression on splines with trees."""
    clusters = _renumber(clusters, len(inputs))
    smooth = _cross_ridge(inputs, targets, clusters, rng)
    leading = targets[:, :_MAX_TREE_TARGETS]
    # Trees alone suit steps, which the ridge would leave as ripples. Trees after it suit the rest.
    alone = _out_of_bag(inputs, leading, clusters, rng)
    after = _out_of_bag(inputs, leading - smooth[:, :_MAX_TREE_TARGETS], clusters, rng)
    for place, target in enumerate(leading.T):
        parts = np.column_stack([smooth[:, place], alone[:, place], after[:, place]])
        parts -= parts.mean(axis=0)
        smooth[:, place] = target.mean() + parts @ nnls(parts, target - target.mean())[0]
    return smooth


def estimate_propensity(
    inputs: np.ndarray,
    hints: np.ndarray,
    is_b: np.ndarray,
    clusters: np.ndarray | None,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return each row's chance of being in b, given its inputs and ``hints``, functions of them."""
    inputs = np.hstack([robust_scores(hints), inputs])
    clusters, labels = _renumber(clusters, len(inputs)), 1.0 * is_b[:, None]
    indices = [_cross_ridge(inputs, labels, clusters, rng, x) for x in (False, True)]
    indices.append(_out_of_bag(inputs, labels, clusters, rng))
    return _calibrate(np.hstack(indices), labels[:, 0])


def residualise(
    is_b: np.ndarray,
    propensity: np.ndarray,
    features: np.ndarray,
    predicted: np.ndarray,
    hints: np.ndarray,
    inputs: np.ndarray,
    n_clusters: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the residuals of the labels and the features on one basis, and the rows' leverages.

    Least squares removes all confounding in the basis's span, the models' own shrinkage included.
    ``hints`` are functions of the inputs that are likely to confound.
    """
    fitted = np.column_stack(
        [propensity, predicted[:, :_MAX_PREDICTED_TERMS], hints, logit(propensity)]
    )
    basis = [np.ones((len(inputs), 1)), fitted, propensity[:, None] * predicted[:, :1]]
    basis += [_spline_terms(fitted[:, :2]), _expand(inputs)]
    terms = np.hstack(basis)[:, : max(n_clusters // _CLUSTERS_PER_TERM, 1)]
    axes, sizes, _ = np.linalg.svd(terms, full_matrices=False)
    axes = axes[:, sizes > 1e-8 * sizes[0]]
    left = np.column_stack([is_b - propensity, features - predicted])
    left -= axes @ (axes.T @ left)
    return left[:, 0], left[:, 1:], np.square(axes).sum(axis=1)


def robust_scores(values: np.ndarray) -> np.ndarray:
    """Standardise each column by its winsorised mean and deviation, and clip. NaN stays."""
    scores = np.full(values.shape, np.nan)
    for own, column in zip(scores.T, values.T.astype(float).clip(-1e150, 1e150), strict=True):
        if len(present := column[~np.isnan(column)]):
            bulk = present.clip(*np.quantile(present, [0.01, 0.99]))
            own[:] = (column - bulk.mean()) / (bulk.std() or np.ptp(present) or 1)
    return scores.clip(-_MAX_SCORE, _MAX_SCORE)


def fit_logistic(
    basis: np.ndarray, labels: np.ndarray, ridge: ArrayLike, weights: ArrayLike = 1.0
) -> np.ndarray:
    """Return the slopes by Newton's method. The ridge, one for each feature, keeps them finite.

    It runs hundreds of times in a report, where a general solver's overhead would be most of it.
    """
    slopes, penalty = np.zeros(basis.shape[1]), np.diag(np.asarray(ridge))
    precision = np.result_type(basis, np.float32)  # A basis in single precision is twice as fast.
    for _ in range(_MAX_NEWTON_STEPS):
        chances = expit(basis @ slopes.astype(precision), dtype=float)
        scaled = basis * np.sqrt(chances * (1 - chances) * weights).astype(precision)[:, None]
        curvature = scaled.T @ scaled + penalty
        gradient = ((labels - chances) * weights).astype(precision) @ basis - penalty @ slopes
        step = np.linalg.solve(curvature, gradient)
        slopes += step
        if step @ gradient < _TOLERANCE:
            break
    return slopes


def fit_bounded_logistic(
    basis: np.ndarray,
    labels: np.ndarray,
    bounds: Sequence[tuple[float | None, float | None]],
    weights: np.ndarray,
) -> np.ndarray:
    """Return slopes within bounds, for features of about unit size.

    The labels are softened by one row of each class, which keeps the slopes finite: J. Platt
    (1999), "Probabilistic outputs for support vector machines".
    """
    n_negative, n_positive = np.bincount(labels, weights, minlength=2)
    targets = np.where(labels, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))
    shares = weights / weights.sum()

    def loss(slopes: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = basis @ slopes
        value = shares @ ((1 - targets) * log_odds - log_expit(log_odds))
        return value, basis.T @ (shares * (expit(log_odds) - targets))

    start = np.zeros(basis.shape[1])
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-10).x


def random_half(clusters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Mark the rows of a random half of the clusters."""
    return (rng.permutation(clusters.max() + 1) % 2 == 0)[clusters]


def _renumber(clusters: np.ndarray | None, n_rows: int) -> np.ndarray:
    return np.arange(n_rows) if clusters is None else np.unique(clusters, return_inverse=True)[1]


def _spline_terms(inputs: np.ndarray) -> np.ndarray:
    return np.hstack([np.abs(inputs - knots) for knots in np.quantile(inputs, _KNOTS, axis=0)])


def _expand(inputs: np.ndarray) -> np.ndarray:
    """Return the inputs, their squares and products, and piecewise linear curves of them."""
    is_nonbinary = [len(np.unique(column[:_N_SCREENED_ROWS])) > 2 for column in inputs.T]
    nonbinary = inputs[:, is_nonbinary][:, :_MAX_CURVED]
    left, right = np.triu_indices(min(inputs.shape[1], _MAX_PAIRED), 1)
    curves = [_spline_terms(nonbinary)] if nonbinary.size else []
    return np.hstack([inputs, nonbinary**2, inputs[:, left] * inputs[:, right], *curves])


def _cross_ridge(
    inputs: np.ndarray,
    targets: np.ndarray,
    clusters: np.ndarray,
    rng: np.random.Generator,
    is_curved: bool = True,
) -> np.ndarray:
    """Return cross-validated predictions, with each target's best penalty on nonlinear terms."""
    basis = np.column_stack([np.ones(len(inputs)), _expand(inputs) if is_curved else inputs])
    is_linear = np.arange(basis.shape[1]) <= inputs.shape[1]
    folds = (rng.permutation(clusters.max() + 1) % _N_FOLDS)[clusters]
    gram, moments = basis.T @ basis, basis.T @ targets
    predictions = np.empty((len(_PENALTIES), *targets.shape))
    for fold in range(_N_FOLDS):
        held, own = basis[folds == fold], targets[folds == fold]
        others, others_moments = gram - held.T @ held, moments - held.T @ own
        for predicted, penalty in zip(predictions, _PENALTIES, strict=True):
            ridge = np.diag(np.where(is_linear, _PENALTIES[0], penalty))
            predicted[folds == fold] = held @ np.linalg.solve(others + ridge, others_moments)
    best = np.square(predictions - targets).sum(axis=1).argmin(axis=0)
    return predictions[best, :, np.arange(len(best))].T


def _out_of_bag(
    inputs: np.ndarray, targets: np.ndarray, clusters: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Average, for each row, the trees that were grown on the other half of the clusters."""
    inputs, total = np.ascontiguousarray(inputs, dtype=np.float32), np.zeros(targets.shape)
    scale = targets.std(axis=0) + 1e-12
    seeds = np.random.RandomState(rng.integers(2**31))
    for _ in range(_N_TREES // 2):
        is_first = random_half(clusters, rng)
        for grown in is_first, ~is_first:
            if grown.any() and not grown.all():
                rows = rng.permutation(np.flatnonzero(grown))[:_MAX_TREE_ROWS]
                leaf_size = max(int(len(rows) ** (1 / 3)), 4)
                tree = DecisionTreeRegressor(
                    min_samples_leaf=leaf_size, max_features=_SPLIT_INPUT_SHARE, random_state=seeds
                )
                tree.fit(inputs[rows], targets[rows] / scale, check_input=False)
                predicted = tree.predict(inputs[~grown], check_input=False)
                total[~grown] += predicted.reshape(-1, targets.shape[1])
    return total * scale / (_N_TREES // 2)


def _calibrate(indices: np.ndarray, labels: np.ndarray) -> np.ndarray:
    indices = (indices - indices.mean(axis=0)) / (indices.std(axis=0) + 1e-12)
    basis = np.column_stack([np.ones(len(labels)), indices])
    slopes = fit_logistic(basis, labels, [1e-3, *np.ones(indices.shape[1])])
    return expit(basis @ slopes).clip(_MIN_PROPENSITY, 1 - _MIN_PROPENSITY)
