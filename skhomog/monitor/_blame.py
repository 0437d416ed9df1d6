"""Name the few columns that explain some series' misses."""

from collections import Counter
from collections.abc import Hashable

from skhomog.monitor._misses import Misses
from skhomog.monitor._series import Measure


def blame(
    misses: Misses, lines: list[int], known: list[Hashable]
) -> dict[int, tuple[int, int | None]]:
    """Return each column's clearest series and any partner, the strongest column first.

    A changed column changes its relations too, so those of ``known`` or named columns are left out.
    One that is in several broken pairs explains them.
    """
    named: dict[int, tuple[int, int | None]] = {}
    pairs: dict[frozenset[int], int] = {}
    for line in sorted(lines, key=lambda line: -misses.ratios[line]):
        one, other = misses.series.owners[line].tolist()
        # A column's fit with all the others falls when any one of them breaks.
        is_echo = misses.series.measures[line] is Measure.FIT and any(one in x for x in pairs)
        if is_echo or {one, other} & set(known):
            continue
        if one == other:
            named.setdefault(one, (line, None))
        else:
            pairs.setdefault(frozenset([one, other]), line)
    while pairs := {pair: line for pair, line in pairs.items() if pair.isdisjoint(named)}:
        (leader, count), *_ = Counter(x for pair in pairs for x in sorted(pair)).most_common()
        pair, line = next(item for item in pairs.items() if leader in item[0])
        (partner,) = pair - {leader}
        named[leader] = line, partner
        if count == 1:
            named[partner] = line, leader
    return named
