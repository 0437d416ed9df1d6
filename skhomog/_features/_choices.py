"""Every prior weight and size limit of the feature maps, with its reason.

A feature map turns a row into features. Each of its statistics measures how those differ between
the samples, and has a prior weight in the combined test. Nothing here may depend on the labels.
"""

import math
from typing import NamedTuple


class TableProperties(NamedTuple):
    """What the pooled rows say of a table, each from 0 to 1."""

    # Many rows in few coordinates: 1 for CROWDED_ROWS in one coordinate, and 0 from USUAL_WIDTH
    # coordinates or at a tenth of those rows.
    crowded: float
    wide: float  # 0 up to USUAL_WIDTH, and 1 from FULL_WIDTH
    collinear: float  # how much whitening changes
    flags: float  # the share of the coordinates that have two values
    short: float  # 0 from USUAL_ROWS, and 1 at a tenth of that
    tied: float  # the share of the coordinates in which any value repeats


# These four anchor the scales above, in coordinates and in pooled rows. They are conventions, but
# the factors in PRIOR_WEIGHTS are relative to them, so a change here calls for a new fit.
USUAL_WIDTH, FULL_WIDTH = 8, 128
USUAL_ROWS, CROWDED_ROWS = 400, 1000


class PriorWeight(NamedTuple):
    """A statistic's usual prior weight, and a factor for each table property.

    Each factor is raised to the power of its property, so it applies in full where that is 1.
    """

    usual: float
    crowded: float = 1
    wide: float = 1
    collinear: float = 1
    flags: float = 1
    short: float = 1
    tied: float = 1

    def given(self, properties: TableProperties) -> float:
        """Return the prior weight for one table."""
        return self.usual * math.prod(
            getattr(self, x) ** y for x, y in properties._asdict().items()
        )


# The scripts in benchmarks/priors fitted all of these, starting from equal weights. Power grows
# with the logarithm of a prior weight, so a factor of two matters little.
PRIOR_WEIGHTS = {
    # Centres.
    "many means": PriorWeight(0.57),
    "one mean": PriorWeight(0.6, wide=9.1, flags=7.3, short=0.57),
    "all means alike": PriorWeight(3.1, crowded=0.13, wide=1.7, collinear=0.31, tied=0.48),
    "many medians": PriorWeight(0.24),
    "one median": PriorWeight(0.24),
    "all medians alike": PriorWeight(0.53, collinear=0.74, tied=5.2),
    # Centres and curves, given the other columns.
    "whitened normal": PriorWeight(0.66, wide=1.9, collinear=5, flags=0.063, short=3, tied=4.2),
    "whitened scaled": PriorWeight(0.39),
    "whitened curves": PriorWeight(0.26, collinear=2.9, flags=0.43, tied=26),
    "leading curves": PriorWeight(0.41),
    "one component": PriorWeight(1.7, wide=0.55, tied=2.3),
    "one partial normal": PriorWeight(
        0.85, crowded=0.61, wide=1.4, collinear=5.1, short=0.52, tied=1.9
    ),
    "one partial scaled": PriorWeight(
        1.5, crowded=0.43, wide=0.36, collinear=6.2, short=0.45, tied=3
    ),
    # Spreads and tails.
    "many spreads": PriorWeight(0.14),
    "one spread": PriorWeight(0.48, wide=3.9, collinear=1.9),
    "all spreads alike": PriorWeight(0.97, tied=0.39),
    "one tail": PriorWeight(1.1, short=2.7, tied=1.3),
    "all tails alike": PriorWeight(1.1, wide=4.9, collinear=2.8, short=0.65, tied=0.61),
    "far values": PriorWeight(0.5),
    # Shapes.
    "smooth shapes": PriorWeight(0.24),
    "one wave": PriorWeight(1.6),
    "one column's shape": PriorWeight(1.2, wide=1.4, collinear=2.7, flags=1.4),
    "one column's smooth shape": PriorWeight(3.7, flags=0.32, tied=0.73),
    # Values that repeat, as after rounding or with a default value.
    "repeated values": PriorWeight(5.9, crowded=3.4, collinear=2.5, short=0.42),
    "many categories": PriorWeight(32, flags=1.6, short=0.21, tied=0.41),
    "one category": PriorWeight(0.69),
    # Rows that no longer fit.
    "one residual normal": PriorWeight(1.1, wide=1.6, collinear=4.6, flags=1.9),
    "one residual scaled": PriorWeight(0.5),
    "all residuals normal": PriorWeight(2.4, crowded=0.62, wide=1.5, collinear=1.8, tied=0.24),
    "all residuals scaled": PriorWeight(0.82, flags=2.8),
    "outlying rows": PriorWeight(1.1),
    # Columns that act together.
    "leading components' products": PriorWeight(0.31),
    "many correlations": PriorWeight(0.15),
    "one correlation": PriorWeight(2.1, collinear=0.18, short=0.46, tied=2),
    "all correlations alike": PriorWeight(0.69),
    "one curved pair": PriorWeight(0.48),
    "one triple": PriorWeight(1.5, tied=0.44),
    "many wave pairs": PriorWeight(0.34, collinear=1.4, tied=15),
    "one wave pair": PriorWeight(2.3, crowded=14, collinear=0.47, short=0.37, tied=0.21),
    "one pair's waves": PriorWeight(3.9, crowded=17, collinear=0.048, tied=0.21),
    # Neighbourhoods.
    "many of 4 cells": PriorWeight(0.13),
    "one of 4 cells": PriorWeight(0.2),
    "many of 16 cells": PriorWeight(0.19),
    "one of 16 cells": PriorWeight(0.85, wide=3.5, short=4.4),
    "many of 64 cells": PriorWeight(1.1, crowded=3.3),
    "one of 64 cells": PriorWeight(0.95),
    "many of 256 cells": PriorWeight(0.55, tied=1.9),
    "one of 256 cells": PriorWeight(0.22),
    "many bumps": PriorWeight(1.8, tied=0.21),
    "one bump": PriorWeight(0.33, tied=0.7),
    # Free text.
    "many words": PriorWeight(5.2, crowded=2.8, flags=0.35, short=2.1, tied=4.9),
    "one word": PriorWeight(3.4, crowded=1.4, short=4.1, tied=2.8),
    "many topics": PriorWeight(0.45),
    "one topic": PriorWeight(0.39),
    # The values of matched rows, whose small differences ranks would lose.
    "many paired values": PriorWeight(0.52),
    "one paired value": PriorWeight(8),
    "all paired values alike": PriorWeight(9.4, wide=0.47, tied=1.4),
    "whitened differences": PriorWeight(4, wide=1.6, collinear=1.9, tied=1.9),
    # Smooth changes of any kind. In a scan this stands for all shapes and neighbourhoods.
    "whitened kernels": PriorWeight(2.1, wide=0.23, collinear=0.44, short=4.6, tied=1.4),
}


