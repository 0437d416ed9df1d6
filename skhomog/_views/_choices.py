"""Every stake and size limit of the views, with its reason.

A *view* is a set of features of a row, a *bet* is one statistic of them, and its *stake* is its
weight in the test. Nothing here may depend on the labels.
"""

from typing import NamedTuple

# A table of numbers has about 150 in all. Power grows with the logarithm of a stake, so a factor of
# two matters little.
STAKES = {
    # Centres, which are what changes most often.
    "many means": 5,
    "one mean": 11,
    "all means alike": 2.5,
    "many medians": 3,
    "one median": 1,
    "all medians alike": 1,
    # Only whitening sees a shift across correlated columns, and no other bet would help it there.
    "whitened": 48,
    # Spreads and tails. Columns that share a cause of noise widen together.
    "many spreads": 2,
    "one spread": 2.5,
    "all spreads alike": 6,
    "one tail": 2.5,
    "all tails alike": 1,
    "far values": 3,
    # Shapes, and values that repeat. These changes are rarer, and tend to be in one column.
    "smooth shapes": 2,
    "one wave": 6,
    "repeated values": 2,
    "many levels": 4,
    "one level": 3,
    # Rows that no longer fit the others.
    "one residual": 2,
    "all residuals": 1,
    "outlying rows": 3,
    # Columns that act together. There are so many products that a lone one is the better bet.
    "leading components' products": 2.5,
    "many correlations": 2,
    "one correlation": 5,
    "all correlations alike": 1,
    "one curved pair": 2.5,
    "one triple": 2.5,
    "many wave pairs": 2,
    "one wave pair": 3,
    # Neighbourhoods. Each size has a multiple of the first two, which CELLS gives.
    "many cells": 0.6,
    "one cell": 0.4,
    "many bumps": 5,
    "one bump": 2,
    # Free text has about a quarter of the whole, however many columns hold it.
    "many words": 25,
    "one word": 12,
    "many topics": 10,
    "one topic": 5,
    # Matched rows differ by little, which ranks lose, so their plain values have as much.
    "many paired values": 10,
    "one paired value": 40,
    "all paired values alike": 3,
}


class Limits(NamedTuple):
    """The most of each thing. Widths count coordinates, of which a text column has several."""

    # Widths, past which a view has so many features that it costs more time, or more power, than
    # it is worth.
    wave_pair_width: int = 15  # of columns with over two values
    triple_width: int = 25
    curved_pair_width: int = 40
    square_width: int = 512  # for anything whose size is the width's square
    pair_width: int = 1000
    detail_width: int = 2000  # for shapes, tails, repeats and neighbourhoods of several sizes
    # Features, which each cost a pass through the rows and a line in each permutation.
    pairs: int = 3000
    drawn_pair_width: int = 400  # A table too wide for pairs has them among so many random columns.
    levels: int = 4096  # over all columns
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


LIMITS = Limits()
# Each of these is a least and a most.
WAVES = 4, 12  # of a column. Four show two modes, and finer ones than twelve need vast samples.
PAIRED_WAVES = 3, 6
LANDMARKS = 192, 1024  # Fewer would leave small clusters without one.
KNOTS = 17, 257  # of a column

# By how many neighbourhoods the table is cut into, their share. Other views see the largest too.
CELLS = {4: 2, 16: 4, 64: 6, 256: 3}
VAST_CELLS = {16: 10}  # past detail_width
LANDMARKS_PER_CELL = 16
BUMP_CELLS = 48
MIN_LEVELS = 32  # of a column, however many share the limit
COMMON_LEVELS = 12  # of a text column, that are coordinates
