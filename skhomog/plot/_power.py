"""A power curve with its confidence band."""

from collections.abc import Callable, Iterable
from typing import Any, Self

from skhomog._render import draw_rates, import_pyplot
from skhomog._utils import RandomStateLike
from skhomog.simulation import PowerCurveResult, power_curve


class PowerCurveDisplay:
    """A test's power against an argument of the sampler, with its confidence band.

    A dotted line marks the level. Draw several displays on the same axes to compare tests.

    Parameters
    ----------
    curve : PowerCurveResult
        What :func:`~skhomog.power_curve` returned.
    name : str, default=None
        The curve's name in the legend. By default, it has no entry.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        The figure that holds them.
    line_ : matplotlib Line2D
        The curve.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> from skhomog import LDAStudentTest
    >>> from skhomog.datasets import sample_shifted_gaussians
    >>> from skhomog.plot import PowerCurveDisplay
    >>> display = PowerCurveDisplay.from_estimator(
    ...     LDAStudentTest(), sample_shifted_gaussians, param_name="n_per_sample",
    ...     param_range=[100, 1000], n_runs=10, random_state=0,
    ... )
    >>> display.curve.pvalues.shape
    (2, 10)
    >>> plt.close(display.figure_)
    """

    def __init__(self, curve: PowerCurveResult, *, name: str | None = None) -> None:
        self.curve = curve
        self.name = name

    @classmethod
    def from_estimator(
        cls,
        test: Any,
        sampler: Callable[..., tuple[Any, Any]],
        *,
        param_name: str,
        param_range: Iterable[Any],
        n_runs: int = 1000,
        n_jobs: int | None = None,
        progress: bool = False,
        random_state: RandomStateLike = None,
        name: str | None = None,
        ax: Any = None,
    ) -> Self:
        """Simulate a curve with :func:`~skhomog.power_curve`, and draw it.

        Parameters
        ----------
        test : estimator
            A two-sample test.
        sampler : callable
            ``sampler(**{param_name: value}, random_state=generator)`` returns two samples.
        param_name : str
            The sampler's argument to vary.
        param_range : iterable
            Its values.
        n_runs : int, default=1000
            The number of draws at each value.
        n_jobs : int, default=None
            The number of joblib workers.
        progress : bool, default=False
            Whether to show a progress bar.
        random_state : int, RandomState, Generator or None, default=None
            Fixes every run.
        name : str, default=None
            The curve's name in the legend. By default, the name of the test's class.
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure.

        Returns
        -------
        PowerCurveDisplay
            The display, drawn.
        """
        import_pyplot()  # Fail before the simulation, not after it.
        curve = power_curve(
            test,
            sampler,
            param_name=param_name,
            param_range=param_range,
            n_runs=n_runs,
            n_jobs=n_jobs,
            progress=progress,
            random_state=random_state,
        )
        return cls(curve, name=type(test).__name__ if name is None else name).plot(ax)

    def plot(self, ax: Any = None, *, confidence_level: float = 0.95) -> Self:
        """Draw the curve. Values that are not numbers get separate points with error bars.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure.
        confidence_level : float, default=0.95
            The coverage of the Clopper-Pearson interval at each value.

        Returns
        -------
        PowerCurveDisplay
            This display.
        """
        chart = self.curve._chart(confidence_level, self.name)
        if ax is None:
            _, ax = import_pyplot().subplots(layout="constrained")
        line = draw_rates(ax, chart)
        self.ax_, self.figure_, self.line_ = ax, ax.figure, line
        return self