class Limits(NamedTuple):
    """Upper limits on sizes. Widths count coordinates, of which a text column has several."""

    # Widths, beyond which a feature map is left out: its many features would cost more time, or
    # more power, than they add.
    wave_pair_width: int = 15  # So many columns with over two values give 945 features.
    triple_width: int = 25  # gives 2,300 features
    curved_pair_width: int = 40  # gives 2,340 features
    curve_width: int = 100  # Each gives six features, which are whitened together.
    # for anything whose size is the square of the width, such as a covariance
    square_width: int = 512
    pair_width: int = 1000  # Choosing pairs takes the correlation of every one.
    detail_width: int = 2000  # for shapes, tails, repeats and neighbourhoods of several sizes
    # Numbers of features. Each costs a pass through the rows, and a sum in every permutation.
    pairs: int = 3000
    drawn_pair_width: int = 400  # A table too wide for pairs has them among so many random columns.
    categories: int = 4096  # over all columns
    waves: int = 2000  # likewise
    paired_waves: int = 45  # likewise, before they are multiplied
    components: int = 8  # whose products are tested. Later ones seldom stand for a common factor.
    topics: int = 64  # Later components of a few thousand texts are mostly noise.
    landmark_cells: int = 20_000_000  # landmarks times rows: the distances to compute
    bumps: int = 512
    kernels: int = 80
    kernel_rows: int = 20_000  # On more, kernels would add a tenth to the time, and little else.
    # Rows that axes and landmarks are taken from. More hardly move them.
    reference_rows: int = 4096
    wide_reference_rows: int = 1024  # beyond square_width, where their Gram matrix is decomposed
    knots: int = 150_000  # quantiles over all columns, which a fitted model has to store
    # Rows that quantiles are taken from: the larger of these. A value that repeats often enough to
    # tell two samples apart still repeats in that share.
    sorted_rows: int = 100_000
    sorted_share: float = 0.25


LIMITS = Limits()

# The next four are ranges, to which a count that follows from LIMITS is clipped.
# Cosines per column. Four show two modes, and finer ones than twelve need vast samples.
WAVES = 4, 12
# Cosines per column in products. A pair has the square of this many, so they stay coarser.
PAIRED_WAVES = 3, 6
# Fewer would leave small clusters without one, and each costs a distance to every row.
LANDMARKS = 192, 1024
# Quantiles per column. Fewer would interpolate the normal scores coarsely, and more would slow
# every look-up for little gain.
KNOTS = 17, 257

# The table is cut into about so many neighbourhoods, at each resolution in turn, because the size
# of a local change is unknown.
CELLS = 4, 16, 64, 256
WIDE_CELLS = 16  # Beyond detail_width distances are costly, so one middle resolution must do.
LANDMARKS_PER_CELL = 16  # Neighbourhoods then overlap, so one is nearly centred on any change.
BUMP_CELLS = 48  # The bumps have a single width, so it lies in the middle of the range of CELLS.
# A column keeps so many indicators however many columns share the limit, or it could be left with
# only the common ones, which are coordinates already.
MIN_CATEGORIES = 32
# So many of a column's categories become coordinates. More would let one column use up the widths
# above; the Categories map tests the rest.
COMMON_CATEGORIES = 12

# A scan for change points pays for each feature at every cut that it tries, so it keeps to the
# linear maps of narrow tables, the likeliest pairs, and kernels around a few rows.
SCAN_LINEAR_WIDTH, SCAN_PAIRS = 40, 32
