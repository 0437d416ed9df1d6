"""The sentences on how much changed, and on whether that is close enough."""

import math

from skhomog._explain import Gaps, Verdict
from skhomog._wording import list_names

_MAX_GROWTH = 1000  # Past it, the guess is that no sample will do.
_WIDE_INTERVAL = 0.1  # One that starts at 0 and is wider says nothing of the gap being small.


def write_gap(gaps: Gaps, reject: bool, unit: str, is_drawn: bool) -> str:
    """State the table's gap and the rule that reaches it, and the best rule of one column."""
    low, high = gaps.limits().max(axis=1)
    is_wide = high - low > _WIDE_INTERVAL
    largest, digits = gaps.largest, 0 if is_wide else 1 if high > 0.01 else 2
    # Outwards, so that the printed ends agree with the verdict.
    scale = 10 ** (digits + 2)
    ends = math.floor(low * scale) / scale, min(math.ceil(high * scale) / scale, 1)
    interval = " to ".join(f"{end:.{digits}%}" for end in ends)
    text = f"Gap {largest.size:.{digits}%} ({_percent(1 - gaps.alpha)} interval {interval})"
    if not largest.size:
        return f"{text}: no rule tells the samples' rows apart."
    if not ends[0] and reject and is_drawn:  # Their leading rule would then be noise.
        return f"{text}: too small to measure on the drawn rows."
    if not ends[0]:
        cause = f"the {unit}s are too few to measure it" if is_wide else "too small to measure"
        cause = cause if reject else "chance may explain it"
        return f"{text}: {cause}. The rule that differs most: {largest.rule}."
    text += (
        f": at least {ends[0]:.{digits}%} of the rows would have to change. The rule that differs "
    )
    text += f"most: {largest.rule}."
    by_column = max(gaps.parts[:-1], key=lambda part: part.size, default=None)
    if largest.column is None and by_column and by_column.lower(gaps.alpha / 2 / len(gaps.parts)):
        text += f" In one column: {by_column.clearest}."
    return text


def write_sign_off(
    verdict: Verdict,
    gaps: Gaps,
    n_units: tuple[int, ...],
    unit: str,
    *,
    is_given: bool,
    is_drawn: bool,
) -> list[str]:
    """Give the verdict in a sentence, and then what it rests on."""
    named = "each column's tolerance"
    if not isinstance(verdict.tolerance, dict):
        named = f"the tolerance of {_percent(verdict.tolerance)}"
    if verdict.word == "within":
        return [f"Within {named}.", _write_scope(gaps, is_given)]
    if verdict.obstacle:
        return [f"Undecided at {named}.", verdict.obstacle]
    names = [part.column for part in verdict.culprits if part.column is not None]
    where = "a model's score of the rows"
    if names:
        where = f"{'column ' * (not isinstance(names[0], str))}{list_names(names)}"
    if verdict.word == "beyond":
        worst = next((x for x in verdict.culprits if x.column is not None), verdict.culprits[0])
        limit = f"That passes {_percent(verdict.allowed(worst))} by more than chance."
        return [f"Beyond {named}, in {where}.", f"Rows where {worst.clearest}. {limit}"]
    remedy = _write_remedy(verdict, gaps, n_units, unit)
    if is_drawn:
        remedy += f" The gap reads {max(n_units):,} rows of a lazy table: more must be in memory."
    return [f"Undecided at {named}.", f"The gap may be over it or under it, in {where}. {remedy}"]


def _write_scope(gaps: Gaps, is_given: bool) -> str:
    """Say what "within" does not cover."""
    rules = "one column and on a learned score" if gaps.parts[1:] else "the model's score alone"
    texts = [f"That holds for rules on {rules}. No test can vouch for all."]
    if unread := [x.column for x in gaps.parts if x.is_unread and x.changed is None]:
        texts.append(f"Text that never repeats, in {list_names(unread)}, was not compared.")
    if narrowed := [
        x.column for x in gaps.parts if x.is_narrowed and not (x.is_unread or x.scatter)
    ]:
        texts.append(f"Not every set of the many levels of {list_names(narrowed)} was tried.")
    return " ".join(texts + ["Strata that only one sample has are left out."] * is_given)


def _write_remedy(verdict: Verdict, gaps: Gaps, n_units: tuple[int, ...], unit: str) -> str:
    assert verdict.growth is not None
    for part in verdict.culprits:
        if part.is_unread and part.changed and part.changed[0] >= verdict.allowed(part):
            return (
                f"Text that never repeats, in {list_names([part.column])}, changed in "
                f"{part.changed[0]:.0%} of the rows. List it in exclude if that is meant."
            )
    if unit == "block":
        return "The series has too few independent blocks to settle it."
    if verdict.growth > _MAX_GROWTH and gaps.limits()[0].any():
        return "It is so near the tolerance that more rows would hardly settle it."
    a, b = (f"{float(f'{n:.2g}'):,.0f}" for n in verdict.needed(n_units))
    sizes = f"{a} {unit}s a side" if a == b else f"{a} {unit}s of a and {b} of b"
    return f"About {sizes} would settle it, or more if the gap is near the tolerance."


def _percent(share: float) -> str:
    return f"{100 * share:.10g}%"
