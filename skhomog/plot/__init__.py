"""Draw scores and power curves. Drawing needs the ``plot`` extra."""

from skhomog.plot._histograms import bulk_range, draw_samples, drawable_scale, tick_labels
from skhomog.plot._matplotlib import import_pyplot, plain_text
from skhomog.plot._power import PowerCurveDisplay
from skhomog.plot._scores import ScoreDistributionDisplay

__all__ = ["PowerCurveDisplay", "ScoreDistributionDisplay"]
