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

    def given(self, properties: TableProperties) -> float:
        """Return the prior weight for one table."""
        return self.usual * math.prod(
            getattr(self, x) ** y for x, y in properties._asdict().items()
        )


# The scripts in benchmarks/priors fitted these, except the last three groups, the crowded factors
# and the factors of 40. Mean power on their problems hardly depends on those, so they are set to
# favour changes that no other statistic sees. Power grows with the logarithm of a prior weight, so
# a factor of two matters little.
PRIOR_WEIGHTS = {
    # Centres. The wider a table, the likelier it is that few of its columns moved.
    "many means": PriorWeight(2.2),
    "one mean": PriorWeight(5.2, wide=4.4),
    "all means alike": PriorWeight(3.6),
    "many medians": PriorWeight(2.4),
    "one median": PriorWeight(2.5),
    "all medians alike": PriorWeight(2.6),
    # Centres, given the other columns. These add nothing unless columns are correlated, and one
    # column's categories always are. Real tables differ a little in many ways, which the curves
    # sum.
    "whitened normal": PriorWeight(4.6, collinear=40),
    "whitened scaled": PriorWeight(3.4, collinear=40),
    "whitened curves": PriorWeight(8.9, wide=0.36, collinear=6, flags=4.5),
    "one component": PriorWeight(2.2, flags=5.6),
    "one partial normal": PriorWeight(4.2, wide=0.69),
    "one partial scaled": PriorWeight(4.4, short=0.77),
    # Spreads and tails, which binary columns do not have.
    "many spreads": PriorWeight(1.6),
    "one spread": PriorWeight(1.6),
    "all spreads alike": PriorWeight(4.4, flags=0.44),
    "one tail": PriorWeight(1.9),
    "all tails alike": PriorWeight(2.8),
    "far values": PriorWeight(0.8),
    # Shapes. Many rows in one or two columns show fine ones, and have little else to differ in.
    "smooth shapes": PriorWeight(3.6, crowded=3),
    "one wave": PriorWeight(0.91, crowded=3),
    "one column's shape": PriorWeight(3.8, crowded=8),
    "one column's smooth shape": PriorWeight(6.3, crowded=8),
    # Values that repeat. No other feature map sees rounding or a default value.
    "repeated values": PriorWeight(17, wide=1.5, collinear=0.66),
    "many categories": PriorWeight(1.7),
    "one category": PriorWeight(0.79),
    # Rows that no longer fit. These need rows enough to learn the fit from.
    "one residual normal": PriorWeight(2.3),
    "one residual scaled": PriorWeight(0.82),
    "all residuals normal": PriorWeight(5.1, short=0.73),
    "all residuals scaled": PriorWeight(1.3),
    "outlying rows": PriorWeight(2.6, short=0.32),
    # Columns that act together.
    "leading components' products": PriorWeight(1.6),
    "many correlations": PriorWeight(1.7),
    "one correlation": PriorWeight(1.7, collinear=0.59),
    "all correlations alike": PriorWeight(1.8),
    "one curved pair": PriorWeight(0.52),
    "one triple": PriorWeight(1.1),
    "many wave pairs": PriorWeight(4.2, crowded=30),
    "one wave pair": PriorWeight(0.37, crowded=30),
    "one pair's waves": PriorWeight(3.9, crowded=30),
    # Neighbourhoods. Distances mean most in few dimensions, and few rows fill only large cells.
    "many of 4 cells": PriorWeight(1.9),
    "one of 4 cells": PriorWeight(0.8),
    "many of 16 cells": PriorWeight(2.5, crowded=8, short=3.2),
    "one of 16 cells": PriorWeight(0.87, crowded=8),
    "many of 64 cells": PriorWeight(5.2, crowded=8),
    "one of 64 cells": PriorWeight(2.8, crowded=8, wide=0.64),
    "many of 256 cells": PriorWeight(1.7),
    "one of 256 cells": PriorWeight(1.5),
    "many bumps": PriorWeight(2.2, crowded=8),
    "one bump": PriorWeight(0.38),
    # Free text has about a third of the total weight, and more in a table with little else.
    "many words": PriorWeight(35, crowded=4),
    "one word": PriorWeight(16, crowded=4),
    "many topics": PriorWeight(11, crowded=4),
    "one topic": PriorWeight(5.5, crowded=4),
    # Ranks lose the small differences between matched rows, so the differences of their values have
    # two fifths of the weight.
    "many paired values": PriorWeight(10),
    "one paired value": PriorWeight(50),
    "all paired values alike": PriorWeight(3),
    "whitened differences": PriorWeight(20),
    # Only a scan has this, in place of all the shapes, waves and neighbourhoods.
    "whitened kernels": PriorWeight(35),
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
SCAN_LINEAR_WIDTH, SCAN_PAIRS, SCAN_LANDMARKS = 40, 32, 80
