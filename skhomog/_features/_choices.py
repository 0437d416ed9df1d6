"""Every prior weight and size limit of the feature maps, with its reason.

A *feature map* is a set of features of a row, a *statistic* is one statistic of them, and its
*prior weight* is its weight in the test. Nothing here may depend on the labels.
"""

import math
from typing import NamedTuple


class TableProperties(NamedTuple):
    """What the pooled rows say of a table, each from 0 to 1."""

    crowded: float  # 1 for CROWD in one coordinate; 0 from USUAL_WIDTH, or at a tenth of those rows
    wide: float  # 0 up to USUAL_WIDTH, and 1 from FULL_WIDTH
    collinear: float  # how much whitening changes
    flags: float  # the share of the coordinates that have two values
    short: float  # 0 from USUAL_ROWS, and 1 at a tenth of that


USUAL_WIDTH, FULL_WIDTH = 8, 128
USUAL_ROWS, CROWD = 400, 1000  # rows in all


class PriorWeight(NamedTuple):
    """A statistic's usual prior weight, and what multiplies it in a table that has a table property in full."""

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


# benchmarks/prior weights chose these, but for the last two groups, the crowded factors and the
# factors of 40. Mean power on its problems is flat in those, so they favour changes that no other
# statistic sees. Power grows with the logarithm of a prior weight, so a factor of two matters
# little.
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
    # Spreads and tails, which flags do not have.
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
    "many levels": PriorWeight(1.7),
    "one level": PriorWeight(0.79),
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
    # Free text has about a third of the whole, and more where it is all there is.
    "many words": PriorWeight(35, crowded=4),
    "one word": PriorWeight(16, crowded=4),
    "many topics": PriorWeight(11, crowded=4),
    "one topic": PriorWeight(5.5, crowded=4),
    # Matched rows differ by little, which ranks lose, so their plain differences have two fifths.
    "many paired values": PriorWeight(10),
    "one paired value": PriorWeight(50),
    "all paired values alike": PriorWeight(3),
    "whitened differences": PriorWeight(20),
}


class Limits(NamedTuple):
    """The most of each thing. Widths count coordinates, of which a text column has several."""

    # Widths, past which a feature map has so many features that it costs more time, or more power,
    # than it is worth.
    wave_pair_width: int = 15  # of columns with over two values
    triple_width: int = 25
    curved_pair_width: int = 40
    curve_width: int = 100  # Each gives six features, which are whitened together.
    square_width: int = 512  # for anything whose size is the width's square
    pair_width: int = 1000
    detail_width: int = 2000  # for shapes, tails, repeats and neighbourhoods of several sizes
    # Features, which each cost a pass through the rows and a line in each permutation.
    pairs: int = 3000
    drawn_pair_width: int = 400  # A table too wide for pairs has them among so many random columns.
    categories: int = 4096  # over all columns
    waves: int = 2000  # likewise
    paired_waves: int = 45  # likewise, before they are multiplied
    components: int = 8  # whose products are watched. Later ones are seldom factors of anything.
    topics: int = 64  # Later components of a few thousand texts are mostly noise.
    landmark_cells: int = 20_000_000  # landmarks times rows
    bumps: int = 512
    # Rows that axes and landmarks are taken from. More hardly move them.
    reference_rows: int = 4096
    wide_reference_rows: int = 1024  # past square_width, where it is their square that is held
    knots: int = 150_000  # quantiles, over all columns
    # Rows that quantiles are taken from: the larger of these. A value that repeats often enough to
    # tell two samples apart still repeats in that share.
    sorted_rows: int = 100_000
    sorted_share: float = 0.25


LIMITS = Limits()
# Each of these is a least and a most.
WAVES = 4, 12  # of a column. Four show two modes, and finer ones than twelve need vast samples.
PAIRED_WAVES = 3, 6
LANDMARKS = 192, 1024  # Fewer would leave small clusters without one.
KNOTS = 17, 257  # of a column

CELLS = 4, 16, 64, 256  # The table is cut into about so many neighbourhoods, each way in turn.
VAST_CELLS = 16  # past detail_width
LANDMARKS_PER_CELL = 16
BUMP_CELLS = 48
MIN_CATEGORIES = 32  # of a column, however many share the limit
COMMON_CATEGORIES = 12  # of a text column, that are coordinates
